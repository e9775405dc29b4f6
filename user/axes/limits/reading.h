/* The bounds on a process's use of the host. They are read, and never tried. */
#pragma once

#include "host/cgroup_layout.h"

enum resource {
	RESOURCE_MEMORY, /* in bytes */
	RESOURCE_TASKS,
	RESOURCE_CPU, /* in thousandths of one */
	RESOURCE_DISK,
	RESOURCE_COUNT,
};

#define NO_BOUND UINT64_MAX

struct bound {
	bool known;
	uint64_t own;	 /* the lowest that is on the sandbox alone */
	uint64_t shared; /* the lowest on a cgroup that holds its caller or other workloads too */
	const char *source;
};

/* The memberships are the text of /proc/PID/cgroup. A limit that the host cannot meet is none. */
struct bound bound_of_cgroups(const cgroup_mounts *mounts, enum resource resource,
			      const char *membership, const char *callers, uint64_t capacity);
uint64_t host_capacity(enum resource resource);
