/* Seccomp filters, and the threads that run under them. */
#pragma once

#include "model/trace.h"

struct thread_filters {
	pid_t pid, tid;
	char comm[COMM_SIZE];
	enum seccomp_state mode;
	uint32_t filters;
	int stack;		/* an index into the stacks, or -1 */
	const char *unreadable; /* why a filtered thread has no stack, or NULL */
	bool suspended;		/* a tracer has switched its seccomp off */
	bool kernel_worker;	/* never runs user code, so makes no calls */
	uint64_t address_space; /* equal where threads share memory; never to be shown */
};

struct filter_census {
	VEC(struct thread_filters) threads; /* by PID, then by thread id */
	VEC(filter_stack) stacks;	    /* no two are equal */
	char *failure;			    /* why BPF could not be used, or NULL */
};

void filter_census_free(struct filter_census *census);
