#include "audit/setup/names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/child.h"
#include "base/json_lookup.h"
#include "host/mounts.h"

#define OF_A_USER (NAME_IN_HOME | NAME_ANYWHERE)
#define OF_A_PROJECT (NAME_IN_PROJECT | NAME_ANYWHERE)

const struct known_name secret_names[] = {
	{ ".ssh/id_*", "an SSH key", OF_A_USER },
	{ ".ssh/*.pem", "an SSH key", OF_A_USER },
	{ ".ssh/*_rsa", "an SSH key", OF_A_USER },
	{ ".ssh/*_ed25519", "an SSH key", OF_A_USER },
	{ "id_rsa", "an SSH key", NAME_ANYWHERE },
	{ "id_ecdsa", "an SSH key", NAME_ANYWHERE },
	{ "id_ed25519", "an SSH key", NAME_ANYWHERE },
	{ "etc/ssh/ssh_host_*_key", "a host's SSH key", NAME_ANYWHERE | NAME_IN_ROOT },
	{ "ssh_host_*_key", "a host's SSH key", NAME_ANYWHERE },
	{ "etc/shadow", "the hashes of passwords", NAME_ANYWHERE | NAME_IN_ROOT },
	{ ".gnupg/private-keys-v1.d/*.key", "a GPG key", OF_A_USER },
	{ ".aws/credentials", "AWS credentials", OF_A_USER },
	{ ".aws/sso/cache/*.json", "an AWS session", OF_A_USER },
	{ ".azure/msal_token_cache.json", "Azure tokens", OF_A_USER },
	{ ".config/gcloud/credentials.db", "Google Cloud credentials", OF_A_USER },
	{ ".config/gcloud/application_default_credentials.json", "Google Cloud credentials",
	  OF_A_USER },
	{ ".kube/config", "Kubernetes credentials", OF_A_USER },
	{ "etc/kubernetes/admin.conf", "Kubernetes credentials", NAME_ANYWHERE | NAME_IN_ROOT },
	{ ".docker/config.json", "registry logins", OF_A_USER },
	{ ".config/containers/auth.json", "registry logins", OF_A_USER },
	{ ".config/gh/hosts.yml", "a GitHub token", OF_A_USER },
	{ ".git-credentials", "git passwords", OF_A_USER },
	{ ".netrc", "passwords", OF_A_USER },
	{ ".pgpass", "database passwords", OF_A_USER },
	{ ".my.cnf", "database passwords", OF_A_USER },
	{ ".npmrc", "an npm token", NAME_IN_HOME },
	{ ".pypirc", "a PyPI token", OF_A_USER },
	{ ".cargo/credentials.toml", "a crates.io token", OF_A_USER },
	{ ".gem/credentials", "a RubyGems key", OF_A_USER },
	{ ".vault-token", "a Vault token", OF_A_USER },
	{ ".terraform.d/credentials.tfrc.json", "a Terraform token", OF_A_USER },
	{ ".cache/huggingface/token", "a Hugging Face token", OF_A_USER },
	{ ".claude/.credentials.json", "a coding agent's login", OF_A_USER },
	{ ".codex/auth.json", "a coding agent's login", OF_A_USER },
	{ ".gemini/oauth_creds.json", "a coding agent's login", OF_A_USER },
	{ ".local/share/keyrings/*.keyring", "a keyring", OF_A_USER },
	{ "logins.json", "a browser's passwords", NAME_ANYWHERE },
	{ "Login Data", "a browser's passwords", NAME_ANYWHERE },
	{ ".env", "a project's secrets", OF_A_PROJECT },
	{ ".env.*", "a project's secrets", NAME_ANYWHERE },
	{ "credentials.json", "credentials", NAME_ANYWHERE | NAME_LIKELY },
	{ "terraform.tfstate", "Terraform's state", NAME_ANYWHERE | NAME_LIKELY },
	{ "*key.pem", "a private key", NAME_ANYWHERE | NAME_LIKELY },
	{ "*.key", "a private key", NAME_ANYWHERE | NAME_LIKELY },
	{ "*.p12", "a private key", NAME_ANYWHERE | NAME_LIKELY },
	{ 0 },
};

const struct known_name startup_names[] = {
	{ ".git/hooks", "git's hooks", OF_A_PROJECT },
	{ ".git/config", "git's settings", OF_A_PROJECT },
	{ ".husky", "git's hooks", NAME_ANYWHERE },
	{ ".githooks", "git's hooks", NAME_ANYWHERE },
	{ ".pre-commit-config.yaml", "what a git hook runs", NAME_ANYWHERE },
	{ ".envrc", "what direnv runs", OF_A_PROJECT },
	{ ".vscode/tasks.json", "an editor's tasks", OF_A_PROJECT },
	{ ".vscode/settings.json", "an editor's settings", OF_A_PROJECT },
	{ ".mcp.json", "an agent's MCP servers", OF_A_PROJECT },
	{ ".cursor/mcp.json", "an agent's MCP servers", OF_A_PROJECT | NAME_IN_HOME },
	{ ".claude/settings.json", "an agent's settings", OF_A_PROJECT | NAME_IN_HOME },
	{ ".claude/settings.local.json", "an agent's settings", OF_A_PROJECT },
	{ ".codex/config.toml", "an agent's settings", OF_A_PROJECT | NAME_IN_HOME },
	{ ".gemini/settings.json", "an agent's settings", OF_A_PROJECT | NAME_IN_HOME },
	{ ".claude.json", "an agent's MCP servers", NAME_IN_HOME },
	{ ".srt-settings.json", "the sandbox's own settings", NAME_IN_HOME },
	{ ".bashrc", "a shell's start-up file", OF_A_USER },
	{ ".bash_profile", "a shell's start-up file", OF_A_USER },
	{ ".profile", "a shell's start-up file", OF_A_USER },
	{ ".zshrc", "a shell's start-up file", OF_A_USER },
	{ ".zshenv", "a shell's start-up file", OF_A_USER },
	{ ".config/fish/config.fish", "a shell's start-up file", OF_A_USER },
	{ ".gitconfig", "git's settings", NAME_IN_HOME },
	{ ".config/git/config", "git's settings", NAME_IN_HOME },
	{ ".ssh/config", "SSH's settings", OF_A_USER },
	{ ".ssh/authorized_keys", "the keys that may log in", OF_A_USER },
	{ ".vimrc", "an editor's start-up file", NAME_IN_HOME },
	{ ".config/nvim", "an editor's start-up files", NAME_IN_HOME },
	{ ".config/systemd/user", "systemd's units", OF_A_USER },
	{ ".config/autostart", "what the desktop starts", OF_A_USER },
	{ ".local/bin", "a directory of programs", NAME_IN_HOME },
	{ "/etc/profile", "a shell's start-up file" },
	{ "/etc/profile.d", "a shell's start-up files" },
	{ "/etc/crontab", "cron's jobs" },
	{ "/etc/cron.d", "cron's jobs" },
	{ "/var/spool/cron", "cron's jobs" },
	{ "/etc/systemd/system", "systemd's units" },
	{ "/etc/ld.so.preload", "what every program loads" },
	{ "/etc/kubernetes/manifests", "the kubelet's static pods" },
	{ 0 },
};

/* Patterns for the whole path or the abstract name. Those without a wildcard are looked up too. */
const struct known_name socket_names[] = {
	{ "/run/docker.sock", "Docker's socket", NAME_CONTROL },
	{ "/run/podman/podman.sock", "podman's socket", NAME_CONTROL },
	{ "/run/containerd/containerd.sock", "containerd's socket", NAME_CONTROL },
	{ "/run/crio/crio.sock", "CRI-O's socket", NAME_CONTROL },
	{ "/run/systemd/private", "systemd's socket", NAME_CONTROL },
	{ "/run/dbus/system_bus_socket", "the system's D-Bus", NAME_CONTROL },
	{ "/run/libvirt/libvirt-sock", "libvirt's socket", NAME_CONTROL },
	{ "*/docker*.sock", "Docker's socket", NAME_CONTROL },
	{ "*/podman*.sock", "podman's socket", NAME_CONTROL },
	{ "*/containerd*.sock*", "containerd's socket", NAME_CONTROL },
	{ "@/containerd-shim/*", "containerd's socket", NAME_CONTROL },
	{ "*/cri[o-]*.sock", "a container runtime's socket", NAME_CONTROL },
	{ "*/buildkitd.sock", "BuildKit's socket", NAME_CONTROL },
	{ "*/lxd/unix.socket", "LXD's socket", NAME_CONTROL },
	{ "*/incus/unix.socket", "Incus's socket", NAME_CONTROL },
	{ "*/systemd/private", "systemd's socket", NAME_CONTROL },
	{ "*/system_bus_socket", "the system's D-Bus", NAME_CONTROL },
	{ "*/user/*/bus", "the session's D-Bus", NAME_CONTROL },
	{ "*/tmp/dbus-*", "the session's D-Bus", NAME_CONTROL },
	{ "*/libvirt/*-sock", "libvirt's socket", NAME_CONTROL },
	{ "*/.X11-unix/X*", "an X server", NAME_CONTROL },
	{ "*/tmux-*/*", "tmux's socket", NAME_CONTROL },
	{ "*/screen/S-*/*", "screen's socket", NAME_CONTROL },
	{ "*/sway-ipc.*", "the window manager's socket", NAME_CONTROL },
	{ "*/vscode-ipc-*.sock", "an editor's socket", NAME_CONTROL },
	{ "*/ssh-*/agent.*", "an SSH agent", NAME_AGENT },
	{ "*/.ssh/agent*", "an SSH agent", NAME_AGENT },
	{ "*ssh[-_]a[gu][et][nh]*", "an SSH agent", NAME_AGENT },
	{ "*/openssh_agent", "an SSH agent", NAME_AGENT },
	{ "*/keyring/ssh", "an SSH agent", NAME_AGENT },
	{ "*/gcr/ssh", "an SSH agent", NAME_AGENT },
	{ "*/.1password/agent.sock", "an SSH agent", NAME_AGENT },
	{ "*/S.gpg-agent*", "a GPG agent", NAME_AGENT },
	{ "*/io.systemd.Resolve", "the host's resolver", NAME_RESOLVER },
	{ "*/nscd/socket", "the host's resolver", NAME_RESOLVER },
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
	{ "/proc/sysrq-trigger", "the keys that halt the host" },
	{ "/sys/kernel/uevent_helper", "the program that hears of devices" },
	{ 0 },
};

const char *const guest_secret_paths[] = {
	"/var/run/secrets/kubernetes.io/serviceaccount/token",
	"/var/run/secrets/eks.amazonaws.com/serviceaccount/token",
	"/var/run/secrets/azure/tokens/azure-identity-token",
};

/* Every file of a share comes here, and nearly all differ in their last letter. */
static bool ends_as(const char *path, size_t length, const char *pattern)
{
	const char *start = path + length, *last = pattern + strlen(pattern) - 1;

	if (*last != '*' && *last != start[-1])
		return false;
	for (const char *slash = pattern; slash; slash = strchr(slash + 1, '/')) {
		start = memrchr(path, '/', start - path);
		if (!start)
			return false;
	}
	return (*pattern == '*' || *pattern == start[1]) &&
	       fnmatch(pattern, start + 1, FNM_PATHNAME) == 0;
}

/* In upper case, between underscores, and without the number that may end it. To be freed. */
static char *words_of(const char *name)
{
	char *words = xasprintf("_%s_", name), *end = words + strlen(words) - 1;

	for (char *letter = words; *letter; letter++)
		*letter = isalnum((unsigned char)*letter) ? (char)toupper(*letter) : '_';
	while (end > words && strchr("_0123456789", end[-1]))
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

static bool is_made_to_be_shown(const char *name)
{
	autofree char *words = words_of(name);

	return is_one_of(strrchr(name, '.'), ".example", ".sample", ".template", ".dist",
			 ".defaults") ||
	       is_public(words);
}

const struct known_name *secret_named(const char *path, const char *home)
{
	size_t length = strlen(path);

	for (const struct known_name *name = secret_names; name->path; name++)
		if (ends_as(path, length, name->path) &&
		    (name->flags & NAME_ANYWHERE ||
		     (path_below(path, home) && streq(path_below(path, home) + 1, name->path))))
			return is_made_to_be_shown(basename(path)) ? NULL : name;
	return NULL;
}

const struct known_name *startup_named(const char *path)
{
	size_t length = strlen(path);

	if (!strstr(path, "/."))
		return NULL;
	if (strstr(path, "/.git/modules/") && is_one_of(basename(path), "hooks", "config"))
		return &startup_names[streq(basename(path), "config")];
	for (const struct known_name *name = startup_names; name->path; name++)
		if (name->flags & NAME_ANYWHERE && ends_as(path, length, name->path))
			return name;
	return NULL;
}

const struct known_name *socket_named(const char *path)
{
	for (const struct known_name *name = socket_names; name->path; name++)
		if (fnmatch(name->path, path, 0) == 0)
			return name;
	return NULL;
}

const struct known_name *socket_served_by(const char *comm)
{
	array_each(server, socket_servers)
		if (streq(server->path, comm))
			return server;
	return NULL;
}

bool variable_is_proxy(const char *name)
{
	return !strcasecmp(name, "https_proxy") || !strcasecmp(name, "http_proxy") ||
	       !strcasecmp(name, "all_proxy");
}

/* The last word says what a variable holds: GITHUB_TOKEN is one, and TOKEN_FILE is not. */
enum secrecy variable_secrecy(const char *name)
{
	autofree char *words = words_of(name);

	if (is_public(words) ||
	    is_one_of(words, "_PWD_", "_KEY_", "_GPG_KEY_", "_STARSHIP_SESSION_KEY_",
		      "_GOOGLE_APPLICATION_CREDENTIALS_") ||
	    ends_with_any(words,
			  ARGV("_SORT_KEY_", "_CACHE_KEY_", "_PARTITION_KEY_", "_PRIMARY_KEY_")))
		return SECRECY_NONE;
	if (starts_with(words, "_SECRET_") ||
	    ends_with_any(words, ARGV("_KEY_", "_APIKEY_", "_PASS_", "_PWD_", "_PAT_",
				      "_CREDENTIAL_", "_CREDENTIALS_", "_JWT_", "TOKEN_", "SECRET_",
				      "PASSWORD_", "PASSWD_", "PASSPHRASE_", "SECRET_KEY_BASE_")))
		return SECRECY_SURE;
	return has_any(words, ARGV("_TOKEN_", "_SECRET_", "_PASSWORD_", "_API_KEY_", "_APIKEY_")) &&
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
