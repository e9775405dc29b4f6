#include "audit/setup/vmm.h"

#include <sys/stat.h>

#include "base/json_lookup.h"
#include "host/network.h"

static void read_arguments(pid_t pid, string_list *arguments)
{
	autobuffer struct buffer text = { 0 };

	proc_read(pid, "cmdline", &text);
	for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
		string_list_add(arguments, text.data + at);
}

/* The value of KEY=VALUE in a list with commas, to be freed. QEMU doubles a comma in a value. */
static char *option_value(const char *list, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		char *value, *out;

		if (strncmp(at, key, length) != 0 || (at[length] && !strchr("=,", at[length])))
			continue;
		out = value = xstrdup(at[length] == '=' ? at + length + 1 : "on");
		for (const char *in = value; *in && (*in != ',' || *++in == ','); in++)
			*out++ = *in;
		*out = '\0';
		return value;
	}
	return NULL;
}

static bool option_is_on(const char *list, const char *key)
{
	autofree char *value = option_value(list, key);

	return is_one_of(value, "on", "yes", "y", "true");
}

/* The value of the flag at `word`: after its "=", or the next word. NULL if it is another flag. */
static const char *flag_value(const string_list *words, char *const *word, const char *flag)
{
	const char *name = *word ? *word + strspn(*word, "-") : NULL;
	size_t length = strlen(flag);

	if (name == *word || strncmp(name, flag, length) != 0)
		return NULL;
	if (name[length] == '=')
		return name + length + 1;
	return name[length] ? NULL : word + 1 < words->items + words->count ? word[1] : "";
}

static char *chardev_path(const string_list *arguments, const char *device)
{
	autofree char *wanted = option_value(device, "chardev");

	vec_each(word, arguments) {
		const char *list = flag_value(arguments, word, "chardev");
		autofree char *id = list ? option_value(list, "id") : NULL;

		if (streq(id, wanted))
			return option_value(list, "path");
	}
	return NULL;
}

static void parse_network(const char *list, struct vmm_devices *devices)
{
	autofree char *type = option_value(list, "type") ?: xstrndup(list, strcspn(list, ","));

	if (is_one_of(type, "user", "passt"))
		devices->user_network |= !option_is_on(list, "restrict");
	else
		devices->tap |= !is_one_of(type, "none", "nic", "hubport");
}

void vmm_devices_parse(const string_list *arguments, pid_t pid, struct vmm_devices *devices,
		       string_list *server_sockets)
{
	bool is_qemu = arguments->count && starts_with(basename(arguments->items[0]), "qemu");
	bool default_network = is_qemu;

	devices->cpus = is_qemu;
	vec_each(word, arguments) {
		const char *list;
		char *value;

		if ((list = flag_value(arguments, word, "fsdev")
				    ?: flag_value(arguments, word, "virtfs"))) {
			if ((value = option_value(list, "path")))
				*vec_push(&devices->directories) =
					(struct served_directory){ pid, value,
								   option_is_on(list, "readonly") };
		} else if ((list = flag_value(arguments, word, "device")) &&
			   strstr(list, "vhost-user-fs")) {
			*vec_push(server_sockets) = chardev_path(arguments, list) ?: xstrdup("");
		} else if ((list = flag_value(arguments, word, "fs"))) {
			*vec_push(server_sockets) = option_value(list, "socket") ?: xstrdup("");
		} else if ((list = flag_value(arguments, word, "netdev") ?:
					   flag_value(arguments, word, "nic") ?:
								     flag_value(arguments, word, "net"))) {
			parse_network(list, devices);
			default_network = false;
		} else if ((list = flag_value(arguments, word, "smp"))) {
			value = option_value(list, "cpus");
			devices->cpus = strtoull(value ?: list, NULL, 10);
			free(value);
		} else if (flag_value(arguments, word, "nodefaults")) {
			default_network = false;
		}
	}
	devices->user_network |= default_network;
}

/* Both virtiofsds, QEMU's own and its successor. Gives false for any other process. */
static bool read_server(pid_t pid, const string_list *sockets, struct vmm_devices *devices)
{
	scoped(string_list_free) string_list arguments = { 0 };
	struct served_directory served = { pid };
	bool serves_it = !sockets;

	read_arguments(pid, &arguments);
	if (!arguments.count || !streq(basename(arguments.items[0]), "virtiofsd"))
		return false;
	vec_each(word, &arguments) {
		const char *socket = flag_value(&arguments, word, "socket-path");
		const char *directory = flag_value(&arguments, word, "shared-dir");

		serves_it |= socket && sockets && string_list_has(sockets, socket);
		served.read_only |= streq(*word, "--readonly");
		served.path = served.path
				      ?: directory ? xstrdup(directory)
						   : option_value(*word, "source");
	}
	if (serves_it && served.path)
		*vec_push(&devices->directories) = served;
	else
		free(take(served.path));
	return served.path;
}

void vmm_devices_read(pid_t pid, const pid_list *helpers, struct vmm_devices *devices)
{
	scoped(string_list_free) string_list arguments = { 0 }, sockets = { 0 },
					     descriptors = { 0 };
	autovec pid_list everyone = { 0 };
	size_t servers = 0, cpus = 0;

	read_arguments(pid, &arguments);
	vmm_devices_parse(&arguments, pid, devices, &sockets);
	vec_each(helper, helpers)
		servers += read_server(*helper, NULL, devices);
	if (sockets.count)
		proc_list_processes(&everyone);
	vec_each(other, &everyone)
		servers += !pid_list_has(helpers, *other) && read_server(*other, &sockets, devices);
	devices->unknown_shares = sockets.count && !servers;
	proc_list_descriptors(pid, &descriptors);
	vec_each(target, &descriptors) {
		devices->tap |=
			ends_with(*target, "/dev/net/tun") || starts_with(*target, "/dev/tap");
		cpus += starts_with(*target, "anon_inode:kvm-vcpu");
	}
	devices->cpus = cpus ?: devices->cpus;
}

void vmm_devices_free(struct vmm_devices *devices)
{
	vec_each(directory, &devices->directories)
		free(directory->path);
	vec_free(&devices->directories);
}

char *gvisor_flag(pid_t pid, const char *name)
{
	scoped(string_list_free) string_list arguments = { 0 };

	read_arguments(pid, &arguments);
	vec_each(word, &arguments) {
		const char *value = flag_value(&arguments, word, name);

		if (value)
			return xstrdup(*value == '-' ? "true" : value);
	}
	return NULL;
}

void gvisor_read_only_mounts(pid_t gofer, string_list *paths)
{
	autofree char *bundle = gvisor_flag(gofer, "bundle");
	autofree char *path = xasprintf("%s/config.json", bundle ?: "");
	autojson cJSON *spec = NULL;
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || json_load(path, &spec) < 0)
		return;
	json_each(mount, json_array(spec, "mounts")) {
		const char *mode = NULL;

		json_each(option, json_array(mount, "options"))
			if (is_one_of(cJSON_GetStringValue(option), "ro", "rw"))
				mode = option->valuestring;
		if (streq(mode, "ro") && json_string(mount, "destination"))
			string_list_add(paths, json_string(mount, "destination"));
	}
}

static bool is_gofer(pid_t pid)
{
	autobuffer struct buffer text = { 0 };

	return proc_read(pid, "cmdline", &text) == 0 && streq(text.data, "runsc-gofer");
}

/* A gofer is no child of its Sentry, but was given the same bundle. */
void gvisor_find_gofers(pid_t sentry, pid_list *gofers)
{
	autofree char *bundle = gvisor_flag(sentry, "bundle");
	autovec pid_list everyone = { 0 };

	proc_list_processes(&everyone);
	vec_each(pid, &everyone) {
		autofree char *its = is_gofer(*pid) ? gvisor_flag(*pid, "bundle") : NULL;

		if (streq(its, bundle) && !pid_list_has(gofers, *pid))
			*vec_push(gofers) = *pid;
	}
}
