/*
 * What a guest asks of KVM. These programs run in its vCPU's thread, and only when a guest exits.
 * They are untyped, since KVM may be a module, whose types take CAP_SYS_ADMIN to attach to.
 */
#pragma once

#include "bpf/calls.h"

#define MMIO_READ_UNSATISFIED 0 /* it is traced again once the VMM has answered */
#define MMIO_READ 1
#define ARM_EXCEPTION_TRAP 2
#define VIRTIO_MAGIC 0x74726976
#define VIRTIO_DEVICE_ID 8
/* Beyond those of the thread's calls, so that neither can crowd the other out. */
#define FIRST_KVM_PAGE (2 + NEAR_PAGES + FAR_PAGES)
#define FAR_KVM_PAGES 16

const volatile struct kvm_layout kvm_layout = {};

static __always_inline __u64 read_at(__u64 address, __u32 size)
{
	__u64 value = 0;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	bpf_probe_read_kernel(&value, size, (void *)address);
	return value;
}

static __always_inline struct thread_state *vcpu_state(void)
{
	return stopped ? NULL : state_of(bpf_get_current_task_btf());
}

__noinline int count_on_kvm_page(struct thread_state *thread, __u64 key)
{
	__u64 hash = hash_of(key);
	int result = count_on_spill_page(thread, FIRST_KVM_PAGE, key, 1);

	if (result == PAGE_FULL)
		result = count_on_spill_page(thread, FIRST_KVM_PAGE + 1 + (hash >> 54) % NEAR_PAGES,
					     key, 1);
	if (result == PAGE_FULL)
		result = count_on_spill_page(
			thread, FIRST_KVM_PAGE + 1 + NEAR_PAGES + (hash >> 49) % FAR_KVM_PAGES, key,
			1);
	return result;
}

/* For what a guest can make up. What gets no counter of its own is still in the totals. */
static __always_inline int count_chosen(struct thread_state *thread, enum kvm_class class,
					__u64 value)
{
	if (!thread || !count_on_kvm_page(thread, KVM_KEY(class, value)))
		return 0;
	if (class != KVM_MMIO ||
	    count_on_kvm_page(thread, KVM_KEY(KVM_MMIO_BLOCK, value & -KVM_MMIO_SPAN)))
		count_slowly(thread, KVM_KEY(class, KVM_OTHER), 1);
	return 0;
}

#ifdef __TARGET_ARCH_arm64

static __always_inline __u32 reason_of(const __u64 *ctx, struct thread_state *thread)
{
	__u16 exception = ctx[0];

	return KVM_REASON(PROCESSOR_ARM,
			  exception == ARM_EXCEPTION_TRAP ? (__u8)ctx[1] : 0x100 | (__u8)exception);
}

SEC("raw_tp/kvm_hvc_arm64")
int BPF_PROG(on_kvm_hypercall, __u64 pc, __u32 function)
{
	return count_chosen(vcpu_state(), KVM_HYPERCALL, (__u64)HYPERCALL_SMCCC << 32 | function);
}

/* Without the direction, and the register that holds the value. */
SEC("raw_tp/kvm_handle_sys_reg")
int BPF_PROG(on_kvm_msr, __u32 syndrome)
{
	return count_chosen(vcpu_state(), KVM_MSR, KVM_SYSTEM_REGISTER | (syndrome & 0x3ffc1e));
}

#else

#define VMCB_EXIT_CODE 0x70

static __always_inline __u32 reason_of(const __u64 *ctx, struct thread_state *thread)
{
	__u64 vcpu = ctx[0];

	if (kvm_layout.vcpu_id && !thread->record.status.vcpu)
		thread->record.status.vcpu = read_at(vcpu + kvm_layout.vcpu_id, 4) + 1;
	if (!kvm_layout.reason)
		return KVM_REASON(PROCESSOR_UNKNOWN, 0);
	if (kvm_layout.processor == PROCESSOR_INTEL)
		return KVM_REASON(PROCESSOR_INTEL, read_at(vcpu + kvm_layout.reason, 2));
	return KVM_REASON(PROCESSOR_AMD,
			  read_at(read_at(vcpu + kvm_layout.reason, 8) + VMCB_EXIT_CODE, 2));
}

SEC("raw_tp/kvm_pio")
int BPF_PROG(on_kvm_pio, __u32 is_write, __u16 port)
{
	return count_chosen(vcpu_state(), KVM_PIO, port);
}

SEC("raw_tp/kvm_fast_mmio")
int BPF_PROG(on_kvm_fast_mmio, __u64 address)
{
	return count_chosen(vcpu_state(), KVM_MMIO, address);
}

SEC("raw_tp/kvm_hypercall")
int BPF_PROG(on_kvm_hypercall, __u32 number)
{
	return count_chosen(vcpu_state(), KVM_HYPERCALL, (__u64)HYPERCALL_KVM << 32 | number);
}

SEC("raw_tp/kvm_hv_hypercall")
int BPF_PROG(on_kvm_hyper_v, __u16 code)
{
	return count_chosen(vcpu_state(), KVM_HYPERCALL, (__u64)HYPERCALL_HYPER_V << 32 | code);
}

SEC("raw_tp/kvm_msr")
int BPF_PROG(on_kvm_msr, __u32 is_write, __u32 index)
{
	return count_chosen(vcpu_state(), KVM_MSR, index);
}

/* An instruction that cannot be emulated is traced a second time. */
SEC("raw_tp/kvm_emulate_insn")
int BPF_PROG(on_kvm_emulation, __u64 vcpu, __u8 failed)
{
	struct thread_state *thread = vcpu_state();
	__u64 context;

	if (!thread || failed)
		return 0;
	if (!kvm_layout.emulation)
		return ignoring(count_slowly(thread, KVM_KEY(KVM_INSTRUCTION, KVM_OTHER), 1));
	context = read_at(vcpu + kvm_layout.emulation, 8);
	return count_chosen(thread, KVM_INSTRUCTION, read_at(context + kvm_layout.opcode, 2));
}

#endif

SEC("raw_tp/kvm_exit")
int on_kvm_exit(const __u64 *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_state *thread;
	struct cache_slot *slot;

	if (!task->bpf_storage || stopped)
		return 0;
	slot = slot_of(task);
	thread = slot ? &slot->thread : stored_state(task);
	if (!thread)
		return 0;
	thread->kvm_reason = reason_of(ctx, thread);
	if (times_calls)
		thread->exited_at = bpf_ktime_get_ns();
	count(thread, KVM_KEY(KVM_EXIT, thread->kvm_reason));
	/* A vCPU that KVM serves by itself makes no call that would bring it into the cache. */
	if (!slot && ++thread->slow_entries == 0)
		enter_cache(thread);
	return 0;
}

SEC("raw_tp/kvm_entry")
int on_kvm_entry(void)
{
	struct thread_state *thread = vcpu_state();

	if (thread && thread->exited_at) {
		count_value(thread, KEY_KVM,
			    KVM_KEY(KVM_EXIT_TIME, thread->kvm_reason & ~REASON_PASSED_ON),
			    bpf_ktime_get_ns() - thread->exited_at);
		thread->exited_at = 0;
	}
	return 0;
}

/* A driver reads a virtio device's magic number and then its kind, both from the VMM. */
static __always_inline void notice_virtio(struct thread_state *thread, __u64 address, __u64 data)
{
	__u64 base = address - VIRTIO_DEVICE_ID;
	__u32 value;

	if (address & 0x1ff & ~VIRTIO_DEVICE_ID)
		return;
	value = read_at(data, 4);
	if (value == VIRTIO_MAGIC)
		thread->virtio_window = (address >> 9) + 1;
	else if (value && thread->virtio_window == (__u32)((base >> 9) + 1) &&
		 address & VIRTIO_DEVICE_ID)
		count_on_kvm_page(thread, KVM_KEY(KVM_VIRTIO, base | (__u8)value));
}

SEC("raw_tp/kvm_mmio")
int BPF_PROG(on_kvm_mmio, int type, int size, __u64 address, __u64 data)
{
	struct thread_state *thread = vcpu_state();

	if (!thread || type == MMIO_READ_UNSATISFIED)
		return 0;
	if (type == MMIO_READ && size == 4)
		notice_virtio(thread, address, data);
	return count_chosen(thread, KVM_MMIO, address);
}

/* Linux 5.15 warns when an untyped program uses a map that allocates, so the exit hook counts. */
SEC("raw_tp/kvm_userspace_exit")
int BPF_PROG(on_kvm_return, __u32 reason, int error)
{
	struct thread_state *thread = vcpu_state();

	if (thread)
		thread->kvm_exit = 1 + (error >= 0	  ? reason
					: error == -EINTR ? KVM_EXIT_INTR
							  : KVM_EXIT_FAILED);
	return 0;
}
