/*
 * Finding a task's storage is a helper call, which costs more than the counting. So a busy thread
 * moves its state to a slot in an array, which the kernel indexes inline. A thread whose slot is
 * taken just stays in its storage.
 */
#pragma once

#include "bpf/counters.h"

#define CACHE_BITS 10

struct cache_slot {
	__u64 owner; /* the task's address */
	__s64 claims;
	struct thread_state thread;
} __attribute__((aligned(2048)));

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << CACHE_BITS);
	__type(key, __u32);
	__type(value, struct cache_slot);
} cache SEC(".maps");

static __always_inline struct cache_slot *slot_for(struct task_struct *task)
{
	__u32 number = task_hash(task, CACHE_BITS);

	return bpf_map_lookup_elem(&cache, &number);
}

static __always_inline struct cache_slot *slot_of(struct task_struct *task)
{
	struct cache_slot *slot = slot_for(task);

	return slot && READ_ONCE(slot->owner) == (__u64)task ? slot : NULL;
}

static __always_inline struct thread_state *state_of(struct task_struct *task)
{
	struct cache_slot *slot = slot_of(task);

	return slot ? &slot->thread : stored_state(task);
}

__noinline int enter_cache(struct thread_state *stored)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cache_slot *slot = slot_for(task);

	if (!stored || !slot || READ_ONCE(slot->claims))
		return 0;
	/* Of two who claim at once, at most one reads 1. */
	atomic_add(slot->claims, 1);
	if (READ_ONCE(slot->claims) == 1 &&
	    bpf_probe_read_kernel(&slot->thread, sizeof(*stored), stored) == 0)
		WRITE_ONCE(slot->owner, (__u64)task);
	else
		atomic_add(slot->claims, -1);
	return 0;
}

static __always_inline void leave_cache(struct task_struct *task)
{
	struct cache_slot *slot = slot_of(task);

	if (slot) {
		WRITE_ONCE(slot->owner, 0);
		atomic_add(slot->claims, -1);
	}
}
