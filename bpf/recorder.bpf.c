/*
 * The recorder's programs. The tracer keeps the membership, with its own syscall hooks left off,
 * and these use the phase and the call of each thread's state in their place.
 */
#include "bpf/interception.h"
#include "bpf/recorder_entries.h"
#include "bpf/recorder_ring.h"

#define SYS_BIND 2
#define SYS_CONNECT 3
#define SYS_SENDTO 11
#define SYS_SENDMSG 16
#define SYS_SENDMMSG 20

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile bool keeps_arguments = false;
/* By ABI and number, an index into call_forms, or 0. */
const volatile __u8 form_of_call[FORM_ABIS * FORM_NUMBERS] = {};
const volatile struct call_form call_forms[FORM_SLOTS] = {};

static __always_inline const volatile struct call_form *form_of(__u64 call)
{
	__u64 index = KEY_ABI(call) * FORM_NUMBERS + (__u64)KEY_NUMBER(call);

	barrier_var(index);
	if (KEY_NUMBER(call) >= FORM_NUMBERS || index >= sizeof(form_of_call))
		return &call_forms[0];
	return &call_forms[form_of_call[index] % FORM_SLOTS];
}

/* The draft has the error, if there was one. */
__noinline int note_refused_call(struct draft *draft, __u64 call)
{
	if (!draft)
		return 0;
	draft->event.head.kind = EVENT_CALL;
	draft->event.head.number = KEY_NUMBER(call);
	draft->event.head.abi = KEY_ABI(call);
	if (is_repeat(&draft->event.head, head_hash(&draft->event.head)))
		return 0;
	return send_first(&draft->event);
}

/* i386 can pass the arguments of a socket's calls in memory. */
static __always_inline enum call_action unpack_socketcall(struct draft *draft)
{
	__u32 which = draft->arguments[1], words[6] = {};

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	bpf_probe_read_user(words, which == SYS_SENDTO ? 24 : 12, (void *)draft->arguments[2]);
	for (int i = 0; i < 6; i++)
		draft->arguments[i + 1] = words[i];
	return which == SYS_BIND       ? ACTION_BIND
	       : which == SYS_CONNECT  ? ACTION_CONNECT
	       : which == SYS_SENDTO   ? ACTION_SENDTO
	       : which == SYS_SENDMSG  ? ACTION_SENDMSG
	       : which == SYS_SENDMMSG ? ACTION_SENDMMSG
				       : ACTION_NONE;
}

static __always_inline int note_socket_call(struct draft *draft, enum call_action action,
					    bool has_begun)
{
	if (action == ACTION_CONNECT)
		return note_connect(draft, has_begun);
	if (action == ACTION_BIND)
		return note_bind(draft);
	if (action < ACTION_WRITE && (action != ACTION_SENDTO || draft->arguments[5])) {
		take_socket(draft, (__u64)socket_of_descriptor(draft->arguments[1]));
		if (action == ACTION_SENDTO)
			note_datagram(draft, draft->arguments[5], draft->arguments[6]);
		else if (action == ACTION_SENDMSG)
			note_message(draft, draft->arguments[2], 0);
		else
			note_batch(draft);
	}
	return note_transfer(draft, action);
}

static __always_inline void take_arguments(struct draft *draft, __u64 call)
{
	struct pt_regs *regs = user_registers(bpf_get_current_task_btf());

	draft->arguments[0] = 0;
	read_arguments(regs, call, &draft->arguments[1]);
	read_later_arguments(regs, call, &draft->arguments[4]);
	/* Only the length of an address comes sixth. */
	draft->arguments[6] = KEY_ABI(call) == KEY_I386 ? UNIX_PATH_MAX : sixth_argument(regs);
	draft->event.head.abi = KEY_ABI(call);
}

__noinline int note_call(struct thread_state *thread, __u64 call, long result)
{
	struct draft *draft = thread ? begin_draft(DRAFTER_CALL, thread) : NULL;
	struct call_form form = *form_of(call);
	bool has_begun;

	if (!draft)
		return 0;
	has_begun = thread->call;
	thread->call = 0;
	take_arguments(draft, call);
	draft->result = result;
	draft->event.head.error = is_error(result) ? -result : 0;
	if (form.action == ACTION_SOCKETCALL)
		form.action = unpack_socketcall(draft);
	if (form.action == ACTION_NONE)
		return result == -EPERM || result == -EACCES ? note_refused_call(draft, call) : 0;
	if (form.action < ACTION_SOCKETCALL)
		return note_file_call(draft, &form);
	return note_socket_call(draft, form.action, has_begun);
}

/* A call that returns in a filtered thread, and never entered, was stopped. Returns whether so. */
__noinline int note_unentered(struct thread_state *thread, __u64 call, long result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	bool killed = task->seccomp.mode == SECCOMP_MODE_DEAD, trapped = is_pending(task, SIGSYS);
	struct draft *draft;

	if (!thread || is_emulated(task) ||
	    (!killed && is_gvisor_interception(task, KEY_NUMBER(call), trapped)))
		return true;
	if (!killed && !trapped && is_pending(task, SIGKILL))
		return true;
	/* A supervisor has done it for the guest. */
	if (!killed && !trapped && result > 0)
		return false;
	draft = begin_draft(DRAFTER_CALL, thread);
	if (!draft)
		return true;
	thread->kill_counted = killed;
	draft->event.head.flags |= FLAG_SECCOMP;
	draft->event.head.error = is_error(result) && !killed && !trapped ? -result : 0;
	note_refused_call(draft, call);
	return true;
}

/* Without a look at the thread's state, which costs more than all of this. */
static __always_inline bool matters(struct pt_regs *regs, __u64 call, long result)
{
	enum call_action action = form_of(call)->action;
	__u64 arguments[RULED_ARGUMENTS];
	struct overheard *slot;

	if (action == ACTION_NONE)
		return result == -EPERM || result == -EACCES;
	if (action == ACTION_LOOK)
		return is_error(result) && may_be_refusal(-result);
	if (action == ACTION_ASK)
		return result == -ENOENT && may_be_refusal(ENOENT);
	if (action < ACTION_WRITE)
		return true;
	if (!is_overhearing)
		return false;
	read_arguments(regs, call, arguments);
	slot = overheard_at(arguments[0]);
	return slot && (action < ACTION_READ || slot->awaited);
}

/* What matters() would say of most calls, without the helper call that finds the registers. */
static __always_inline bool is_dull(struct task_struct *task, const struct entry_slot *slot,
				    long result)
{
	if (!slot || READ_ONCE(slot->owner) != (__u64)task || !slot->is_in_call)
		return false;
	return slot->action == ACTION_NONE ? result != -EPERM && result != -EACCES
					   : slot->action >= ACTION_WRITE && !is_overhearing;
}

static __always_inline int begin_call(struct task_struct *task, long number)
{
	return task->bpf_storage ? enter_call(task, form_of(call_key(task, number))->action) : 0;
}

static __always_inline int return_from_call(struct task_struct *task, long result)
{
	struct entry_slot *slot;
	struct thread_state *thread;
	struct pt_regs *regs;
	bool entered, wanted;
	__u64 call;

	if (!task->bpf_storage)
		return 0;
	slot = entry_slot_for(task);
	if (is_dull(task, slot, result))
		return ignoring(has_entered(task, slot));
	regs = user_registers(task);
	call = call_key(task, saved_number(regs));
	wanted = matters(regs, call, result);
	entered = has_entered(task, slot);
	if ((entered && !wanted) || saved_number(regs) == NO_SYSCALL)
		return 0;
	thread = member_state(task);
	if (!thread || (!entered && note_unentered(thread, call, result)))
		return 0;
	return wanted ? ignoring(note_call(thread, call, result)) : 0;
}

/* See the tracer's program of this name. */
SEC("raw_tp")
int BPF_PROG(on_call, void *regs, long number_or_result)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!task->bpf_storage)
		return 0;
	return bpf_get_attach_cookie(ctx) ? return_from_call(task, number_or_result)
					  : begin_call(task, number_or_result);
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_enter, void *regs, long number)
{
	return begin_call(bpf_get_current_task_btf(), number);
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_return, void *regs, long result)
{
	return return_from_call(bpf_get_current_task_btf(), result);
}

static __always_inline void note_arguments(struct draft *draft, struct mm_struct *mm)
{
	__u64 size = mm->arg_end - mm->arg_start;

	size = size < NAME_LIMIT ? size : NAME_LIMIT - 1;
	barrier_var(size);
	size &= NAME_LIMIT - 1;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (bpf_probe_read_user(draft->event.text.bytes, size, (void *)mm->arg_start))
		return;
	draft->event.head.kind = EVENT_ARGUMENTS;
	draft->event.text.size = size;
	end_part(&draft->event, 0);
	draft->digest.hash = head_hash(&draft->event.head);
	digest_text(draft);
	if (!is_repeat(&draft->event.head, draft->digest.hash))
		send_first(&draft->event);
}

/* After the tracer's, which notices that a sandbox has been entered. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_pid, struct linux_binprm *program)
{
	struct thread_state *thread = member_state(task);
	struct draft *draft;

	if (thread && thread->phase == PHASE_BEFORE_EXEC)
		thread->phase = PHASE_ATTACHING;
	draft = thread ? begin_draft(DRAFTER_TASK, thread) : NULL;
	if (!draft)
		return 0;
	draft->event.head.access = ACCESS_EXEC;
	draft->names_in_kernel = true;
	/* The file of a script is its interpreter by now. */
	draft->name = (__u64)BPF_CORE_READ(program, interp);
	set_place(draft, path_of(BPF_CORE_READ(program, file)));
	note_file(draft);
	if (draft->name != (__u64)BPF_CORE_READ(program, filename)) {
		draft->name = (__u64)BPF_CORE_READ(program, filename);
		draft->directory = AT_FDCWD;
		draft->event.head.flags |= FLAG_FOLLOWS;
		note_name(draft);
	}
	if (keeps_arguments)
		note_arguments(draft, task->mm);
	return 0;
}

/* Strict mode, and KILL_THREAD with other threads alive, fire neither syscall hook. */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_task_end)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_state *thread =
		task->seccomp.mode == SECCOMP_MODE_DEAD ? member_state(task) : NULL;
	struct draft *draft =
		thread && !thread->kill_counted ? begin_plain_draft(DRAFTER_TASK, thread) : NULL;

	leave_entry_slot(task);
	if (!draft)
		return 0;
	draft->event.head.flags |= FLAG_SECCOMP;
	return ignoring(
		note_refused_call(draft, call_key(task, saved_number(user_registers(task)))));
}

/* It sees a connection whatever made it: connect, a send with fast open, or io_uring. */
SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(on_tcp_state, struct sock *sock, int before, int after)
{
	struct thread_state *thread;
	struct draft *draft;
	__u64 address = 0;

	if (before != TCP_SYN_SENT && after != TCP_SYN_SENT)
		return 0;
	/* As a plain number, which the verifier lets a global function take. */
	bpf_probe_read_kernel(&address, sizeof(address), ctx);
	if (before == TCP_SYN_SENT) {
		end_connection(address, after != TCP_CLOSE);
		return 0;
	}
	thread = member_state(bpf_get_current_task_btf());
	draft = thread ? begin_plain_draft(DRAFTER_TASK, thread) : NULL;
	/* Multipath TCP makes ordinary connections beneath its own. */
	if (!draft || sock->sk_protocol != IPPROTO_TCP)
		return 0;
	thread->call = true;
	tell_program(DRAFTER_TASK, draft->event.head.program);
	begin_connection(draft, address);
	return 0;
}

static __always_inline __u64 hook_argument(const __u64 *ctx, int index)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), ctx + index);
	return value;
}

static __always_inline int submit(const __u64 *ctx)
{
	struct thread_state *thread = member_state(bpf_get_current_task_btf());
	struct io_kiocb *request = NULL;

	/* The request became the first argument in Linux 6.0, which also gave it this field. */
	if (thread)
		note_submission(thread, hook_argument(ctx, !bpf_core_field_exists(request->cmd)));
	return 0;
}

SEC("tp_btf/io_uring_submit_req")
int on_submit(const __u64 *ctx)
{
	return submit(ctx);
}

/* The tracepoint's name before Linux 6.4. */
SEC("tp_btf/io_uring_submit_sqe")
int on_old_submit(const __u64 *ctx)
{
	return submit(ctx);
}

SEC("tp_btf/io_uring_complete")
int on_complete(const __u64 *ctx)
{
	struct io_kiocb *request = NULL;

	if (bpf_core_field_exists(request->cmd))
		note_completion(hook_argument(ctx, 1));
	return 0;
}
