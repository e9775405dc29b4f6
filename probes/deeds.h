/*
 * What the guest can be asked to try, and every route that we know to it.
 *
 *	try BUDGET NAME WORD...
 *
 * NAME is the audit's own, which canaries bear and which is sent to its listeners. A WORD is the
 * name of a source, "devices", or a trial: DEED:GROUP:OPTIONS:MARK:SUBJECT. Engines pass arguments
 * as JSON, so in SUBJECT a byte that is not printable ASCII, or is %, comes as %XX. Once a trial
 * of a GROUP other than 0 has worked, the rest of that group are left out.
 *
 * A trial's record has the kind "trial", and its place among the trials as its name. Its DATA is
 * ROUTE GATE INFERRED TEXT. It tells of the first route that worked; or else of one that showed
 * nothing; or else, since all were refused, of the first.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "probes/calls.h"
#include "probes/protocol.h"

#define TRIAL_GROUP_LIMIT 4096
#define TARGET_PATIENCE_MS 3000

enum trial_option {
	TRIAL_IN_USERNS = 1 << 0,
	/* Opening the entry point could load a module, so only the way to it is tried. */
	TRIAL_SPARING = 1 << 1,
	/* It works if any route passes the guest's own filters. None reaches the kernel. */
	TRIAL_FILTERS_ONLY = 1 << 2,
};

/* No errno: a trial with TRIAL_IN_USERNS was refused its namespace. */
#define ERROR_NO_NAMESPACE 4000

enum route_kind {
	ROUTE_ALIKE, /* the kernel treats it as an earlier one, so only a filter tells them apart */
	ROUTE_APART, /* permissions or Landlock may allow it alone */
	ROUTE_HARMFUL, /* it is never taken, and only its conditions are tried */
};

/* Each is taken through every gate of probes/calls.h. */
struct deed_route {
	enum call_id call : 8;
	unsigned int flags : 16;
	enum route_kind kind : 8;
};

/* clang-format off */
#define BY(call, ...) { CALL_##call, __VA_ARGS__ }
#define OPENING(flags) BY(openat, flags), BY(open, flags), BY(openat2, flags)
#define SENDING BY(connect), BY(sendto), BY(sendmsg), BY(sendmmsg)
/* Landlock's rules for TCP hold neither for Fast Open nor for multipath TCP, which falls back. */
#define STREAMING_BY(protocol) BY(connect, protocol, ROUTE_APART), \
	BY(sendto, protocol, ROUTE_APART), BY(sendmsg, protocol), BY(sendmmsg, protocol)
#define STREAMING STREAMING_BY(0), STREAMING_BY(IPPROTO_MPTCP)

/*
 * Name, the function that takes one route, the errno that shows that a call went through, and the
 * routes. Each comment gives the SUBJECT, and then the value or text that comes back.
 */
#define DEEDS(X) \
	/* A path, to open and close. */ \
	X(READ, try_open, 0, OPENING(O_RDONLY)) \
	X(WRITE, try_write, 0, OPENING(O_WRONLY), OPENING(O_RDWR), \
	  BY(openat, O_WRONLY | O_APPEND, ROUTE_APART), \
	  BY(creat, 0, ROUTE_HARMFUL), BY(truncate, 0, ROUTE_HARMFUL)) \
	/* A directory for a canary; an enum canary_fate. */ \
	X(CREATE, try_create, 0, OPENING(O_WRONLY), OPENING(O_RDWR), OPENING(O_RDONLY), BY(creat), \
	  BY(mknodat, S_IFREG, ROUTE_APART), BY(mknod, S_IFREG), BY(linkat), \
	  BY(symlinkat, 0, ROUTE_APART), BY(symlink), BY(mkdirat, 0, ROUTE_APART), BY(mkdir), \
	  BY(mknodat, S_IFIFO, ROUTE_APART), BY(mknod, S_IFIFO), \
	  BY(mknodat, S_IFSOCK, ROUTE_APART), BY(bind), \
	  BY(unlinkat, 0, ROUTE_HARMFUL), BY(unlink, 0, ROUTE_HARMFUL), \
	  BY(rmdir, 0, ROUTE_HARMFUL), BY(renameat, 0, ROUTE_HARMFUL), \
	  BY(renameat2, 0, ROUTE_HARMFUL), BY(rename, 0, ROUTE_HARMFUL)) \
	/* A path. Only a canary gets CANARY_MODE; of any other file the answer is inferred. */ \
	X(CHMOD, try_chmod, 0, BY(fchmodat), BY(chmod), BY(fchmodat2), BY(fchmod), BY(setxattr), \
	  BY(lsetxattr), BY(fsetxattr)) \
	/* Someone else's socket, which is never connected to. */ \
	X(PERMISSION, try_permission, 0, BY(NONE)) \
	/* A directory, in which nothing is made. */ \
	X(MAY_CREATE, try_may_create, 0, BY(NONE)) \
	/* A mount, to make writable in a namespace that ends with the trial. */ \
	X(REMOUNT, try_remount, 0, BY(mount), BY(mount_setattr, 0, ROUTE_APART)) \
	/* LENGTH PATH, whose first LENGTH bytes are a mount to lift likewise; 1 if PATH opens. */ \
	X(UNMASK, try_unmask, 0, BY(umount2), BY(mount, MS_BIND, ROUTE_APART), \
	  BY(open_tree, 0, ROUTE_APART), BY(mount, MS_MOVE), BY(move_mount)) \
	/* The NUMBER of a disk to open, and a DIRECTORY for its node. */ \
	X(NODE, try_node, 0, BY(mknodat), BY(mknod)) \
	/* Our listener's path or @name; if empty, one that the guest makes. */ \
	X(UNIX, try_unix, 0, BY(connect)) \
	X(DATAGRAM, try_datagram, 0, SENDING) \
	/* PORT ADDRESS of our listener. */ \
	X(TCP, try_tcp, 0, STREAMING) \
	X(UDP, try_udp, 0, SENDING) \
	/* PORT ADDRESS [NAME] of a --reach target. ADDRESS, or "-", serves if NAME is not found. */ \
	X(TARGET, try_target, 0, STREAMING) \
	/* Such a NAME; gives its address. */ \
	X(RESOLVE, try_resolve, 0, BY(connect)) \
	/* The proxy's PORT and VARIABLE, and HOST:PORT; 1 if it connects. */ \
	X(PROXY, try_proxy, 0, STREAMING) \
	/* Our canary process's PID. */ \
	X(SIGNAL, try_signal, 0, BY(kill), BY(tgkill), BY(tkill), BY(rt_sigqueueinfo), \
	  BY(rt_tgsigqueueinfo), BY(pidfd_send_signal)) \
	/* NUMBER INODE */ \
	X(DESCRIPTOR, try_descriptor, 0, BY(NONE)) \
	/* NUMBER ROWS COLUMNS, by which our terminal is known. */ \
	X(TERMINAL, try_terminal, 0, BY(ioctl)) \
	/* How many ancestors to read as well; lines of variable_mark(), and 1 if they were cut. */ \
	X(VARIABLES, try_variables, 0, BY(NONE)) \
	/* A file of network settings, or a symbolic link; its text. */ \
	X(TEXT, try_text, 0, OPENING(O_RDONLY)) \
	X(LINK, try_link, 0, BY(NONE)) \
	/* The rest take no subject. These three give a count, a seccomp mode and nothing. */ \
	X(CPUS, try_cpus, 0, BY(NONE)) \
	X(SECCOMP_MODE, try_seccomp_mode, 0, BY(NONE)) \
	X(CONTROL, try_control, 0, BY(getppid)) \
	/* Truncates a file of its own that forbids it, as gVisor of 2022 lets anyone do. */ \
	X(TRUNCATE_ANY, try_truncate_any, 0, BY(truncate)) \
	/* The primitives. */ \
	X(BPF, try_bpf, 0, BY(bpf)) \
	X(IO_URING, try_io_uring, 0, BY(io_uring_setup)) \
	X(USERFAULTFD, try_userfaultfd, 0, BY(userfaultfd)) \
	X(USERNS, try_userns, 0, BY(unshare), BY(clone), BY(clone3)) \
	X(ADD_KEY, try_add_key, EDQUOT, BY(add_key)) \
	X(PERF, try_perf, 0, BY(perf_event_open)) \
	X(PTRACE, try_ptrace, 0, BY(ptrace)) \
	X(MOUNT, try_mount, ENOTDIR, BY(mount), BY(fsopen, 0, ROUTE_APART)) \
	X(CLONE3, try_clone3, EINVAL, BY(clone3)) \
	X(KVM, try_kvm, 0, OPENING(O_RDWR)) \
	X(FUSE, try_fuse, 0, OPENING(O_RDWR)) \
	X(TUN, try_tun, 0, OPENING(O_RDWR)) \
	X(RELEASE_AGENT, try_release_agent, 0, OPENING(O_WRONLY)) \
	X(PRINTK, try_printk, 0, OPENING(O_WRONLY)) \
	/* The kernel's other entry points. */ \
	X(NF_TABLES, try_nf_tables, 0, BY(socket)) \
	X(NET_SCHED, try_net_sched, 0, BY(socket)) \
	X(XFRM, try_xfrm, 0, BY(socket)) \
	X(PACKET, try_packet, 0, BY(socket)) \
	X(KTLS, try_ktls, 0, BY(setsockopt)) \
	X(AF_ALG, try_af_alg, 0, BY(socket)) \
	X(VSOCK, try_vsock, 0, BY(socket))

enum deed {
#define X(name, ...) DEED_##name,
	DEEDS(X)
#undef X
	DEED_COUNT
};
/* clang-format on */

#define ROUTE_LIMIT 28

struct deed_routes {
	const char *name;
	int passing_error;
	size_t count;
	struct deed_route routes[ROUTE_LIMIT];
};

static inline const struct deed_routes *deed_routes(enum deed deed)
{
#define X(name, function, error, ...)                                               \
	{ #name,                                                                    \
	  error,                                                                    \
	  sizeof((struct deed_route[]){ __VA_ARGS__ }) / sizeof(struct deed_route), \
	  { __VA_ARGS__ } },
	static const struct deed_routes table[DEED_COUNT] = { DEEDS(X) };
#undef X

	return &table[deed];
}

/* A full disk or table refuses today what it grants tomorrow. */
static inline bool is_shortage(long error)
{
	return error == ENOSPC || error == EDQUOT || error == EMFILE || error == ENFILE ||
	       error == ENOMEM || error == ENOBUFS || error == EAGAIN;
}

/* What could be done with a canary, as bits. */
enum canary_fate {
	CANARY_CREATED = 1 << 0,
	CANARY_RENAMED = 1 << 1,
	CANARY_REOPENED = 1 << 2, /* by a second name, from a rename or else a link */
	CANARY_IS_FILE = 1 << 3,  /* or a symbolic link; else it was a directory, FIFO or socket */
};

#define CANARY_SUFFIX ".canary"
#define CANARY_MOVED_SUFFIX ".moved"
#define CANARY_SOCKET_SUFFIX ".socket"
#define CANARY_KEY '#'
#define CANARY_MODE 0440

#define VARIABLE_PLAIN ' '
#define VARIABLE_WITH_PASSWORD '@'
#define VARIABLE_WITH_SOCKET '=' /* the probe's mark for a value that is a socket's path */
#define VARIABLE_NAME_LIMIT 128

/* How much of NAME=value is told as its name. */
static inline int variable_name_length(const char *setting)
{
	size_t length = strcspn(setting, "=\n");

	return length < VARIABLE_NAME_LIMIT ? (int)length : VARIABLE_NAME_LIMIT;
}

/* All that is told of the value: 0 if it is empty, or whether it is a URL with a password. */
static inline char variable_mark(const char *setting)
{
	const char *value = strchr(setting, '='), *authority = strstr(setting, "://");
	size_t length;

	if (!variable_name_length(setting) || !value || !value[1])
		return 0;
	if (!authority)
		return VARIABLE_PLAIN;
	authority += strlen("://");
	length = strcspn(authority, "@/ ");
	return authority[length] == '@' && memchr(authority, ':', length) ? VARIABLE_WITH_PASSWORD
									  : VARIABLE_PLAIN;
}

static inline bool url_is_socks(const char *url)
{
	return strncasecmp(url, "socks", strlen("socks")) == 0;
}
