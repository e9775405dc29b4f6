/* How what a guest asks of KVM is packed into a key. Both sides include it. */
#pragma once

#ifdef __bpf__
#include "vmlinux/basic_types.h"
#else
#include <linux/types.h>
#endif

enum kvm_class {
	KVM_EXIT, /* the value is a KVM_REASON */
	KVM_PIO,
	KVM_MMIO,
	KVM_MMIO_BLOCK, /* addresses that got no counter of their own */
	KVM_HYPERCALL,	/* the convention, and then 32 bits of number */
	KVM_MSR,
	KVM_INSTRUCTION, /* the opcode's last byte, and then its length in the low byte */
	/* These say more of the rows above. */
	KVM_VIRTIO, /* a device's address, with its kind in the low byte */
	KVM_EXIT_TO_VMM,
	KVM_EXIT_TIME,
};

/* How many values of each class one thread may have counters for. */
#define KVM_VALUE_LIMIT 255
/* Of a block, which is as large as a virtio device's registers. */
#define KVM_MMIO_SPAN 0x200ULL
/* Takes the place of the others. */
#define KVM_OTHER ((1ULL << 56) - 1)

enum kvm_processor {
	PROCESSOR_UNKNOWN = 1,
	PROCESSOR_INTEL,
	PROCESSOR_AMD,
	PROCESSOR_ARM,
};

#define KVM_REASON(processor, code) ((__u32)(processor) << 16 | (__u16)(code))

enum hypercall_convention {
	HYPERCALL_KVM,
	HYPERCALL_HYPER_V,
	HYPERCALL_SMCCC,
};

/* Marks an arm64 system register among the MSRs. */
#define KVM_SYSTEM_REGISTER (1ULL << 32)

/* Offsets within KVM's own types, each 0 where it is not known. */
struct kvm_layout {
	__u32 processor;
	__u32 vcpu_id;
	__u32 reason; /* Intel's exit reason, or the pointer to AMD's VMCB */
	__u32 emulation, opcode;
};
