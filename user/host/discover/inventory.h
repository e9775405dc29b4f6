/* What `list` shows: each sandbox with its threads and their seccomp modes. */
#pragma once

#include "host/discover/pod.h"
#include "host/discover/recognise.h"
#include "model/trace.h"

struct listed_sandbox {
	struct found_sandbox found;
	struct pod pod;
	pid_list processes;
	pid_list supervisors; /* those of them that are a wrapper's own */
	uint64_t threads, kernel_workers, supervisor_threads;
	uint64_t modes[SECCOMP_STATE_FILTER + 1]; /* threads in each; one in none is unknown */
};

struct inventory {
	VEC(struct listed_sandbox) sandboxes; /* by PID */
	size_t unreadable;		      /* processes that we may not look at */
};

int inventory_take(const string_list *runtime_roots, struct inventory *inventory);
void inventory_free(struct inventory *inventory);
