/* Telling when the sandbox ran into a limit of its own cgroup while it was probed. */
#pragma once

#include <sys/types.h>

#include "base/memory.h"

struct limit_counter {
	const struct limit_event *event;
	char *directory;
	const char *file;
	uint64_t before;
};

typedef VEC(struct limit_counter) limit_counters;

/* Comes first, since a limit may end the process whose cgroups these are. */
void limit_counters_start(pid_t pid, limit_counters *counters);
/* The limit that was hit since then and what to do, to be freed; or NULL. */
char *probe_limit_obstacle(const limit_counters *counters);
void limit_counters_free(limit_counters *counters);
