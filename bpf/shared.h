/* What the tracer's kernel side and user side agree on. docs/architecture.md has the design. */
#pragma once

#ifdef __bpf__
#include "vmlinux/basic_types.h"
#else
#include <linux/types.h>
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

#define TARGET_SLOTS 4096
#define RULE_SLOTS 16384
#define SPILL_PAGES 32768
#define EXIT_RING_SIZE (4 << 20)
#define PAGE_COUNTERS 96
#define TASK_COMM_SIZE 16

/* The same values as enum abi. */
enum {
	KEY_X86_64,
	KEY_I386,
	KEY_X32,
	KEY_AARCH64,
	KEY_ARM
};

/* Everything is counted under a key: kind, outcome, ABI, detail and a 32-bit number. Never 0. */
enum key_kind {
	KEY_CALL = 1,
	KEY_IOCTL,  /* the number is the request */
	KEY_MARKER, /* the detail is the marker */
	KEY_IO_URING,
	KEY_KVM_EXIT,
	KEY_TIME_BUCKET, /* the detail is the bucket */
	KEY_TIME_TOTAL,
	/* These two keep the largest value and not the sum. The minimum is stored inverted. */
	KEY_TIME_MAX,
	KEY_TIME_MIN,
};

enum key_outcome {
	OUTCOME_ENTERED,
	OUTCOME_FAILED,
	OUTCOME_DENIED,
	OUTCOME_INTERCEPTED,
};

#define KEY(kind, abi, number) ((__u64)(kind) << 48 | (__u64)(abi) << 40 | (__u32)(number))
#define KEY_AS(kind, key) ((__u64)(kind) << 48 | ((key) & ((1ULL << 48) - 1)))
#define WITH_OUTCOME(key, outcome) ((key) | (__u64)(outcome) << 44)
#define WITH_DETAIL(key, detail) ((key) | (__u64)(__u8)(detail) << 32)
#define KEY_KIND(key) ((__u32)((key) >> 48))
#define KEY_OUTCOME(key) ((__u32)((key) >> 44) & 0xf)
#define KEY_ABI(key) ((__u32)((key) >> 40) & 0xf)
#define KEY_DETAIL(key) ((__u8)((key) >> 32))
#define KEY_NUMBER(key) ((__u32)(key))

/* The reason given to a KVM_RUN that failed, other than by a signal. */
#define KVM_EXIT_FAILED 0xfffe

/* Four buckets to each power of two. Without branches, which the verifier would multiply. */
static inline __u32 latency_bucket_of(__u64 nanoseconds)
{
	__u64 rest = nanoseconds >> 2, octave = 0;

	if (!rest)
		return nanoseconds;
	for (__u64 width = 32; width; width /= 2) {
		__u64 shift = ((1ULL << width) - 1 - rest) >> 63;

		shift *= width;
		rest >>= shift;
		octave += shift;
	}
	return (octave + 1) * 4 + ((nanoseconds >> octave) & 3);
}

/* Unlike a thread id, this never recurs and survives exec. */
struct thread_key {
	__u64 adopted_at;
	__u32 first_kernel_tid;
	__u32 page; /* 0 for the state on the task, else the number of a spill page */
};

enum {
	THREAD_ENDED = 1,
	PROCESS_ENDED = 2,
	KERNEL_WORKER = 4,
};

/* Ids are those of sandgauge's own PID namespace. */
struct thread_status {
	struct thread_key key;
	__u64 process_start;
	__u64 call_at_start; /* a KEY_CALL that was in flight when the thread was adopted, or 0 */
	__u64 call_now;
	__u64 pages; /* a bit for each of its spill pages, by number */
	__u32 target, tid, pid, flags;
	__u32 seccomp_mode, filters, filters_at_start;
	__u32 counters_used;
	char comm[TASK_COMM_SIZE], process_comm[TASK_COMM_SIZE];
};

struct counter {
	__u64 key, value;
};

/* User space gets the status and the counters in use. Values are totals, and are never reset. */
struct record {
	struct thread_status status;
	struct counter counters[PAGE_COUNTERS];
};

struct target_state {
	__s64 threads; /* for the limit; an exit that races with the attach leaves it too high */
	__s64 born;    /* living threads that user space may not have heard of; exact */
	__s64 pages, queued_bytes; /* its use of the shared spill map and ring */
	__u64 lost_counts, lost_threads;
	__u64 refused_in_walk; /* threads that the last walk over all tasks could not adopt */
	__u64 dropped_exits;
};

/* Which target a task with no state belongs to. */
enum rule_kind {
	RULE_PROCESS,	/* by kernel tgid, only while attaching */
	RULE_LAUNCH,	/* the same, counting from its exec */
	RULE_PENDING,	/* by kernel tgid, until a walk has adopted its threads */
	RULE_NAMESPACE, /* a PID or mount namespace, by inode */
	RULE_OWNER, /* by kernel tgid; the value is no target but the namespace whose init it is */
	RULE_CGROUP,
};

struct rule_key {
	__u64 kind, id;
};

/* One for every task, for choosing targets. */
struct task_survey {
	__u64 start_time;
	__u32 tid, pid, kernel_tgid;
	__u32 pid_namespace, mount_namespace, parent_mount_namespace;
	__u32 level; /* of its PID namespace */
	__u32 innermost_pid;
};

#pragma GCC diagnostic pop
