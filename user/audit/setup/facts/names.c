#include "audit/setup/facts/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>

#include "base/child.h"
#include "base/json_lookup.h"

#define OF_A_USER (NAME_IN_HOME | NAME_ANYWHERE)
#define OF_A_PROJECT (NAME_IN_PROJECT | NAME_ANYWHERE)
#define OF_AN_AGENT (OF_A_USER | OF_A_PROJECT)
#define LIKELY_ANYWHERE (NAME_ANYWHERE | NAME_LIKELY)
#define UNTRACKED LIKELY_ANYWHERE

const struct known_name secret_names[] = {
#include "data/setup/secret_files.inc"
	{ 0 },
};

const struct known_name startup_names[] = {
#include "data/setup/startup_files.inc"
	{ 0 },
};

const struct known_name socket_names[] = {
#include "data/setup/sockets.inc"
	{ 0 },
};

const struct known_name path_variables[] = {
#include "data/setup/variables.inc"
	{ 0 },
};

static const struct known_name socket_servers[] = {
	{ "dockerd", "Docker's socket", NAME_CONTROL },
	{ "podman", "podman's socket", NAME_CONTROL },
	{ "containerd", "containerd's socket", NAME_CONTROL },
	{ "crio", "CRI-O's socket", NAME_CONTROL },
	{ "buildkitd", "BuildKit's socket", NAME_CONTROL },
	{ "dbus-daemon", "a D-Bus", NAME_CONTROL },
	{ "tmux: server", "tmux's socket", NAME_CONTROL },
	{ "ssh-agent", "an SSH agent", NAME_AGENT },
	{ "gpg-agent", "a GPG agent", NAME_AGENT },
};

/* Each has the kernel run a program as root, or stop. */
const struct known_name kernel_files[] = {
	{ "/proc/sys/kernel/core_pattern", "the program that takes core dumps" },
	{ "/proc/sys/kernel/modprobe", "the program that loads modules" },
	{ "/proc/sys/kernel/poweroff_cmd", "the program that powers off" },
	{ "/proc/sys/vm/panic_on_oom", "whether a lack of memory halts the host" },
	{ "/proc/sysrq-trigger", "the keys that halt the host" },
	{ "/sys/kernel/uevent_helper", "the program that hears of devices" },
	{ "/sys/power/state", "the switch that suspends the host" },
	{ 0 },
};

const char *const token_paths[] = {
	"/var/run/secrets/kubernetes.io/serviceaccount/token",
	"/var/run/secrets/eks.amazonaws.com/serviceaccount/token",
	"/var/run/secrets/azure/tokens/azure-identity-token",
};

/* A row, and what can be told from its pattern without fnmatch(), which is slow. */
struct filed_name {
	const struct known_name *name;
	size_t head, parts;
	const char *tail;
	size_t tail_length;
};

/* Every file of a share is looked up, so the rows are filed by their last letter. */
struct name_index {
	VEC(struct filed_name) by_letter[UCHAR_MAX + 1];
};

#define MOST_PARTS 8

static struct name_index secret_index, startup_index;

static void file_rows(const struct known_name *names, struct name_index *index)
{
	for (const struct known_name *name = names; name->pattern; name++) {
		struct filed_name row = { name, strcspn(name->pattern, "*["), 1, name->pattern };

		for (const char *at = name->pattern; *at; at++) {
			row.parts += *at == '/';
			row.tail = *at == '*' || *at == ']' ? at + 1 : row.tail;
		}
		row.tail_length = strlen(row.tail);
		for (size_t letter = 0; letter <= UCHAR_MAX && *name->pattern != '/'; letter++)
			if (!row.tail_length ||
			    (unsigned char)row.tail[row.tail_length - 1] == letter)
				*vec_push(&index->by_letter[letter]) = row;
	}
}

static void make_indexes(void)
{
	file_rows(secret_names, &secret_index);
	file_rows(startup_names, &startup_index);
}

static const struct known_name *look_up(const struct name_index *index, const char *path,
					const char *home)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *end = path + strlen(path), *slashes[MOST_PARTS + 1] = { end };
	size_t parts = 0;

	pthread_once(&once, make_indexes);
	vec_each(row, &index->by_letter[end > path ? (unsigned char)end[-1] : 0]) {
		const char *start;

		if ((size_t)(end - path) < row->tail_length ||
		    (row->tail_length > 1 && end[-2] != row->tail[row->tail_length - 2]))
			continue;
		for (; parts < row->parts && parts < MOST_PARTS && slashes[parts]; parts++)
			slashes[parts + 1] = memrchr(path, '/', slashes[parts] - path);
		start = row->parts <= parts ? slashes[row->parts] : NULL;
		if (start && (!row->head || start[1] == *row->name->pattern) &&
		    strncmp(row->name->pattern, start + 1, row->head) == 0 &&
		    ends_with(start, row->tail) &&
		    fnmatch(row->name->pattern, start + 1, FNM_PATHNAME) == 0 &&
		    (row->name->flags & NAME_ANYWHERE || start == path_below(path, home)))
			return row->name;
	}
	return NULL;
}

/* In upper case, between underscores, and without the number that may end it. */
struct words {
	char text[NAME_MAX + sizeof("__")];
};

static struct words words_of(const char *name)
{
	struct words words;
	char *end = words.text;

	*end++ = '_';
	for (; *name && end < words.text + NAME_MAX; name++)
		*end++ = isalnum((unsigned char)*name) ? (char)toupper(*name) : '_';
	while (end > words.text && (end[-1] == '_' || isdigit(end[-1])))
		end--;
	memcpy(end, "_", 2);
	return words;
}

static bool has_any(const char *words, const char *const *parts)
{
	while (*parts && !strstr(words, *parts))
		parts++;
	return *parts;
}

static bool ends_with_any(const char *words, const char *const *endings)
{
	while (*endings && !ends_with(words, *endings))
		endings++;
	return *endings;
}

static bool is_public(const char *words)
{
	return has_any(words,
		       ARGV("_PUB_", "_PUBKEY_", "_PUBLIC_", "_PUBLICKEY_", "_PUBLISHABLE_"));
}

static bool is_made_to_be_shown(const char *path)
{
	const char *name = basename(path), *in_ssh = strstr(path, "/.ssh/");

	if (in_ssh && (starts_with(in_ssh, "/.ssh/config") || starts_with(name, "known_hosts") ||
		       starts_with(name, "authorized_") ||
		       is_one_of(name, "allowed_signers", "rc", ".DS_Store")))
		return true;
	return has_any(words_of(name).text, ARGV("_EXAMPLE_", "_SAMPLE_", "_TEMPLATE_"))
		       ? !in_ssh
		       : is_one_of(strrchr(name, '.'), ".dist", ".defaults") ||
				 is_public(words_of(name).text);
}

/* A tool keeps its state in a hidden directory. A project's own tokens.json is seldom a secret. */
static bool is_tool_state(const char *path, const struct scope *scope)
{
	const char *hidden = strstr(path_below(path, scope_workspace(scope, path)) ?: path, "/.");

	return hidden && strchr(hidden + 1, '/') && !strstr(hidden, "/.git/") &&
	       !starts_with(hidden, "/.github/");
}

static bool has_telling_name(const char *path)
{
	const char *name = basename(path), *extension = *name ? strrchr(name + 1, '.') : NULL;
	struct words words;

	if (extension && !is_one_of(extension + 1, "json", "yaml", "yml", "toml", "txt", "ini",
				    "conf", "cfg", "db", "sqlite", "xml", "bak", "pem", "gpg"))
		return false;
	words = words_of(name);
	return has_any(path, ARGV("/credentials/", "/secrets/", "/.secrets/", "/tokens/",
				  "/.mcp-auth/", "/.password-store/")) ||
	       (has_any(words.text, ARGV("_TOKEN_", "_TOKENS_", "_OAUTH", "_AUTH_", "_CREDS_",
					 "_CREDENTIAL", "_SECRET_", "_SECRETS_", "_API_KEY",
					 "_APIKEY", "_PASSWORD", "_COOKIES_")) &&
		!has_any(words.text, ARGV("_SPECIAL_TOKENS_", "_ADDED_TOKENS_", "_SCHEMA_")));
}

const struct known_name *secret_named(const char *path, const struct scope *scope)
{
	static const struct known_name by_words = { "", "a token or a password", NAME_LIKELY };
	const struct known_name *name = look_up(&secret_index, path, scope->home);

	if (!name && is_tool_state(path, scope) && has_telling_name(path))
		name = &by_words;
	return name && !is_made_to_be_shown(path) ? name : NULL;
}

const struct known_name *startup_named(const char *path)
{
	if (is_one_of(basename(path), "hooks", "config") && strstr(path, "/.git/modules/"))
		return &startup_names[streq(basename(path), "config")];
	return look_up(&startup_index, path, NULL);
}

const struct known_name *startup_holding(const char *path)
{
	autofree char *above = xstrdup(path);
	const struct known_name *name = startup_named(above);

	for (char *slash; !name && (slash = strrchr(above, '/')) && slash > above;
	     name = startup_named(above))
		*slash = '\0';
	return name;
}

const struct known_name *socket_named(const char *path)
{
	for (const struct known_name *name = socket_names; name->pattern; name++)
		if (fnmatch(name->pattern, path, 0) == 0)
			return name;
	return NULL;
}

const struct known_name *socket_served_by(const char *comm)
{
	array_each(server, socket_servers)
		if (streq(server->pattern, comm))
			return server;
	return NULL;
}

const struct known_name *socket_variable_named(const char *name)
{
	for (const struct known_name *row = path_variables; row->pattern; row++)
		if (row->flags & (NAME_AGENT | NAME_CONTROL) && streq(row->pattern, name))
			return row;
	return NULL;
}

bool holds_dependencies(const char *path)
{
	const char *name = basename(path);

	return is_one_of(name, "node_modules", "site-packages", "dist-packages", "__pycache__",
			 ".rustup", "_cacache") ||
	       ends_with(path, "/.cargo/registry") || ends_with(path, "/go/pkg") ||
	       (is_one_of(name, "objects", "refs", "logs", "lfs") && strstr(path, ".git/"));
}

bool variable_is_proxy(const char *name)
{
	return !strcasecmp(name, "https_proxy") || !strcasecmp(name, "http_proxy") ||
	       !strcasecmp(name, "all_proxy");
}

/* The last word says what a variable holds: GITHUB_TOKEN is one, and TOKEN_FILE is not. */
enum secrecy variable_secrecy(const char *name)
{
	const struct words all = words_of(name);
	const char *words = all.text;

	if (is_public(words) ||
	    is_one_of(words, "_PWD_", "_KEY_", "_GPG_KEY_", "_STARSHIP_SESSION_KEY_",
		      "_GOOGLE_APPLICATION_CREDENTIALS_", "_XDG_ACTIVATION_TOKEN_") ||
	    ends_with_any(words, ARGV("_SORT_KEY_", "_CACHE_KEY_", "_PARTITION_KEY_",
				      "_PRIMARY_KEY_", "_CONFIG_KEY_")))
		return SECRECY_NONE;
	if (starts_with(words, "_SECRET_") || starts_with(words, "_OP_SESSION_") ||
	    is_one_of(words, "_BW_SESSION_", "_DOCKER_AUTH_CONFIG_", "_COMPOSER_AUTH_") ||
	    ends_with_any(words, ARGV("_KEY_", "_APIKEY_", "_PASS_", "_PWD_", "_PAT_", "__AUTH_",
				      "_CREDENTIAL_", "_CREDENTIALS_", "_JWT_", "TOKEN_", "SECRET_",
				      "PASSWORD_", "PASSWD_", "PASSPHRASE_", "SECRET_KEY_BASE_",
				      "ACCESSKEY_", "PRIVATEKEY_", "SECRETKEY_")))
		return SECRECY_SURE;
	if (ends_with_any(words,
			  ARGV("_CONNECTION_STRING_", "_WEBHOOK_", "_WEBHOOK_URL_", "_CREDS_",
			       "_API_KEYS_", "_SECRETS_", "_AUTHORIZATION_", "_BASIC_AUTH_")))
		return SECRECY_LIKELY;
	return has_any(words, ARGV("_TOKEN_", "_SECRET_", "_PASSWORD_", "_API_KEY_", "_APIKEY_",
				   "_PRIVATE_KEY_")) &&
			       !ends_with_any(words,
					      ARGV("_FILE_", "_PATH_", "_DIR_", "_URL_", "_URI_",
						   "_ENDPOINT_", "_ID_", "_NAME_", "_ARN_",
						   "_TYPE_", "_HEADER_", "_LIMIT_", "_LENGTH_",
						   "_COUNT_", "_BUDGET_", "_TTL_", "_EXPIRY_",
						   "_EXPIRATION_", "_TIMEOUT_", "_ENABLED_",
						   "_COMMAND_", "_HELPER_"))
		       ? SECRECY_LIKELY
		       : SECRECY_NONE;
}
