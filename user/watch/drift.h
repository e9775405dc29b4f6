/* What a sandbox does that it was not known to do. Pure. */
#pragma once

#include "model/trace.h"

/* For each sandbox and kind: keys that a guest can make up, such as unnamed ioctl requests. */
#define DRIFT_OPEN_KEY_LIMIT 1024

enum drift_kind {
	DRIFT_SYSCALL,
	DRIFT_IOCTL,
	DRIFT_DENIAL,
	DRIFT_FILTER,
	DRIFT_LOST,
	DRIFT_OVERFLOW, /* more novelties than we remember; the rest go unreported */
	DRIFT_KIND_COUNT,
};

extern const char *const drift_kind_names[DRIFT_KIND_COUNT];

struct drift_event {
	enum drift_kind kind;
	uint64_t time; /* nanoseconds since 1970, at the end of the interval */
	pid_t sandbox_pid;
	char sandbox[128];
	pid_t pid, tid; /* 0 where no thread is to blame, or its row was folded */
	char comm[COMM_SIZE];
	bool is_ioctl; /* `number` is a request and not a syscall's */
	enum abi abi;
	uint32_t number;
	uint64_t count; /* calls in that interval, filters now in force, or counts lost */
};

typedef VEC(struct drift_event) drift_list;

/* Zeroed, it knows nothing. */
struct drift_memory {
	VEC(uint64_t) keys; /* sorted */
	uint32_t open_keys[DRIFT_KIND_COUNT];
	uint32_t usual_filters; /* the deepest stack that a thread was seen to build */
};

/* Remembers what reached the kernel. A denial is never taken for normal. */
void drift_learn(struct drift_memory *memory, const struct trace_process *process);
/* Reads a `trace` document into a baseline, which has no bound but the document's. */
int drift_load_baseline(struct drift_memory *baseline, const char *path);

/* These append what neither memory holds, without time or sandbox, and add it to `memory`. */
void drift_check(const struct drift_memory *baseline, struct drift_memory *memory,
		 const struct trace_process *process, drift_list *events);
void drift_check_losses(struct drift_memory *memory, uint64_t lost, drift_list *events);

void drift_memory_free(struct drift_memory *memory);
