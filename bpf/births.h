/* Makes a target of each new sandbox, before its first call and with no help from user space. */
#pragma once

#include "bpf/membership.h"

const volatile struct name_prefix engine_names[ENGINE_NAMES] = {};

__u64 missed_births;

/* User space keeps it filled. */
struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__uint(max_entries, SPARE_TARGETS);
	__type(value, __u32);
} spare_targets SEC(".maps");

static __always_inline const void *executable_name(struct task_struct *task)
{
	return BPF_CORE_READ(task, mm, exe_file, f_path.dentry, d_name.name);
}

static __always_inline bool runs_an_engine(struct task_struct *task)
{
	__u64 name[3] = {};

	bpf_probe_read_kernel_str(name, sizeof(name), executable_name(task));
	for (int i = 0; i < ENGINE_NAMES && engine_names[i].mask[0]; i++)
		if ((name[0] & engine_names[i].mask[0]) == engine_names[i].text[0] &&
		    (name[1] & engine_names[i].mask[1]) == engine_names[i].text[1])
			return true;
	return false;
}

static __always_inline bool is_namespace_init(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);

	return level > own_level && number_at(pid, level) == 1;
}

/* So that what is later executed into the container joins it. */
static __always_inline void claim_namespace(struct task_struct *init, __u32 target_id)
{
	struct pid *pid = BPF_CORE_READ(init, thread_pid);
	__u32 inode = namespace_at(pid, BPF_CORE_READ(pid, level));
	struct rule_key owner = { RULE_OWNER, init->tgid }, namespace = { RULE_NAMESPACE, inode };

	if (bpf_map_update_elem(&rules, &owner, &inode, BPF_ANY) ||
	    bpf_map_update_elem(&rules, &namespace, &target_id, BPF_ANY))
		lose_thread(target_id);
}

/*
 * The caller adopts the task and then calls finish_birth(). Until then the target counts one
 * thread too many, so that user space cannot find it gone.
 */
static __always_inline int begin_birth(struct task_struct *task, bool has_launcher)
{
	struct task_struct *engine = bpf_get_current_task_btf();
	struct target_state *target;
	__u32 id = 0;

	if (!is_visible(task))
		return NO_TARGET;
	target = bpf_map_pop_elem(&spare_targets, &id) == 0 ? target_by_id(id) : NULL;
	if (!target) {
		atomic_add(missed_births, 1);
		return NO_TARGET;
	}
	bpf_probe_read_kernel_str(target->birth.engine, sizeof(target->birth.engine),
				  executable_name(engine));
	bpf_get_current_comm(target->birth.engine_comm, TASK_COMM_SIZE);
	target->has_launcher = has_launcher;
	atomic_add(target->born, 1);
	atomic_add(target->birth.pid, number_at(BPF_CORE_READ(task, thread_pid), own_level));
	return (int)id;
}

static __always_inline void finish_birth(__u32 target_id)
{
	struct target_state *target = target_by_id(target_id);

	if (target)
		atomic_add(target->born, -1);
	wake_reader();
}
