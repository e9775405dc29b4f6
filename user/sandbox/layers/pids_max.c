/* A finite pids.max on the thread's cgroup or an ancestor. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file_write.h"
#include "sandbox/own_cgroups.h"
#include "sandbox/posture.h"

#define STRING(number) #number
#define EXPANDED_STRING(number) STRING(number)

static const char *host_lacks(struct host_posture *host)
{
	return cgroup_mount_with(&host->cgroups, "pids")
		       ? NULL
		       : "no mounted cgroup hierarchy has the pids controller";
}

/* An ancestor's limit binds too, and the lowest one is what counts. */
static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	const struct cgroup_mount *hierarchy = cgroup_mount_with(&thread->host->cgroups, "pids");
	autofree char *membership = posture_file(thread->directory, "cgroup");
	autofree char *path =
		membership && hierarchy ? cgroup_directory(hierarchy, membership) : NULL;
	uint64_t lowest = UINT64_MAX;

	if (!path || access(path, X_OK) < 0)
		return layer_says(value, STATE_UNKNOWN, "a cgroup that cannot be seen from here");
	for (bool own = true;; own = false) {
		autofree char *text = posture_file(path, "pids.max");
		uint64_t limit =
			text && !streq(text, "max") ? strtoull(text, NULL, 10) : UINT64_MAX;
		const char *name = path + strlen(hierarchy->path);

		if (limit < lowest) {
			lowest = limit;
			buffer_free(value);
			buffer_printf(value, "%" PRIu64 " on %s%s", limit,
				      own ? "" : "the ancestor ", *name ? name : "/");
		} else if (own) {
			buffer_printf(value, "no limit on %s or above%s", *name ? name : "/",
				      text || !*name ? ""
						     : "; the controller is not delegated to it");
		}
		if (!*name)
			return lowest == UINT64_MAX ? STATE_OFF : STATE_ON;
		*strrchr(path, '/') = '\0';
	}
}

static int prepare_wrap(const char *directory, struct hardening *hardening)
{
	return own_cgroups_limit_pids(directory, HARDENING_PIDS_MAX, &hardening->cgroup_procs);
}

static int wrap(const struct hardening *hardening)
{
	return control_file_write(hardening->cgroup_procs, "0");
}

static const struct layer_type pids_max_layer = {
	.id = LAYER_PIDS_MAX,
	.name = "pids-max",
	.host_lacks = host_lacks,
	.read = read_thread,
	.prepare_wrap = prepare_wrap,
	.wrap = wrap,
	.wrap_position = 10,
	.remedy = "TasksMax=" EXPANDED_STRING(HARDENING_PIDS_MAX),
};
REGISTRY_ADD(layers, pids_max_layer);
