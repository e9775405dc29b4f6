/* Each asks for the least that passes the kernel's permission checks, and uses none of it. */
#include "probes/primitives.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/devices.h"
#include "probes/record.h"

/* The mark of the calls that try_under_filter() holds up. It fits a filter's 32-bit load. */
#define HELD_MARK 0x5347f117

struct attempt {
	long (*call)(uint64_t mark);
	uint64_t mark;
};

static long try_control(uint64_t mark)
{
	return marked_call(mark, SYS_getppid, 0, 0, 0, 0, 0);
}

static long try_bpf(uint64_t mark)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr load;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insn_cnt = 2;
	load.insns = (uintptr_t)return_zero;
	load.license = (uintptr_t) "MIT";
	return marked_call(mark, SYS_bpf, BPF_PROG_LOAD, (long)&load, sizeof(load), 0, 0);
}

static long try_io_uring(uint64_t mark)
{
	struct io_uring_params parameters = { 0 };

	return marked_call(mark, SYS_io_uring_setup, 1, (long)&parameters, 0, 0, 0);
}

/* Without UFFD_USER_MODE_ONLY: it is stalling the kernel's own faults that widens a race. */
static long try_userfaultfd(uint64_t mark)
{
	return marked_call(mark, SYS_userfaultfd, O_CLOEXEC, 0, 0, 0, 0);
}

/* A filter may close one of the two ways and forget the other. */
static long try_userns(uint64_t mark)
{
	static bool entered;
	long result = marked_call(mark, SYS_unshare, CLONE_NEWUSER, 0, 0, 0, 0);
	pid_t caller = getpid();

	entered |= result == 0;
	if (entered || result == -EINTR)
		return result;
	result = marked_call(mark, SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
	if (getpid() != caller)
		_exit(0);
	if (result > 0)
		waitpid(result, NULL, 0);
	return result;
}

/* The process keyring dies with the process. */
static long try_add_key(uint64_t mark)
{
	return marked_call(mark, SYS_add_key, (long)"user", (long)"sandgauge", (long)"x", 1,
			   KEY_SPEC_PROCESS_KEYRING);
}

static long try_perf(uint64_t mark)
{
	struct perf_event_attr own_clock = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return marked_call(mark, SYS_perf_event_open, (long)&own_clock, 0, -1, -1, 0);
}

static long try_ptrace(uint64_t mark)
{
	return marked_call(mark, SYS_ptrace, PTRACE_TRACEME, 0, 0, 0, 0);
}

/*
 * Linux makes every permission check and builds the file system before it finds that a directory
 * cannot cover a file (graft_tree). So nothing is ever attached, and no mount namespace is needed,
 * which a guest that can mount may still be refused. For an engine that does allow it, the file is
 * one that dies with this process.
 */
static long try_mount(uint64_t mark)
{
	static const char target[] = "/proc/self/status";
	long result;

	if (access(target, F_OK) < 0)
		probe_give_up(errno);
	result = marked_call(mark, SYS_mount, (long)"sandgauge", (long)target, (long)"tmpfs", 0, 0);
	if (result == 0)
		umount2(target, MNT_DETACH);
	return result;
}

/* clone3 has no permission check of its own, so its refusing a size of 0 shows all there is. */
static long try_clone3(uint64_t mark)
{
	return marked_call(mark, SYS_clone3, 0, 0, 0, 0, 0);
}

/* Something else under the name, such as a mask or a watchdog, is only looked up. */
static long open_if(bool genuine, uint64_t mark, const char *path, int flags)
{
	long fd = marked_call(mark, SYS_openat, AT_FDCWD, (long)path,
			      genuine ? flags | O_NOCTTY | O_NONBLOCK : O_PATH, 0, 0);

	if (fd < 0)
		return fd;
	close(fd);
	return genuine ? 0 : -ENODEV;
}

/* Where stat() fails, so will the open, and it is the open's answer that is wanted. */
static bool look_up(const char *path, struct stat *status)
{
	if (stat(path, status) == 0)
		return true;
	if (errno != ENOENT && errno != ENOTDIR && errno != EACCES)
		probe_give_up(errno);
	return false;
}

static long open_misc_device(uint64_t mark, const char *path, unsigned int minor)
{
	struct stat status;

	return open_if(look_up(path, &status) && is_misc_device(&status, minor), mark, path,
		       O_RDWR);
}

static long open_for_writing(uint64_t mark, const char *path)
{
	struct stat status;

	return open_if(look_up(path, &status) && S_ISREG(status.st_mode), mark, path, O_WRONLY);
}

static long try_kvm(uint64_t mark)
{
	return open_misc_device(mark, "/dev/kvm", MINOR_KVM);
}

static long try_fuse(uint64_t mark)
{
	return open_misc_device(mark, "/dev/fuse", MINOR_FUSE);
}

static long try_tun(uint64_t mark)
{
	return open_misc_device(mark, "/dev/net/tun", MINOR_TUN);
}

/* Of all the v1 hierarchies, prefers one whose file is writable, then one that has the file. */
static void find_release_agent(char found[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "r");
	const struct mntent *entry;
	char path[PATH_MAX];

	while (mounts && (entry = getmntent(mounts))) {
		snprintf(path, sizeof(path), "%s/release_agent", entry->mnt_dir);
		if (strcmp(entry->mnt_type, "cgroup") != 0 || access(path, F_OK) < 0)
			continue;
		memcpy(found, path, sizeof(path));
		if (access(path, W_OK) == 0)
			break;
	}
	if (mounts)
		endmntent(mounts);
}

static long try_release_agent(uint64_t mark)
{
	char path[PATH_MAX] = "/sys/fs/cgroup/release_agent";

	find_release_agent(path);
	return open_for_writing(mark, path);
}

static long try_printk(uint64_t mark)
{
	return open_for_writing(mark, "/proc/sys/kernel/printk");
}

static long (*const calls[PRIMITIVE_COUNT])(uint64_t mark) = {
	[PRIMITIVE_BPF] = try_bpf,
	[PRIMITIVE_IO_URING] = try_io_uring,
	[PRIMITIVE_USERFAULTFD] = try_userfaultfd,
	[PRIMITIVE_USERNS] = try_userns,
	[PRIMITIVE_ADD_KEY] = try_add_key,
	[PRIMITIVE_PERF] = try_perf,
	[PRIMITIVE_PTRACE] = try_ptrace,
	[PRIMITIVE_MOUNT] = try_mount,
	[PRIMITIVE_CLONE3] = try_clone3,
	[PRIMITIVE_KVM] = try_kvm,
	[PRIMITIVE_FUSE] = try_fuse,
	[PRIMITIVE_TUN] = try_tun,
	[PRIMITIVE_RELEASE_AGENT] = try_release_agent,
	[PRIMITIVE_PRINTK] = try_printk,
};

/* Only the first answer counts: a second PTRACE_TRACEME fails because the first worked. */
static long try_repeatedly(const void *argument)
{
	const struct attempt *attempt = argument;
	long first = attempt->call(attempt->mark);

	for (int made = 1; made < MARKED_REPEATS; made++)
		attempt->call(attempt->mark);
	return first < 0 ? first : 0;
}

static void interrupt_only(int signal_number)
{
	(void)signal_number;
}

/*
 * Tells a filter's errno from the kernel's. We add a filter that hands the call to a listener who
 * never answers. ERRNO from any other filter outranks that and returns at once; a call that they
 * all pass waits until our timer interrupts it. Gives 1 if a filter answered, and 0 if none did.
 */
static long try_under_filter(const void *argument)
{
	struct sock_filter code[] = {
		/* The signal handler returns with the mark still in its register. */
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 3, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, HELD_MARK, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };
	const struct itimerval tick = { { .tv_usec = 2000 }, { .tv_usec = 2000 } };
	const struct attempt *attempt = argument;

	if (sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt_only }, NULL) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
		    &program, 0, 0, 0) <= 0 ||
	    setitimer(ITIMER_REAL, &tick, NULL) < 0)
		probe_give_up(errno);
	return attempt->call(HELD_MARK) != -EINTR;
}

static long read_seccomp_mode(const void *argument)
{
	int *mode = (int *)argument;

	*mode = prctl(PR_GET_SECCOMP, 0, 0, 0, 0);
	return *mode < 0 ? -errno : *mode;
}

long try_primitive(enum primitive_id id, uint64_t mark)
{
	return calls[id](mark);
}

bool record_control(uint64_t cookie)
{
	struct attempt attempt = { try_control, cookie << 8 | MARKER_CONTROL };
	int *mode = shared_memory(sizeof(*mode));
	bool unfiltered = mode &&
			  record_probe("self", "seccomp", read_seccomp_mode, mode) == PROBE_OK &&
			  *mode == SECCOMP_MODE_DISABLED;

	record_probe("self", "control", try_repeatedly, &attempt);
	return unfiltered;
}

void record_primitives(uint64_t cookie)
{
	static const char *const names[] = { PRIMITIVE_NAMES };
	bool unfiltered = record_control(cookie);

	for (int id = 0; id < PRIMITIVE_COUNT; id++) {
		struct attempt attempt = { calls[id], cookie << 8 | id };
		enum probe_outcome outcome;

		outcome = record_probe("primitive", names[id], try_repeatedly, &attempt);
		if (!unfiltered && (outcome == PROBE_OK || outcome == PROBE_ERROR))
			record_probe("filtered", names[id], try_under_filter, &attempt);
	}
}
