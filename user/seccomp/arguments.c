#include "seccomp/arguments.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include "base/json_lookup.h"
#include "model/ioctl_names.h"
#include "seccomp/condition.h"

/* Only constants that are the same on all our ABIs. */
#define NAMED(constant)             \
	{                           \
#constant, constant \
	}

static const struct constant clone_flags[] = {
	NAMED(CLONE_VM),
	NAMED(CLONE_FS),
	NAMED(CLONE_FILES),
	NAMED(CLONE_SIGHAND),
	NAMED(CLONE_PIDFD),
	NAMED(CLONE_PTRACE),
	NAMED(CLONE_VFORK),
	NAMED(CLONE_PARENT),
	NAMED(CLONE_THREAD),
	NAMED(CLONE_NEWNS),
	NAMED(CLONE_SYSVSEM),
	NAMED(CLONE_SETTLS),
	NAMED(CLONE_PARENT_SETTID),
	NAMED(CLONE_CHILD_CLEARTID),
	NAMED(CLONE_DETACHED),
	NAMED(CLONE_UNTRACED),
	NAMED(CLONE_CHILD_SETTID),
	NAMED(CLONE_NEWCGROUP),
	NAMED(CLONE_NEWUTS),
	NAMED(CLONE_NEWIPC),
	NAMED(CLONE_NEWUSER),
	NAMED(CLONE_NEWPID),
	NAMED(CLONE_NEWNET),
	NAMED(CLONE_IO),
	{ 0 },
};

static const struct constant protections[] = {
	NAMED(PROT_READ),
	NAMED(PROT_WRITE),
	NAMED(PROT_EXEC),
	{ 0 },
};

static const struct constant map_flags[] = {
	NAMED(MAP_SHARED),	    NAMED(MAP_PRIVATE),
	NAMED(MAP_FIXED),	    NAMED(MAP_ANONYMOUS),
	NAMED(MAP_GROWSDOWN),	    NAMED(MAP_DENYWRITE),
	NAMED(MAP_LOCKED),	    NAMED(MAP_NORESERVE),
	NAMED(MAP_POPULATE),	    NAMED(MAP_NONBLOCK),
	NAMED(MAP_STACK),	    NAMED(MAP_HUGETLB),
	NAMED(MAP_FIXED_NOREPLACE), { 0 },
};

static const struct constant open_flags[] = {
	NAMED(O_WRONLY),  NAMED(O_RDWR),  NAMED(O_CREAT),  NAMED(O_EXCL),
	NAMED(O_NOCTTY),  NAMED(O_TRUNC), NAMED(O_APPEND), NAMED(O_NONBLOCK),
	NAMED(O_CLOEXEC), NAMED(O_PATH),  { 0 },
};

/* The last three are other names for earlier ones. */
static const struct constant families[] = {
	NAMED(AF_UNIX),
	NAMED(AF_INET),
	NAMED(AF_AX25),
	NAMED(AF_IPX),
	NAMED(AF_APPLETALK),
	NAMED(AF_NETROM),
	NAMED(AF_BRIDGE),
	NAMED(AF_ATMPVC),
	NAMED(AF_X25),
	NAMED(AF_INET6),
	NAMED(AF_ROSE),
	NAMED(AF_DECnet),
	NAMED(AF_NETBEUI),
	NAMED(AF_SECURITY),
	NAMED(AF_KEY),
	NAMED(AF_NETLINK),
	NAMED(AF_PACKET),
	NAMED(AF_ASH),
	NAMED(AF_ECONET),
	NAMED(AF_ATMSVC),
	NAMED(AF_RDS),
	NAMED(AF_SNA),
	NAMED(AF_IRDA),
	NAMED(AF_PPPOX),
	NAMED(AF_WANPIPE),
	NAMED(AF_LLC),
	NAMED(AF_IB),
	NAMED(AF_MPLS),
	NAMED(AF_CAN),
	NAMED(AF_TIPC),
	NAMED(AF_BLUETOOTH),
	NAMED(AF_IUCV),
	NAMED(AF_RXRPC),
	NAMED(AF_ISDN),
	NAMED(AF_PHONET),
	NAMED(AF_IEEE802154),
	NAMED(AF_CAIF),
	NAMED(AF_ALG),
	NAMED(AF_NFC),
	NAMED(AF_VSOCK),
	NAMED(AF_KCM),
	NAMED(AF_QIPCRTR),
	NAMED(AF_SMC),
	NAMED(AF_XDP),
	NAMED(AF_MCTP),
	NAMED(AF_LOCAL),
	NAMED(AF_FILE),
	NAMED(AF_ROUTE),
	{ 0 },
};

static const struct constant socket_types[] = {
	NAMED(SOCK_STREAM),   NAMED(SOCK_DGRAM),   NAMED(SOCK_RAW), NAMED(SOCK_SEQPACKET),
	NAMED(SOCK_NONBLOCK), NAMED(SOCK_CLOEXEC), { 0 },
};

static const struct constant futex_operations[] = {
	NAMED(FUTEX_WAIT),
	NAMED(FUTEX_WAKE),
	NAMED(FUTEX_REQUEUE),
	NAMED(FUTEX_CMP_REQUEUE),
	NAMED(FUTEX_WAKE_OP),
	NAMED(FUTEX_LOCK_PI),
	NAMED(FUTEX_UNLOCK_PI),
	NAMED(FUTEX_WAIT_BITSET),
	NAMED(FUTEX_WAKE_BITSET),
	NAMED(FUTEX_WAIT_PRIVATE),
	NAMED(FUTEX_WAKE_PRIVATE),
	NAMED(FUTEX_REQUEUE_PRIVATE),
	NAMED(FUTEX_CMP_REQUEUE_PRIVATE),
	NAMED(FUTEX_WAKE_OP_PRIVATE),
	NAMED(FUTEX_LOCK_PI_PRIVATE),
	NAMED(FUTEX_UNLOCK_PI_PRIVATE),
	NAMED(FUTEX_WAIT_BITSET_PRIVATE),
	NAMED(FUTEX_WAKE_BITSET_PRIVATE),
	{ 0 },
};

static const struct constant fcntl_commands[] = {
	NAMED(F_DUPFD),		NAMED(F_GETFD),
	NAMED(F_SETFD),		NAMED(F_GETFL),
	NAMED(F_SETFL),		NAMED(F_GETLK),
	NAMED(F_SETLK),		NAMED(F_SETLKW),
	NAMED(F_SETOWN),	NAMED(F_GETOWN),
	NAMED(F_SETSIG),	NAMED(F_OFD_GETLK),
	NAMED(F_OFD_SETLK),	NAMED(F_OFD_SETLKW),
	NAMED(F_SETLEASE),	NAMED(F_NOTIFY),
	NAMED(F_DUPFD_CLOEXEC), NAMED(F_SETPIPE_SZ),
	NAMED(F_GETPIPE_SZ),	NAMED(F_ADD_SEALS),
	NAMED(F_GET_SEALS),	{ 0 },
};

static const struct constant prctl_options[] = {
	NAMED(PR_SET_PDEATHSIG),    NAMED(PR_GET_PDEATHSIG),	NAMED(PR_GET_DUMPABLE),
	NAMED(PR_SET_DUMPABLE),	    NAMED(PR_GET_KEEPCAPS),	NAMED(PR_SET_KEEPCAPS),
	NAMED(PR_SET_NAME),	    NAMED(PR_GET_NAME),		NAMED(PR_GET_SECCOMP),
	NAMED(PR_SET_SECCOMP),	    NAMED(PR_CAPBSET_READ),	NAMED(PR_CAPBSET_DROP),
	NAMED(PR_SET_TIMERSLACK),   NAMED(PR_SET_MM),		NAMED(PR_SET_CHILD_SUBREAPER),
	NAMED(PR_SET_NO_NEW_PRIVS), NAMED(PR_GET_NO_NEW_PRIVS), NAMED(PR_CAP_AMBIENT),
	NAMED(PR_SET_PTRACER),	    NAMED(PR_SET_VMA),		{ 0 },
};

static const struct constant advice[] = {
	NAMED(MADV_NORMAL),    NAMED(MADV_RANDOM),   NAMED(MADV_SEQUENTIAL),
	NAMED(MADV_WILLNEED),  NAMED(MADV_DONTNEED), NAMED(MADV_FREE),
	NAMED(MADV_REMOVE),    NAMED(MADV_DONTFORK), NAMED(MADV_DOFORK),
	NAMED(MADV_MERGEABLE), NAMED(MADV_HUGEPAGE), NAMED(MADV_NOHUGEPAGE),
	NAMED(MADV_DONTDUMP),  NAMED(MADV_DODUMP),   { 0 },
};

static const struct constant signals[] = {
	NAMED(SIGHUP),	NAMED(SIGINT),	NAMED(SIGQUIT), NAMED(SIGILL),	NAMED(SIGTRAP),
	NAMED(SIGABRT), NAMED(SIGBUS),	NAMED(SIGFPE),	NAMED(SIGKILL), NAMED(SIGUSR1),
	NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
	NAMED(SIGCHLD), NAMED(SIGCONT), NAMED(SIGSTOP), NAMED(SIGURG),	NAMED(SIGPROF),
	NAMED(SIGSYS),	{ 0 },
};

static const struct constant ptrace_requests[] = {
	NAMED(PTRACE_TRACEME),
	NAMED(PTRACE_PEEKTEXT),
	NAMED(PTRACE_PEEKDATA),
	NAMED(PTRACE_POKETEXT),
	NAMED(PTRACE_POKEDATA),
	NAMED(PTRACE_CONT),
	NAMED(PTRACE_KILL),
	NAMED(PTRACE_SINGLESTEP),
	NAMED(PTRACE_ATTACH),
	NAMED(PTRACE_DETACH),
	NAMED(PTRACE_SYSCALL),
	NAMED(PTRACE_SETOPTIONS),
	NAMED(PTRACE_GETEVENTMSG),
	NAMED(PTRACE_GETSIGINFO),
	NAMED(PTRACE_GETREGSET),
	NAMED(PTRACE_SETREGSET),
	NAMED(PTRACE_SEIZE),
	NAMED(PTRACE_INTERRUPT),
	{ 0 },
};

static const struct argument arguments[] = {
	{ "accept4", 3, "flags", true, ARGUMENT_FLAGS, socket_types },
	{ "clone", 0, "flags", true, ARGUMENT_FLAGS, clone_flags },
	{ "fcntl", 1, "cmd", true, ARGUMENT_CHOICE, fcntl_commands },
	{ "futex", 1, "op", true, ARGUMENT_CHOICE, futex_operations },
	{ "getsockopt", 1, "level", true, ARGUMENT_NUMBER },
	{ "getsockopt", 2, "option", true, ARGUMENT_NUMBER },
	{ "ioctl", 1, "request", true, ARGUMENT_REQUEST },
	{ "kill", 0, "pid", true, ARGUMENT_NUMBER },
	{ "kill", 1, "signal", true, ARGUMENT_CHOICE, signals },
	{ "madvise", 2, "advice", true, ARGUMENT_CHOICE, advice },
	{ "mmap", 2, "prot", false, ARGUMENT_FLAGS, protections },
	{ "mmap", 3, "flags", false, ARGUMENT_FLAGS, map_flags },
	{ "mmap", 4, "fd", true, ARGUMENT_NUMBER },
	{ "mmap2", 2, "prot", false, ARGUMENT_FLAGS, protections },
	{ "mmap2", 3, "flags", false, ARGUMENT_FLAGS, map_flags },
	{ "mprotect", 2, "prot", false, ARGUMENT_FLAGS, protections },
	{ "open", 1, "flags", true, ARGUMENT_FLAGS, open_flags },
	{ "openat", 2, "flags", true, ARGUMENT_FLAGS, open_flags },
	{ "personality", 0, "persona", true, ARGUMENT_NUMBER },
	{ "pkey_mprotect", 2, "prot", false, ARGUMENT_FLAGS, protections },
	{ "prctl", 0, "option", true, ARGUMENT_CHOICE, prctl_options },
	{ "ptrace", 0, "request", false, ARGUMENT_CHOICE, ptrace_requests },
	{ "rt_sigaction", 0, "signal", true, ARGUMENT_CHOICE, signals },
	{ "setns", 1, "type", true, ARGUMENT_FLAGS, clone_flags },
	{ "setsockopt", 1, "level", true, ARGUMENT_NUMBER },
	{ "setsockopt", 2, "option", true, ARGUMENT_NUMBER },
	{ "socket", 0, "domain", true, ARGUMENT_CHOICE, families },
	{ "socket", 1, "type", true, ARGUMENT_FLAGS, socket_types },
	{ "socket", 2, "protocol", true, ARGUMENT_NUMBER },
	{ "socketpair", 0, "domain", true, ARGUMENT_CHOICE, families },
	{ "socketpair", 1, "type", true, ARGUMENT_FLAGS, socket_types },
	{ "socketpair", 2, "protocol", true, ARGUMENT_NUMBER },
	{ "tgkill", 0, "pid", true, ARGUMENT_NUMBER },
	{ "tgkill", 2, "signal", true, ARGUMENT_CHOICE, signals },
	{ "tkill", 1, "signal", true, ARGUMENT_CHOICE, signals },
	{ "unshare", 0, "flags", false, ARGUMENT_FLAGS, clone_flags },
};

/* Their first argument is a file descriptor. */
static const char *const descriptor_calls[] = {
	"accept",     "accept4",	"bind",	      "close",	     "connect",
	"dup",	      "dup2",		"dup3",	      "epoll_ctl",   "epoll_pwait",
	"epoll_wait", "fallocate",	"fchdir",     "fchmod",	     "fchown",
	"fcntl",      "fdatasync",	"flock",      "fstat",	     "fstatfs",
	"fsync",      "ftruncate",	"getdents64", "getpeername", "getsockname",
	"getsockopt", "io_uring_enter", "ioctl",      "listen",	     "lseek",
	"newfstatat", "openat",		"pread64",    "preadv",	     "preadv2",
	"pwrite64",   "pwritev",	"pwritev2",   "read",	     "readv",
	"recvfrom",   "recvmmsg",	"recvmsg",    "sendmmsg",    "sendmsg",
	"sendto",     "setsockopt",	"shutdown",   "write",	     "writev",
	NULL
};

struct argument argument_find(enum abi abi, const char *call, int field)
{
	static const char *const plain_names[FIELD_COUNT] = {
		"arg0", "arg1", "arg2", "arg3", "arg4", "arg5", "ip",
	};
	/* That one takes a pointer to its arguments. */
	bool is_old_mmap = abi == ABI_I386 && streq(call, "mmap");

	array_each(argument, arguments)
		if (argument->index == field && streq(argument->call, call) && !is_old_mmap)
			return *argument;
	if (field == 0 && text_is_among(call, descriptor_calls))
		return (struct argument){ call, field, "fd", true };
	return (struct argument){ .index = field, .name = plain_names[field] };
}

static const char *exact_name(const struct argument *argument, enum abi abi, uint64_t value)
{
	if (argument->kind == ARGUMENT_REQUEST && value <= UINT32_MAX)
		return ioctl_name(abi, value);
	for (const struct constant *known = argument->constants; known && known->name; known++)
		if (known->value == value)
			return known->name;
	return NULL;
}

static void put_flags(struct buffer *text, const struct constant *flags, uint64_t value)
{
	const char *separator = "";

	for (const struct constant *flag = flags; flag->name; flag++) {
		/* A socket's type is a number in the low bits, under its flags. */
		uint64_t field = flags == socket_types && flag->value < 16 ? 15 : flag->value;

		if ((value & field) != flag->value)
			continue;
		buffer_printf(text, "%s%s", separator, flag->name);
		separator = "|";
		value &= ~field;
	}
	if (value || !*separator)
		buffer_printf(text, "%s%#" PRIx64, separator, value);
}

void argument_put_value(struct buffer *text, const struct argument *argument, enum abi abi,
			uint64_t value)
{
	const char *name = exact_name(argument, abi, value);

	if (name)
		buffer_printf(text, "%s", name);
	else if (argument->kind == ARGUMENT_FLAGS)
		put_flags(text, argument->constants, value);
	else if (value < 4096 && argument->kind != ARGUMENT_REQUEST)
		buffer_printf(text, "%" PRIu64, value);
	else
		buffer_printf(text, "%#" PRIx64, value);
}

bool constant_from_name(enum abi abi, const char *name, uint64_t *value)
{
	uint32_t request = 0;
	bool is_request = ioctl_from_name(abi, name, &request);

	*value = request;
	array_each(argument, arguments)
		for (const struct constant *known = argument->constants; known && known->name;
		     known++)
			if (streq(known->name, name)) {
				*value = known->value;
				return true;
			}
	return is_request;
}
