/*
 * Reading a task and its registers, on each architecture.
 *
 * Since Linux 6.3, a direct load of a pointer from a task makes the verifier search all of the
 * kernel's types up to four times (btf_nested_type_is_trusted), on each path that reaches the load.
 * So pointers are read with BPF_CORE_READ, except on the hot path and where a helper needs them.
 */
#pragma once

#include "vmlinux/kernel_types.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/shared.h"

#define TASK_SLEEPING 0x3 /* interruptibly or not */
#define CLONE_THREAD 0x10000
#define SECCOMP_MODE_DEAD 3
#define SIGKILL 9
#define SIGSYS 31
#define EINTR 4
#define EBUSY 16
#define ENOSYS 38
#define MAX_ERRNO 4095
#define NO_SYSCALL (-1)

#ifdef __TARGET_ARCH_arm64

#define TIF_SYSCALL_EMU 12
#define TIF_32BIT 22
#define NATIVE_ABI KEY_AARCH64
#define NATIVE_IOCTL 29
#define NATIVE_EXIT_GROUP 94
#define NATIVE_MMAP 222
#define EXECVE_CALL KEY(KEY_CALL, NATIVE_ABI, 221)

static __always_inline bool is_compat(struct task_struct *task)
{
	return task->thread_info.flags >> TIF_32BIT & 1;
}

static __always_inline __u64 call_key(struct task_struct *task, __s32 nr)
{
	return KEY(KEY_CALL, is_compat(task) ? KEY_ARM : KEY_AARCH64, nr);
}

static __always_inline void read_arguments(struct pt_regs *regs, __u64 call,
					   __u64 arguments[RULED_ARGUMENTS])
{
	arguments[0] = regs->orig_x0;
	arguments[1] = regs->regs[1];
	arguments[2] = regs->regs[2];
}

static __always_inline void read_later_arguments(struct pt_regs *regs, __u64 call,
						 __u64 arguments[2])
{
	arguments[0] = regs->regs[3];
	arguments[1] = regs->regs[4];
}

static __always_inline __u64 sixth_argument(struct pt_regs *regs)
{
	return regs->regs[5];
}

static __always_inline __s32 saved_number(struct pt_regs *regs)
{
	return regs->syscallno;
}

static __always_inline bool is_emulated(struct task_struct *task)
{
	return task->thread_info.flags >> TIF_SYSCALL_EMU & 1;
}

/* The saved number outlives the call here, so only a sleeping task is known to be inside one. */
static __always_inline bool awaits_result(struct task_struct *task, struct pt_regs *regs)
{
	return task->__state & TASK_SLEEPING;
}

/* The result goes where the first argument was. */
static __always_inline bool is_unanswered(struct pt_regs *regs, long result)
{
	return (__u64)result == regs->orig_x0;
}

#else

#define TS_COMPAT 0x2
#define SYSCALL_WORK_SYSCALL_EMU 0x8
#define X32_SYSCALL_BIT 0x40000000
#define NATIVE_ABI KEY_X86_64
#define NATIVE_IOCTL 16
#define NATIVE_EXIT_GROUP 231
#define NATIVE_MMAP 9
#define EXECVE_CALL KEY(KEY_CALL, NATIVE_ABI, 59)

static __always_inline bool is_compat(struct task_struct *task)
{
	return task->thread_info.status & TS_COMPAT;
}

static __always_inline __u64 call_key(struct task_struct *task, __s32 nr)
{
	if (is_compat(task))
		return KEY(KEY_CALL, KEY_I386, nr);
	if (nr >= X32_SYSCALL_BIT)
		return KEY(KEY_CALL, KEY_X32, nr - X32_SYSCALL_BIT);
	return KEY(KEY_CALL, KEY_X86_64, nr);
}

static __always_inline void read_arguments(struct pt_regs *regs, __u64 call,
					   __u64 arguments[RULED_ARGUMENTS])
{
	__u64 di = regs->di, si = regs->si, bx = regs->bx, cx = regs->cx;

	/* Or clang makes one load through a chosen pointer, which the verifier refuses. */
	asm volatile("" : "+r"(di), "+r"(si), "+r"(bx), "+r"(cx));
	arguments[0] = KEY_ABI(call) == KEY_I386 ? (__u32)bx : di;
	arguments[1] = KEY_ABI(call) == KEY_I386 ? cx : si;
	arguments[2] = regs->dx;
}

/* The fourth and the fifth. */
static __always_inline void read_later_arguments(struct pt_regs *regs, __u64 call,
						 __u64 arguments[2])
{
	__u64 di = regs->di, si = regs->si, r10 = regs->r10, r8 = regs->r8;

	asm volatile("" : "+r"(di), "+r"(si), "+r"(r10), "+r"(r8));
	arguments[0] = KEY_ABI(call) == KEY_I386 ? si : r10;
	arguments[1] = KEY_ABI(call) == KEY_I386 ? di : r8;
}

static __always_inline __u64 sixth_argument(struct pt_regs *regs)
{
	return regs->r9;
}

static __always_inline __s32 saved_number(struct pt_regs *regs)
{
	return (__s32)regs->orig_ax;
}

static __always_inline bool is_emulated(struct task_struct *task)
{
	return task->thread_info.syscall_work & SYSCALL_WORK_SYSCALL_EMU;
}

/* Entry puts -ENOSYS where the result will go. */
static __always_inline bool awaits_result(struct task_struct *task, struct pt_regs *regs)
{
	return regs->ax == (__u64)-ENOSYS;
}

static __always_inline bool is_unanswered(struct pt_regs *regs, long result)
{
	return result == -ENOSYS;
}

#endif

static __always_inline __u32 task_hash(struct task_struct *task, int bits)
{
	__u32 number;

	/* Older verifiers refuse arithmetic on a pointer, but take its lower half as a number. */
	asm("%0 = %1" : "=w"(number) : "w"((__u32)(__u64)task));
	return number * 0x9e3779b9U >> (32 - bits);
}

static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task); /* NOLINT(performance-no-int-to-ptr) */
}

/* Such a thread has a copy of its creator's registers, but never runs in user space. */
static __always_inline bool is_kernel_worker(struct task_struct *task)
{
	struct kernel_clone_args *arguments = NULL;
	/* Before there were user workers, their bit meant something else. */
	__u32 user_worker = bpf_core_field_exists(arguments->user_worker) ? PF_USER_WORKER : 0;

	return task->flags & (PF_IO_WORKER | PF_KTHREAD | user_worker);
}

/* The call that the task's registers show it to be inside, or 0. */
static __always_inline __u64 call_in_registers(struct task_struct *task)
{
	struct pt_regs *regs = user_registers(task);
	__s32 nr = saved_number(regs);

	if (nr == NO_SYSCALL || is_kernel_worker(task) || !awaits_result(task, regs))
		return 0;
	return call_key(task, nr);
}

/* The verifier wants a program to return 0, and cannot see that a global function does. */
#define ignoring(call) ((call), 0)

static __always_inline bool is_error(long result)
{
	return (unsigned long)result >= (unsigned long)-MAX_ERRNO;
}

static __always_inline bool is_pending(struct task_struct *task, int signal)
{
	return task->pending.signal.sig[0] >> (signal - 1) & 1;
}

/* `pid` must come from BPF_CORE_READ: Linux 6 allows no such arithmetic on a typed pointer. */
static __always_inline struct upid *upid_at(struct pid *pid, __u64 level)
{
	return (void *)((char *)pid + bpf_core_field_offset(pid->numbers) +
			level * bpf_core_type_size(struct upid));
}

static __always_inline __u32 namespace_at(struct pid *pid, __u64 level)
{
	struct upid *upid = upid_at(pid, level);

	return BPF_CORE_READ(upid, ns, ns.inum);
}

static __always_inline __u32 number_at(struct pid *pid, __u64 level)
{
	struct upid *upid = upid_at(pid, level);

	return level <= BPF_CORE_READ(pid, level) ? BPF_CORE_READ(upid, nr) : 0;
}

static __always_inline __u32 mount_namespace_of(struct task_struct *task)
{
	return BPF_CORE_READ(task, nsproxy, mnt_ns, ns.inum);
}
