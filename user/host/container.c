#include "host/container.h"

#include <limits.h>

#include "base/child.h"
#include "base/clock.h"

#define ID_LENGTH 64
#define INSPECT_TIMEOUT (30 * SECOND)

static const char *const clients[] = { "docker", "podman" };

void container_free(struct container *container)
{
	free(container->id);
	free(container->name);
	free(container->image);
	free(container->runtime);
	*container = (struct container){ 0 };
}

int container_from_json(const cJSON *inspected, struct container *container)
{
	const cJSON *entry = cJSON_IsArray(inspected) ? inspected->child : NULL;
	const cJSON *state = json_object(entry, "State"), *host = json_object(entry, "HostConfig");
	const char *id = json_string(entry, "Id"), *name = json_string(entry, "Name");
	uint64_t pid;

	if (!id || !name || !state || strlen(id) != ID_LENGTH ||
	    strspn(id, "0123456789abcdef") != ID_LENGTH)
		return fail_host(EPROTO, "the engine's answer does not describe a container");
	name += *name == '/';
	if (!json_is_true(state, "Running") || !json_as_u64(json_member(state, "Pid"), &pid) ||
	    pid == 0 || pid > INT_MAX)
		return fail_input(streq(json_string(state, "Status"), "restarting") ? EAGAIN
										    : ESRCH,
				  "container %s is not running (%s)", name,
				  json_string(state, "Status") ?: "state unknown");
	*container = (struct container){
		.id = xstrdup(id),
		.name = xstrdup(name),
		.image = xstrdup(json_string(json_object(entry, "Config"), "Image") ?: ""),
		/* podman's HostConfig.Runtime is always "oci". */
		.runtime = xstrdup(json_string(entry, "OCIRuntime")
					   ?: json_string(host, "Runtime")
					   ?: ""),
		.pid = pid,
		.privileged = json_is_true(host, "Privileged"),
	};
	return 0;
}

int container_inspect(const char *const *client, const char *name, struct container *container)
{
	scoped(child_result_free) struct child_result result = { 0 };
	const char *const tail[] = { "container", "inspect", "--", name, NULL };
	struct child_spec spec = { .timeout = INSPECT_TIMEOUT };
	autovec VEC(const char *) argv = { 0 };
	autojson cJSON *inspected = NULL;
	int rc;

	for (const char *const *word = client; *word; word++)
		*vec_push(&argv) = *word;
	array_each(word, tail)
		*vec_push(&argv) = *word;
	spec.argv = argv.items;
	rc = child_run_checked(&spec, &result);
	if (rc == -ECHILD && strcasestr(buffer_text(&result.err), "no such container"))
		return fail_input(ENXIO, "%s has no container named %s", client[0], name);
	TRY(rc);
	if (json_parse(buffer_text(&result.out), result.out.size, &inspected) < 0)
		return fail_host(EPROTO, "%s container inspect: %s", client[0], error_message());
	return container_from_json(inspected, container);
}

static bool has_argument(pid_t pid, const char *argument)
{
	autobuffer struct buffer line = { 0 };

	if (proc_read(pid, "cmdline", &line) < 0)
		return false;
	for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
		if (streq(line.data + at, argument))
			return true;
	return false;
}

pid_t container_monitor(pid_t pid)
{
	autobuffer struct buffer status = { 0 };
	uint64_t parent = 0;

	if (proc_read(pid, "status", &status) == 0)
		proc_status_number(buffer_text(&status), "PPid", 10, &parent);
	return parent;
}

/* A line of /proc/PID/cgroup as far as the container's id, to be freed, or NULL. */
static char *cgroup_of(const struct container *container)
{
	autobuffer struct buffer lines = { 0 };
	const char *found, *start;

	if (proc_read(container->pid, "cgroup", &lines) < 0)
		return NULL;
	found = strstr(buffer_text(&lines), container->id);
	if (!found)
		return NULL;
	for (start = found; start > lines.data && start[-1] != '\n';)
		start--;
	return xstrndup(start, found + ID_LENGTH - start);
}

static bool is_in_cgroup(pid_t pid, const char *cgroup)
{
	autobuffer struct buffer lines = { 0 };
	const char *found;

	if (!cgroup || proc_read(pid, "cgroup", &lines) < 0)
		return false;
	found = strstr(buffer_text(&lines), cgroup);
	return found && (found == lines.data || found[-1] == '\n');
}

int container_pids(const struct container *container, pid_list *pids)
{
	autovec pid_list everyone = { 0 }, members = { 0 };
	autofree char *cgroup = cgroup_of(container);
	pid_t monitor = container_monitor(container->pid);

	/* A remote engine's PID would name a stranger here. The shim and conmon carry the id. */
	if (!cgroup && !has_argument(monitor, container->id))
		return fail_host(EREMOTE,
				 "container %s has no process here: its engine runs on another "
				 "machine, in a VM or in another PID namespace",
				 container->name);
	*vec_push(&members) = container->pid;
	TRY(proc_list_processes(&everyone));
	/* Neither what was exec'ed into the container nor gVisor's gofer descends from init. */
	vec_each(pid, &everyone)
		if (*pid != container->pid && *pid != monitor &&
		    (is_in_cgroup(*pid, cgroup) || (!cgroup && container_monitor(*pid) == monitor)))
			*vec_push(&members) = *pid;
	TRY(proc_add_descendants(&members));
	vec_each(pid, &members)
		if (!pid_list_has(pids, *pid))
			*vec_push(pids) = *pid;
	return 0;
}

/* Only a name that one engine alone has is safe to take without a prefix. */
static int inspect_in_any(const char *name, struct container *container)
{
	autobuffer struct buffer reasons = { 0 };
	bool denied_knowing = false;

	array_each(client, clients) {
		scoped(container_free) struct container found = { 0 };
		autofree char *path = program_find(*client);
		int rc = path ? container_inspect(ARGV(*client), name, &found) : 0;

		if (rc == -EINTR)
			return rc;
		if (rc < 0) {
			buffer_printf(&reasons, "%s%s", reasons.size ? "; " : "", error_message());
			denied_knowing |= error_status() == STATUS_BAD_INPUT;
		} else if (found.id && container->id && !streq(found.id, container->id)) {
			return fail_input(EINVAL,
					  "both engines run a %s: say docker:%s or podman:%s", name,
					  name, name);
		} else if (found.id && !container->id) {
			*container = take(found);
			container->client = *client;
		}
	}
	if (container->id)
		return 0;
	if (!reasons.size)
		return fail_host(ENOENT,
				 "--container needs docker or podman, and neither is installed");
	return denied_knowing ? fail_input(ENXIO, "%s", reasons.data)
			      : fail_host(EIO, "%s", reasons.data);
}

int container_find(const char *name, struct container *container)
{
	const char *only = NULL;

	array_each(client, clients)
		if (!only && starts_with(name, *client) && name[strlen(*client)] == ':') {
			only = *client;
			name += strlen(only) + 1;
		}
	if (!*name)
		return fail_input(EINVAL, "--container needs a name or an id");
	if (!only)
		return inspect_in_any(name, container);
	TRY(container_inspect(ARGV(only), name, container));
	container->client = only;
	return 0;
}

int container_find_pids(const char *name, pid_list *pids)
{
	scoped(container_free) struct container container = { 0 };

	TRY(container_find(name, &container));
	return container_pids(&container, pids);
}
