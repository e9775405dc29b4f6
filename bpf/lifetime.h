/* The programs that see tasks begin, move and end. */
#pragma once

#include "bpf/calls.h"

#define WAKE_AT_BYTES (EXIT_RING_SIZE / 32)

/* Unlike sched_process_fork, this also sees io_uring's and KVM's worker threads. */
SEC("tp_btf/task_newtask")
int BPF_PROG(on_new_task, struct task_struct *task, unsigned long clone_flags)
{
	int target = NO_TARGET;
	enum adoption adoption;

	if (stopped || task->tgid == (int)own_kernel_tgid)
		return 0;
	if (follow_children || clone_flags & CLONE_THREAD)
		target = inherited_target(bpf_get_current_task_btf());
	if (target < 0)
		target = target_by_place(task);
	if (target < 0)
		return 0;
	adoption = adopt(task, target, PHASE_NEWBORN, ADOPTER_FORK);
	if (adoption == NO_MEMORY)
		adopt_later(task, target);
	else if (adoption == REFUSED)
		lose_thread(target);
	return 0;
}

/* Only the leader is named, though all its threads move. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_move, struct cgroup *cgroup, const char *path, struct task_struct *task,
	     bool all_threads)
{
	enum adoption adoption;
	int target;

	if (stopped || !cgroup_rules || task->tgid == (int)own_kernel_tgid)
		return 0;
	/* An id is unique only within a hierarchy, so ask where the task now is on cgroup v2. */
	target = target_of_cgroup((__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp));
	if (target < 0 && all_threads && !cgroup->root->hierarchy_id)
		target = target_of_cgroup((__u64)BPF_CORE_READ(cgroup, self.cgroup));
	if (target < 0)
		return 0;
	adoption = stored_state(task) ? ALREADY_A_MEMBER
				      : adopt(task, target, PHASE_ATTACHING, ADOPTER_CGROUP);
	if (adoption == ADOPTED)
		note_call_at_start(task);
	if (adoption == REFUSED)
		lose_thread(target);
	else if (all_threads || adoption == NO_MEMORY)
		adopt_later(task, target);
	return 0;
}

static __always_inline __u64 record_size(__u64 counters)
{
	barrier_var(counters);
	if (counters > PAGE_COUNTERS)
		counters = PAGE_COUNTERS;
	barrier_var(counters);
	return sizeof(struct thread_status) + counters * sizeof(struct counter);
}

__noinline int send_last_record(struct thread_state *owner, struct record *record)
{
	struct target_state *target = owner ? target_by_id(owner->record.status.target) : NULL;
	__s64 queued = bpf_ringbuf_query(&exit_ring, BPF_RB_AVAIL_DATA);
	__u64 size;

	if (!target || !record)
		return 0;
	size = record_size(record->status.counters_used);
	if (within_share(target->queued_bytes, EXIT_RING_SIZE - queued) &&
	    bpf_ringbuf_output(&exit_ring, record, size,
			       queued > WAKE_AT_BYTES ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) ==
		    0)
		atomic_add(target->queued_bytes, size);
	else
		owner->dropped = true;
	return 0;
}

__noinline int release_page(struct thread_state *owner, __u32 number)
{
	struct target_state *target = owner ? target_by_id(owner->record.status.target) : NULL;
	struct thread_key key;
	struct thread_state *page;

	if (!target)
		return 0;
	key = owner->record.status.key;
	key.page = number;
	page = bpf_map_lookup_elem(&pages, &key);
	if (!page)
		return 0;
	send_last_record(owner, &page->record);
	if (bpf_map_delete_elem(&pages, &key) == 0)
		atomic_add(pages_in_use, -1);
	atomic_add(target->pages, -1);
	return 0;
}

/* The next container to start is likely to get the same namespace number. */
static __always_inline void forget_container(struct task_struct *init)
{
	struct rule_key owner = { RULE_OWNER, init->tgid }, namespace = { RULE_NAMESPACE, 0 };
	__u32 *inode = bpf_map_lookup_elem(&rules, &owner);

	if (!inode)
		return;
	namespace.id = *inode;
	bpf_map_delete_elem(&rules, &namespace);
	bpf_map_delete_elem(&rules, &owner);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_task_end)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_state *stored = task->bpf_storage ? stored_state(task) : NULL;
	struct thread_state *thread = stored ? state_of(task) : NULL;
	struct target_state *target = thread ? target_by_id(thread->record.status.target) : NULL;
	struct pt_regs *regs = user_registers(task);

	if (!stored && task->bpf_storage)
		note_failed_lookup();
	if (!target)
		return 0;
	/* Strict mode, and KILL_THREAD with other threads alive, fire neither syscall hook. */
	if (counts_outcomes && !stopped && task->seccomp.mode == SECCOMP_MODE_DEAD &&
	    !thread->kill_counted)
		count_attempt(thread, regs, call_key(task, saved_number(regs)), OUTCOME_DENIED);

	WRITE_ONCE(stored->life, LIFE_ENDING);
	if (thread->record.status.pages)
		for (__u32 number = 1; number <= NEAR_PAGES + FAR_PAGES; number++)
			release_page(thread, number);
	describe(task, &thread->record.status);
	thread->record.status.flags |=
		THREAD_ENDED | (task->signal->live.counter ? 0 : PROCESS_ENDED);
	if (namespace_rules && thread->record.status.flags & PROCESS_ENDED)
		forget_container(task);
	send_last_record(thread, &thread->record);
	WRITE_ONCE(stored->life, LIFE_ENDED);
	if (thread->dropped) {
		atomic_add(target->lost_counts, thread->changes - stored->reported_changes);
		atomic_add(target->dropped_exits, 1);
	}

	if (thread->counts_as_born)
		atomic_add(target->born, -1);
	leave_cache(task);
	atomic_add(target->threads, -1);
	if (READ_ONCE(target->threads) <= 0)
		wake_reader();
	return 0;
}
