/* A trace's threads, few enough to read, each with what it used and what it was allowed. */
#pragma once

#include "base/json_lookup.h"
#include "model/event_names.h"

#define USAGE_ROWS 24

enum confinement {
	CONFINEMENT_UNKNOWN, /* a row that mixes threads of different kinds */
	CONFINEMENT_NONE,
	CONFINEMENT_FILTERED,
};

struct usage_row {
	char *name;
	uint64_t threads;
	struct counts counts;
	struct trace_totals totals;
	enum confinement confinement;
	int64_t allowed; /* UNKNOWN where the filters were not read */
	bool presumed;	 /* the ceiling was read from other threads with as many filters */
};

struct thread_usage {
	uint64_t threads;
	VEC(struct usage_row) rows; /* the busiest first */
	bool grouped;		    /* by name, since there were more threads than rows */
};

/* Either may be NULL. */
void thread_usage_make(const struct trace *trace, const cJSON *seccomp, struct thread_usage *usage);
void thread_usage_free(struct thread_usage *usage);
/* "84", "no filter" and so on. */
struct short_text usage_allowance(const struct usage_row *row);

typedef VEC(const struct syscall_row *) call_list;

/*
 * The rows that have calls: the denied ones first, since they matter however rare, then by count.
 */
void calls_by_interest(const struct counts *counts, call_list *calls);
