/*
 * Whether a thread's call got past seccomp to the entry hook, and what kind it is. As in cache.h, a
 * thread keeps that in an array's slot if it can, since a helper call costs more than all the rest.
 */
#pragma once

#include "bpf/thread_state.h"

#define ENTRY_SLOT_BITS 12

struct entry_slot {
	__u64 owner; /* the task's address */
	__s64 claims;
	bool is_in_call;
	__u8 action; /* of that call */
} __attribute__((aligned(64)));

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << ENTRY_SLOT_BITS);
	__type(key, __u32);
	__type(value, struct entry_slot);
} entry_slots SEC(".maps");

static __always_inline struct entry_slot *entry_slot_for(struct task_struct *task)
{
	__u32 number = task_hash(task, ENTRY_SLOT_BITS);

	return bpf_map_lookup_elem(&entry_slots, &number);
}

static __always_inline struct entry_slot *entry_slot_of(struct task_struct *task)
{
	struct entry_slot *slot = entry_slot_for(task);

	return slot && READ_ONCE(slot->owner) == (__u64)task ? slot : NULL;
}

static __always_inline struct thread_state *member_state(struct task_struct *task)
{
	struct thread_state *thread = has_storage(task) ? stored_state(task) : NULL;

	if (!thread && has_storage(task))
		note_failed_lookup();
	return thread;
}

static __always_inline int enter_call(struct task_struct *task, __u8 action)
{
	struct entry_slot *slot = entry_slot_of(task);
	struct thread_state *thread = slot || !task->seccomp.mode ? NULL : stored_state(task);

	if (slot) {
		slot->is_in_call = true;
		slot->action = action;
	} else if (thread && thread->phase != PHASE_BEFORE_EXEC) {
		thread->phase = PHASE_IN_CALL;
	}
	return 0;
}

/* A thread is idle only once it has been seen to return with a filter. */
__noinline int has_entered_slowly(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_state *thread = member_state(task);
	struct entry_slot *slot = entry_slot_for(task);
	bool entered;

	if (!thread || thread->phase == PHASE_BEFORE_EXEC)
		return true;
	entered = thread->phase != PHASE_IDLE;
	if (task->seccomp.mode)
		thread->phase = PHASE_IDLE;
	if (!slot || READ_ONCE(slot->claims))
		return entered;
	/* Of two who claim at once, at most one reads 1. */
	atomic_add(slot->claims, 1);
	if (READ_ONCE(slot->claims) == 1) {
		slot->is_in_call = false;
		WRITE_ONCE(slot->owner, (__u64)task);
	} else {
		atomic_add(slot->claims, -1);
	}
	return entered;
}

/* Once for each return. A thread with no filter is looked up only to give it a free slot. */
static __always_inline bool has_entered(struct task_struct *task, struct entry_slot *slot)
{
	bool entered;

	if (slot && READ_ONCE(slot->owner) == (__u64)task) {
		entered = slot->is_in_call;
		slot->is_in_call = false;
	} else {
		entered = (task->seccomp.mode || (slot && !READ_ONCE(slot->claims))) &&
			  has_entered_slowly();
	}
	return entered || !task->seccomp.mode;
}

static __always_inline void leave_entry_slot(struct task_struct *task)
{
	struct entry_slot *slot = entry_slot_of(task);

	if (slot) {
		WRITE_ONCE(slot->owner, 0);
		atomic_add(slot->claims, -1);
	}
}
