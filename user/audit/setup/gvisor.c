#include "audit/setup/gvisor.h"

#include <sys/capability.h>

#include "audit/setup/vmm.h"
#include "base/confined.h"
#include "base/json_lookup.h"
#include "host/privileges.h"

/* Go sorts so many items in a way that keeps equal ones in their order. */
#define STABLY_SORTED 12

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

static bool is_read_only(const cJSON *mount)
{
	const char *mode = NULL;

	json_each(option, json_array(mount, "options"))
		if (is_one_of(cJSON_GetStringValue(option), "ro", "rw"))
			mode = option->valuestring;
	return streq(mode, "ro");
}

static bool is_tmpfs(const cJSON *mount)
{
	json_each(option, json_array(mount, "options"))
		if (is_one_of(cJSON_GetStringValue(option), "bind", "rbind"))
			return false;
	return streq(json_string(mount, "type"), "tmpfs");
}

static bool lies_in_writable_share(const cJSON *spec, const char *path)
{
	json_each(mount, json_array(spec, "mounts"))
		if (!is_read_only(mount) && !is_tmpfs(mount) &&
		    path_below(path, json_string(mount, "destination")))
			return true;
	return !cJSON_IsTrue(json_path(spec, "root.readonly"));
}

/* runsc always has these four, and sorts all its mounts by the length of their paths. */
static bool keeps_order(const cJSON *spec)
{
	size_t count = 4;

	json_each(mount, json_array(spec, "mounts"))
		count += !is_one_of(json_string(mount, "destination"), "/proc", "/sys", "/dev",
				    "/dev/pts");
	return count <= STABLY_SORTED;
}

/* Whether a share of another kind has the same place, and may end on top of it. */
static bool may_be_covered(const cJSON *spec, const cJSON *mount)
{
	const char *path = json_string(mount, "destination");
	const cJSON *first = keeps_order(spec) ? mount : json_first(json_array(spec, "mounts"));

	for (const cJSON *other = first; other; other = other->next)
		if (other != mount && !is_tmpfs(other) &&
		    streq(path_below(path, json_string(other, "destination")), "") &&
		    (is_tmpfs(mount) || is_read_only(other) != is_read_only(mount)))
			return true;
	return false;
}

/* Once the Sentry's mount is gone, the share above leads to the gofer's, which may be writable. */
static void read_only_mounts(const cJSON *spec, bool unmounts, string_list *paths)
{
	json_each(mount, json_array(spec, "mounts")) {
		const char *path = json_string(mount, "destination");

		if (path && is_read_only(mount) && !may_be_covered(spec, mount) &&
		    !(unmounts && lies_in_writable_share(spec, path)))
			string_list_add(paths, path);
	}
}

/* Each tmpfs that no other mount may cover in turn. */
static void covering_mounts(const cJSON *spec, string_list *paths)
{
	json_each(mount, json_array(spec, "mounts")) {
		const char *path = json_string(mount, "destination");
		bool covers = path && is_tmpfs(mount) && !may_be_covered(spec, mount);

		for (const cJSON *later = mount->next; later; later = later->next)
			covers &= !path_below(path, json_string(later, "destination"));
		if (covers)
			string_list_add(paths, path);
	}
}

static bool id_on_host(const struct credentials *gofer, int64_t id, uint32_t *outer)
{
	vec_each(range, &gofer->mapped)
		if (id >= 0 && (uint64_t)id - range->inner < range->count) {
			*outer = range->first + id - range->inner;
			return true;
		}
	return false;
}

static uint64_t capabilities_of(const cJSON *process)
{
	const cJSON *set;
	uint64_t held = 0;

	cJSON_ArrayForEach(set, json_object(process, "capabilities"))
		json_each(name, set) {
			cap_value_t number;

			if ((json_count(process, "user.uid") == 0 ||
			     !streq(set->string, "bounding")) &&
			    cap_from_name(cJSON_GetStringValue(name) ?: "", &number) == 0 &&
			    number < 64)
				held |= CAPABILITY(number);
		}
	return held;
}

/* The Sentry holds the guest to the spec's user, whatever more the gofer itself could open. */
static void read_user(const cJSON *process, struct credentials *credentials)
{
	uint32_t uid, gid;

	if (!id_on_host(credentials, json_count(process, "user.uid"), &uid) ||
	    !id_on_host(credentials, json_count(process, "user.gid"), &gid))
		return;
	credentials->uid = uid;
	credentials->groups.count = 0;
	*vec_push(&credentials->groups) = gid;
	json_each(group, json_path(process, "user.additionalGids"))
		if (id_on_host(credentials, (int64_t)group->valuedouble, &gid))
			*vec_push(&credentials->groups) = gid;
	credentials->capabilities = capabilities_of(process);
}

void gvisor_read_spec(struct file_view *view, struct credentials *credentials)
{
	autofree char *bundle = gvisor_flag(view->pid, "bundle");
	autofree char *path = xasprintf("%s/config.json", bundle ?: "");
	autojson cJSON *spec = NULL;
	bool unmounts;

	if (settings_load_as(NULL, path, &spec) < 0)
		return;
	unmounts = capabilities_of(json_object(spec, "process")) & CAPABILITY(CAP_SYS_ADMIN);
	view->has_loose_mounts = unmounts;
	if (!keeps_order(spec))
		json_each(mount, json_array(spec, "mounts"))
			view->has_loose_mounts |= may_be_covered(spec, mount);
	read_only_mounts(spec, unmounts, &view->read_only_paths);
	if (credentials)
		read_user(json_object(spec, "process"), credentials);
	if (credentials && !unmounts)
		covering_mounts(spec, &view->covered_paths);
}

static bool is_gofer(pid_t pid)
{
	autobuffer struct buffer text = { 0 };

	return proc_read(pid, "cmdline", &text) == 0 && streq(text.data, "runsc-gofer");
}

/* A gofer is no child of its Sentry, but was given the same bundle. */
static void find_among(const pid_list *pids, const char *bundle, pid_list *gofers)
{
	vec_each(pid, pids) {
		autofree char *its = is_gofer(*pid) ? gvisor_flag(*pid, "bundle") : NULL;

		if (streq(its, bundle) && !pid_list_has(gofers, *pid))
			*vec_push(gofers) = *pid;
	}
}

void gvisor_find_gofers(pid_t sentry, const pid_list *likely, pid_list *gofers)
{
	autofree char *bundle = gvisor_flag(sentry, "bundle");
	autovec pid_list everyone = { 0 };

	if (likely)
		find_among(likely, bundle, gofers);
	if (gofers->count)
		return;
	proc_list_processes(&everyone);
	find_among(&everyone, bundle, gofers);
}
