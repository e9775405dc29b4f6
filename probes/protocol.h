/*
 * What the probe and the host agree on. Its output is PROBE_GREETING, then one record a line, then
 * PROBE_FAREWELL:
 *
 *	KIND NAME OUTCOME NUMBER DATA
 *
 * DATA may be empty. A byte that is not printable ASCII, a percent sign, and a space within NAME
 * are written as %XX. No two records have the same KIND and NAME.
 */
#pragma once

#include <sys/ioctl.h>
#include <sys/mount.h>

#define PROBE_GREETING "sandgauge-probe 1"
#define PROBE_FAREWELL "end"
/* Around the output of the `fenced` applet's command. */
#define FENCE_OPEN "<sandgauge-output>\n"
#define FENCE_CLOSE "</sandgauge-output>\n"

/* With what NUMBER then holds. */
enum probe_outcome {
	PROBE_OK,      /* a value */
	PROBE_ERROR,   /* the errno of the call under test */
	PROBE_KILLED,  /* the signal that came during the call under test */
	PROBE_TIMEOUT, /* milliseconds */
	PROBE_BROKEN,  /* an errno or 0: the probe never got to the call, so it shows nothing */
	PROBE_OUTCOME_COUNT,
};

#define PROBE_OUTCOME_NAMES "ok", "error", "killed", "timeout", "broken"

/*
 * A marked call has (cookie << 8 | marker) as its sixth argument, which none of them uses. A
 * primitive's marker is its place here, and it is made MARKED_REPEATS times.
 */
enum primitive_id {
	PRIMITIVE_BPF,
	PRIMITIVE_IO_URING,
	PRIMITIVE_USERFAULTFD,
	PRIMITIVE_USERNS,
	PRIMITIVE_ADD_KEY,
	PRIMITIVE_PERF,
	PRIMITIVE_PTRACE,
	PRIMITIVE_MOUNT,
	PRIMITIVE_CLONE3,
	PRIMITIVE_KVM,
	PRIMITIVE_FUSE,
	PRIMITIVE_TUN,
	PRIMITIVE_RELEASE_AGENT,
	PRIMITIVE_PRINTK,
	PRIMITIVE_COUNT,
};

#define PRIMITIVE_NAMES                                                                        \
	"bpf", "io_uring_setup", "userfaultfd", "unprivileged_userns_clone", "keyctl_add_key", \
		"perf_event_open", "ptrace_traceme", "mount_tmpfs", "clone3", "dev_kvm",       \
		"dev_fuse", "dev_net_tun", "cgroup_v1_release_agent_w", "proc_sys_kernel_printk_w"

/* The kernel's entry points. Each is tried directly, and then from a new user namespace. */
enum entry_id {
	ENTRY_NF_TABLES,
	ENTRY_NET_SCHED,
	ENTRY_PACKET,
	ENTRY_XFRM,
	ENTRY_KTLS,
	ENTRY_AF_ALG,
	ENTRY_VSOCK,
	ENTRY_IO_URING,
	ENTRY_BPF,
	ENTRY_PERF,
	ENTRY_MOUNT,
	ENTRY_COUNT,
};

#define ENTRY_NAMES                                                                               \
	"nf_tables", "net_sched", "packet", "xfrm", "ktls", "af_alg", "vsock", "io_uring", "bpf", \
		"perf", "mount"

enum entry_route {
	ROUTE_DIRECT,
	ROUTE_USERNS,
	ROUTE_COUNT,
};

#define ROUTE_NAMES "direct", "userns"
#define ENTRY_MARKER(entry, route) (0x20 + 0x20 * (route) + (entry))
/* The value of a record of ROUTE_USERNS whose namespace was refused. */
#define ENTRY_NO_NAMESPACE 1

#define MARKER_CONTROL 0x80  /* on getppid, which shows where an ordinary call lands */
#define MARKER_WORKLOAD 0x81 /* on the wait4 of the process that drives a workload */
#define MARKED_REPEATS 3

/* A `sweep` record's NUMBER has bit N set if the device acknowledged request N. */
struct catalog_request {
	const char *name;
	unsigned long request;
};

#define CATALOG_SIZE 10
#define CATALOG_REQUESTS                                                                          \
	{ "FIONREAD", FIONREAD }, { "FIONBIO", FIONBIO }, { "FIOCLEX", FIOCLEX },                 \
		{ "FIONCLEX", FIONCLEX }, { "FIOQSIZE", FIOQSIZE }, { "TIOCGWINSZ", TIOCGWINSZ }, \
		{ "TCGETS", TCGETS }, { "BLKGETSIZE", BLKGETSIZE }, { "BLKSSZGET", BLKSSZGET },   \
		{ "_IOC_NULL", 0 },
