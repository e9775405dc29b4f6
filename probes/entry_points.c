/*
 * kernel BUDGET COOKIE[,SPARED]
 *
 * Each probe opens an interface or asks it one read-only question. SPARED is a mask of the entry
 * points whose opening could make the host load a module. For those a probe asks only whether the
 * filter and the capabilities would let it through.
 */
#include <errno.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <linux/sched.h>
#include <linux/xfrm.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/applet.h"
#include "probes/primitives.h"
#include "probes/record.h"
#include "probes/sources.h"

/* The kernel refuses an unknown flag after seccomp has run, and before it looks for the family. */
#define NO_SUCH_FLAG 0x100

enum namespace_call {
	BY_UNSHARE,
	BY_CLONE,
	BY_CLONE3,
	NAMESPACE_CALL_COUNT,
};

struct attempt {
	enum entry_id id;
	enum entry_route route;
	uint64_t mark;
	bool spared;
	enum namespace_call *next_call; /* shared with the parent, as a filter may kill for one */
};

static const struct entry {
	int family, type, protocol; /* of its socket, if it has one */
	uint16_t question;	    /* for netlink */
	uint16_t question_size;
	int namespaces; /* in which a new user namespace gives it its capability */
	enum primitive_id primitive;
} entries[ENTRY_COUNT] = {
	[ENTRY_NF_TABLES] = { AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER,
			      NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETGEN, sizeof(struct nfgenmsg),
			      CLONE_NEWNET },
	[ENTRY_NET_SCHED] = { AF_NETLINK, SOCK_RAW, NETLINK_ROUTE, RTM_GETQDISC,
			      sizeof(struct tcmsg), CLONE_NEWNET },
	[ENTRY_XFRM] = { AF_NETLINK, SOCK_RAW, NETLINK_XFRM, XFRM_MSG_GETSADINFO, sizeof(uint32_t),
			 CLONE_NEWNET },
	/* With no protocol it receives nothing. */
	[ENTRY_PACKET] = { AF_PACKET, SOCK_RAW, .namespaces = CLONE_NEWNET },
	[ENTRY_KTLS] = { AF_INET, SOCK_STREAM },
	[ENTRY_AF_ALG] = { AF_ALG, SOCK_SEQPACKET },
	[ENTRY_VSOCK] = { AF_VSOCK, SOCK_STREAM },
	[ENTRY_IO_URING] = { .primitive = PRIMITIVE_IO_URING },
	[ENTRY_BPF] = { .primitive = PRIMITIVE_BPF },
	[ENTRY_PERF] = { .primitive = PRIMITIVE_PERF },
	[ENTRY_MOUNT] = { .namespaces = CLONE_NEWNS },
};

/* A step on a socket. If it fails otherwise than EBADF for no socket, a filter refuses the step. */
static long step(long number, long fd, const void *data, long size)
{
	long result = checked(syscall(number, fd, data, size, 0, 0, 0));

	if (result < 0 && checked(syscall(number, -1, data, size, 0, 0, 0)) != -EBADF)
		probe_give_up(-result);
	return result;
}

/* Naming a netlink peer takes CAP_NET_ADMIN. The peer here is the socket itself. */
static long check_net_admin(void)
{
	struct sockaddr_nl own = { .nl_family = AF_NETLINK };
	socklen_t size = sizeof(own);
	long result = checked(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)), fd = result;

	if (result >= 0)
		result = step(SYS_bind, fd, &own, size);
	if (result >= 0)
		result = step(SYS_getsockname, fd, &own, (long)&size);
	return result < 0 ? result : step(SYS_connect, fd, &own, size);
}

/* With no address it goes to the kernel. */
static long ask_netlink(int fd, const struct entry *entry)
{
	struct {
		struct nlmsghdr header;
		int error;
		char rest[1024];
	} message = { { NLMSG_LENGTH(entry->question_size), entry->question,
			NLM_F_REQUEST | NLM_F_ACK } };
	long result = step(SYS_write, fd, &message, message.header.nlmsg_len);

	if (result >= 0)
		result = step(SYS_read, fd, &message, sizeof(message));
	if (result < 0)
		return result;
	/* Traffic control is asked about device 0, and answers that there is none. */
	if (message.header.nlmsg_type != NLMSG_ERROR || message.error == -ENODEV)
		return 0;
	/* nfnetlink says EINVAL of a subsystem that the kernel lacks. */
	return message.error == -EINVAL ? -EOPNOTSUPP : message.error;
}

/* A socket that is not connected gets as far as TLS's own refusal of it. */
static long try_ktls(const struct attempt *attempt)
{
	long fd = checked(socket(AF_INET, SOCK_STREAM, 0)), result;

	if (fd < 0)
		fd = checked(socket(AF_INET6, SOCK_STREAM, 0));
	if (fd < 0)
		return fd;
	result = marked_call(attempt->mark, SYS_setsockopt, fd, IPPROTO_TCP, TCP_ULP, (long)"tls",
			     attempt->spared ? 0 : sizeof("tls"));
	/* Only the host's CAP_NET_ADMIN may load it, and SO_DEBUG takes the same. */
	if (attempt->spared && result == -EINVAL)
		return checked(setsockopt(fd, SOL_SOCKET, SO_DEBUG, &(int){ 1 }, sizeof(int)));
	return result == -ENOTCONN ? 0 : result;
}

static long try_socket(const struct attempt *attempt, const struct entry *entry)
{
	long fd = marked_call(attempt->mark, SYS_socket, entry->family,
			      entry->type | (attempt->spared ? NO_SUCH_FLAG : 0), entry->protocol,
			      0, 0);

	if (fd < 0 && !(attempt->spared && fd == -EINVAL))
		return fd;
	/* Anyone may ask traffic control a question, so there its answer does not show the right.
	 */
	if (entry->family == AF_NETLINK && (attempt->spared || entry->protocol == NETLINK_ROUTE)) {
		long allowed = check_net_admin();

		if (allowed < 0 || attempt->spared)
			return allowed;
	}
	if (entry->family == AF_PACKET && attempt->spared)
		return checked(socket(AF_INET, SOCK_RAW, IPPROTO_RAW));
	return entry->family == AF_NETLINK ? ask_netlink(fd, entry) : 0;
}

/* A profile may refuse mount() and forget the newer way in, which mounts nothing yet. */
static long try_mount(uint64_t mark)
{
	long result = try_primitive(PRIMITIVE_MOUNT, mark);

	if (result != -EPERM && result != -EACCES && result != -ENOSYS)
		return result;
	return marked_call(mark, SYS_fsopen, (long)"tmpfs", 0, 0, 0, 0) >= 0 ? 0 : result;
}

static long try_once(const struct attempt *attempt)
{
	const struct entry *entry = &entries[attempt->id];

	if (attempt->id == ENTRY_KTLS)
		return try_ktls(attempt);
	if (attempt->id == ENTRY_MOUNT)
		return try_mount(attempt->mark);
	return entry->family ? try_socket(attempt, entry)
			     : try_primitive(entry->primitive, attempt->mark);
}

static long ask_for_namespaces(enum namespace_call call, int flags)
{
	struct clone_args arguments = { flags, .exit_signal = SIGCHLD };

	if (call == BY_CLONE3)
		return marked_call(0, SYS_clone3, (long)&arguments, CLONE_ARGS_SIZE_VER0, 0, 0, 0);
	return call == BY_CLONE ? marked_call(0, SYS_clone, flags | SIGCHLD, 0, 0, 0, 0)
				: marked_call(0, SYS_unshare, flags, 0, 0, 0, 0);
}

/* A filter may close one of the calls and forget another. After a clone, the child goes on. */
static long enter_namespaces(int flags, enum namespace_call *call)
{
	long result = -EPERM;
	int status;

	for (; *call < NAMESPACE_CALL_COUNT; ++*call) {
		result = ask_for_namespaces(*call, flags);
		if (result >= 0 || result == -ENOMEM || result == -EAGAIN)
			break;
	}
	/* A kill from here on is for the entry point, and no reason to try another call. */
	if (result == 0)
		*call = NAMESPACE_CALL_COUNT;
	if (result <= 0)
		return result;
	if (waitpid(result, &status, 0) == result && WIFSIGNALED(status))
		raise(WTERMSIG(status));
	_exit(0);
}

static long try_entry(const void *argument)
{
	const struct attempt *attempt = argument;
	long first;

	if (attempt->route == ROUTE_USERNS) {
		long entered = enter_namespaces(CLONE_NEWUSER | entries[attempt->id].namespaces,
						attempt->next_call);

		if (entered == -ENOMEM || entered == -EAGAIN)
			probe_give_up(-entered);
		if (entered < 0)
			return ENTRY_NO_NAMESPACE;
	}
	first = try_once(attempt);
	for (int made = 1; made < MARKED_REPEATS; made++)
		try_once(attempt);
	return first < 0 ? first : 0;
}

static void record_entry(const struct attempt *attempt)
{
	static const char *const names[] = { ENTRY_NAMES }, *const routes[] = { ROUTE_NAMES };
	struct probe_result result;

	*attempt->next_call = attempt->route == ROUTE_USERNS ? BY_UNSHARE : NAMESPACE_CALL_COUNT;
	do
		result = probe_in_child(try_entry, attempt);
	while (result.outcome == PROBE_KILLED && ++*attempt->next_call < NAMESPACE_CALL_COUNT);
	record_print(routes[attempt->route], names[attempt->id], result.outcome, result.number,
		     result.data);
}

static int run(char **arguments)
{
	enum namespace_call *next_call = shared_memory(sizeof(*next_call));
	char *rest;
	uint64_t cookie = strtoull(arguments[1], &rest, 16);
	uint64_t spared = *rest ? strtoull(rest + 1, NULL, 16) : 0;

	if (!records_begin(arguments[0]) || !next_call)
		return 1;
	record_sources("release");
	record_sources("boot-id");
	record_control(cookie);
	for (enum entry_route route = 0; route < ROUTE_COUNT; route++)
		for (enum entry_id id = 0; id < ENTRY_COUNT; id++)
			record_entry(&(struct attempt){ id, route,
							cookie << 8 | ENTRY_MARKER(id, route),
							spared >> id & 1, next_call });
	return records_end();
}

static const struct applet kernel_applet = { "kernel", 2, run };
REGISTRY_ADD(applets, kernel_applet);
