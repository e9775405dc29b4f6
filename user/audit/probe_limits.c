#include "audit/probe_limits.h"

#include <unistd.h>

#include "host/mounts.h"
#include "host/procfs.h"
#include "sandbox/posture.h"

static const struct limit_event {
	const char *controller, *v1_file, *v2_file;
	const char *key, *resource;
} events[] = {
	{ "pids", "pids.events", "pids.events", "max ",
	  "tasks, which counts the engine's threads too" },
	{ "memory", "memory.oom_control", "memory.events", "\noom_kill ", "memory" },
};

static uint64_t read_count(const struct limit_counter *counter)
{
	autofree char *text = posture_file(counter->directory, counter->file);
	const char *line = text ? strstr(text, counter->event->key) : NULL;

	return line ? strtoull(line + strlen(counter->event->key), NULL, 10) : 0;
}

void limit_counters_start(pid_t pid, limit_counters *counters)
{
	scoped(cgroup_mounts_free) cgroup_mounts mounts = { 0 };
	autobuffer struct buffer membership = { 0 }, callers = { 0 };

	if (cgroup_mounts_read(&mounts) < 0 || proc_read(pid, "cgroup", &membership) < 0 ||
	    proc_read(getpid(), "cgroup", &callers) < 0)
		return;
	array_each(event, events) {
		const struct cgroup_mount *mount = cgroup_mount_with(&mounts, event->controller);
		autofree char *its =
			mount ? cgroup_directory(mount, buffer_text(&membership)) : NULL;
		autofree char *ours = mount ? cgroup_directory(mount, buffer_text(&callers)) : NULL;
		struct limit_counter *counter;

		/* In a cgroup that it shares with us, any other program may be the cause. */
		if (!its || (ours && path_below(ours, its)))
			continue;
		counter = vec_push(counters);
		*counter = (struct limit_counter){ event, take(its),
						   mount->controllers ? event->v1_file
								      : event->v2_file };
		counter->before = read_count(counter);
	}
}

char *probe_limit_obstacle(const limit_counters *counters)
{
	vec_each(counter, counters)
		if (read_count(counter) > counter->before)
			return xasprintf(
				"during the audit the sandbox ran into its limit on %s; audit it with a higher one",
				counter->event->resource);
	return NULL;
}

void limit_counters_free(limit_counters *counters)
{
	vec_each(counter, counters)
		free(counter->directory);
	vec_free(counters);
}
