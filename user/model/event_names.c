#include "model/event_names.h"

#include "bpf/shared.h"

static const char *const io_uring_ops[] = {
	"NOP",
	"READV",
	"WRITEV",
	"FSYNC",
	"READ_FIXED",
	"WRITE_FIXED",
	"POLL_ADD",
	"POLL_REMOVE",
	"SYNC_FILE_RANGE",
	"SENDMSG",
	"RECVMSG",
	"TIMEOUT",
	"TIMEOUT_REMOVE",
	"ACCEPT",
	"ASYNC_CANCEL",
	"LINK_TIMEOUT",
	"CONNECT",
	"FALLOCATE",
	"OPENAT",
	"CLOSE",
	"FILES_UPDATE",
	"STATX",
	"READ",
	"WRITE",
	"FADVISE",
	"MADVISE",
	"SEND",
	"RECV",
	"OPENAT2",
	"EPOLL_CTL",
	"SPLICE",
	"PROVIDE_BUFFERS",
	"REMOVE_BUFFERS",
	"TEE",
	"SHUTDOWN",
	"RENAMEAT",
	"UNLINKAT",
	"MKDIRAT",
	"SYMLINKAT",
	"LINKAT",
	"MSG_RING",
	"FSETXATTR",
	"SETXATTR",
	"FGETXATTR",
	"GETXATTR",
	"SOCKET",
	"URING_CMD",
	"SEND_ZC",
	"SENDMSG_ZC",
	"READ_MULTISHOT",
	"WAITID",
	"FUTEX_WAIT",
	"FUTEX_WAKE",
	"FUTEX_WAITV",
	"FIXED_FD_INSTALL",
	"FTRUNCATE",
	"BIND",
	"LISTEN",
	"RECV_ZC",
	"EPOLL_WAIT",
	"READV_FIXED",
	"WRITEV_FIXED",
	"PIPE",
	"NOP128",
	"URING_CMD128",
};

static const char *const kvm_exits[] = {
	"UNKNOWN",
	"EXCEPTION",
	"IO",
	"HYPERCALL",
	"DEBUG",
	"HLT",
	"MMIO",
	"IRQ_WINDOW_OPEN",
	"SHUTDOWN",
	"FAIL_ENTRY",
	"INTR",
	"SET_TPR",
	"TPR_ACCESS",
	"S390_SIEIC",
	"S390_RESET",
	"DCR",
	"NMI",
	"INTERNAL_ERROR",
	"OSI",
	"PAPR_HCALL",
	"S390_UCONTROL",
	"WATCHDOG",
	"S390_TSCH",
	"EPR",
	"SYSTEM_EVENT",
	"S390_STSI",
	"IOAPIC_EOI",
	"HYPERV",
	"ARM_NISV",
	"X86_RDMSR",
	"X86_WRMSR",
	"DIRTY_RING_FULL",
	"AP_RESET_HOLD",
	"X86_BUS_LOCK",
	"XEN",
	"RISCV_SBI",
	"RISCV_CSR",
	"NOTIFY",
	"LOONGARCH_IOCSR",
	"MEMORY_FAULT",
	"TDX",
};

static struct short_text label(const char *prefix, const char *const *names, size_t count,
			       uint32_t code)
{
	struct short_text result;

	if (code < count)
		snprintf(result.text, sizeof(result.text), "%s%s", prefix, names[code]);
	else
		snprintf(result.text, sizeof(result.text), "%s%u", prefix, code);
	return result;
}

struct short_text io_uring_op_label(uint32_t opcode)
{
	return label("IORING_OP_", io_uring_ops, ARRAY_SIZE(io_uring_ops), opcode);
}

struct short_text kvm_exit_label(uint32_t reason)
{
	if (reason == KVM_EXIT_FAILED)
		return (struct short_text){ "error" };
	return label("KVM_EXIT_", kvm_exits, ARRAY_SIZE(kvm_exits), reason);
}

struct phrase row_label(const struct trace *trace, const struct syscall_row *row)
{
	bool native = row->abi == trace->native_abi;
	struct phrase label;

	snprintf(label.text, sizeof(label.text), "%s%s%s", native ? "" : abi_name(row->abi),
		 native ? "" : ":", syscall_label(row->abi, row->nr).text);
	return label;
}
