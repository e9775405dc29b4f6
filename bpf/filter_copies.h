/* Sends a thread's seccomp filters to user space while the thread is alive to have them. */
#pragma once

#include "bpf/ring.h"

#define FILTERS_PER_COPY 64
#define SHORT_FILTER 512

/* Where a copy has got to. */
struct filter_cursor {
	__u64 filter,
		known; /* the kernel's addresses of the next filter, and of the one to stop at */
	__u64 copy, base;
	__u32 target, failed;
};

/* The verifier wants a constant size, hence two of them. */
static __always_inline bool send_program(struct filter_cursor *cursor, const void *code,
					 __u64 length, __u64 room)
{
	__u64 size = sizeof(struct filter_record) + room * INSTRUCTION_SIZE;
	struct target_state *target = target_by_id(cursor->target);
	struct filter_record *record;

	barrier_var(length);
	if (!target || length > room || !ring_has_room(target))
		return false;
	record = bpf_ringbuf_reserve(&ring, size, 0);
	if (!record)
		return false;
	*record = (struct filter_record){ .copy = cursor->copy,
					  .base = cursor->base,
					  .target = cursor->target,
					  .length = length,
					  .is_oldest = cursor->filter == cursor->known };
	if (bpf_probe_read_kernel(record + 1, length * INSTRUCTION_SIZE, code)) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return false;
	}
	atomic_add(target->queued_bytes, size);
	bpf_ringbuf_submit(record, ring_wakeup());
	return true;
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
__noinline int send_filter(struct filter_cursor *cursor)
{
	struct seccomp_filter *filter;
	struct sock_fprog_kern *program;
	const void *code;
	__u64 length;

	if (!cursor)
		return 0;
	filter = (void *)cursor->filter;
	program = BPF_CORE_READ(filter, prog, orig_prog);
	length = BPF_CORE_READ(program, len);
	code = BPF_CORE_READ(program, filter);
	cursor->filter = (__u64)BPF_CORE_READ(filter, prev);
	cursor->failed = length <= SHORT_FILTER
				 ? !send_program(cursor, code, length, SHORT_FILTER)
				 : !send_program(cursor, code, length, LONGEST_FILTER);
	return !cursor->failed && cursor->filter != cursor->known;
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* A stack only grows, and the thread keeps it alive, so what is new ends at the known address. */
__noinline int send_new_filters(struct thread_status *status, __u64 newest)
{
	struct filter_cursor cursor = { .filter = newest };

	if (!status)
		return 0;
	cursor.known = status->filter_address;
	cursor.base = status->filter_copy;
	cursor.target = status->target;
	cursor.copy = (hash_of(newest) ^ bpf_ktime_get_ns()) | 2;
#pragma nounroll
	for (int i = 0; i < FILTERS_PER_COPY && send_filter(&cursor); i++)
		continue;
	status->filter_address = newest;
	status->filter_copy =
		cursor.failed || cursor.filter != cursor.known ? COPY_FAILED : cursor.copy;
	return 0;
}

/* An ending task has let go of its filters, and then the last copy stands. */
static __always_inline void copy_filters(struct task_struct *task, struct thread_status *status)
{
	__u64 newest = records_launch ? (__u64)BPF_CORE_READ(task, seccomp.filter) : 0;

	if (newest && newest != status->filter_address)
		send_new_filters(status, newest);
}
