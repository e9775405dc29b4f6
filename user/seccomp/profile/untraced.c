/*
 * What a program needs and its trace does not show. In these tables a word is a call, or
 * CALL=VALUE for one value of its first counted argument.
 */
#include "base/parse.h"
#include "seccomp/arguments.h"
#include "seccomp/profile/plan.h"

/* Each launcher's calls, beyond those of the next. Those of runc's Go runtime, and crun's, are too.
 */
static const char *const launcher_calls[LAUNCHER_NONE] = {
	[LAUNCHER_RUNTIME] =
		"capget capset chdir faccessat2 fchown getcwd getppid read setgid setgroups setresgid "
		"setresuid setuid pselect6 rt_sigaction select prctl=PR_CAPBSET_DROP prctl=PR_CAPBSET_READ prctl=PR_CAP_AMBIENT "
		"prctl=PR_GET_PDEATHSIG prctl=PR_SET_KEEPCAPS prctl=PR_SET_PDEATHSIG",
	[LAUNCHER_NO_NEW_PRIVS] =
		"close epoll_ctl epoll_pwait fcntl fstat fstatfs futex getdents64 geteuid getpid gettid "
		"madvise mmap nanosleep newfstatat openat openat2 readlinkat rt_sigprocmask sched_yield "
		"statx tgkill write",
	[LAUNCHER_EXEC] = "execve",
};

struct implication {
	const char *seen; /* any of these in a trace; NULL for every program */
	const char *needed;
	const char *also_seen; /* if set, any of these must be in the trace too */
};

static const struct implication unseen[] = {
	/* The kernel makes a thread call the first three, and a trace often ends before the rest.
	 */
	{ NULL, "restart_syscall rt_sigreturn sigreturn exit exit_group" },
	{ "accept accept4", "shutdown" },
	/* The vDSO answers these only on a host whose clock source and CPU let it. */
	{ NULL,
	  "clock_getres clock_getres_time64 clock_gettime clock_gettime64 getcpu gettimeofday time" },
	/* Which of them an allocator uses depends on the sizes and the addresses. */
	{ "brk mmap mmap2", "brk madvise mmap mmap2 mprotect mremap munmap" },
	/* A lock enters the kernel only when threads meet at it. */
	{ "clone clone3 futex", "futex futex_time64 sched_yield" },
	/* A program waits only if its peer, or its child, is not ready yet. */
	{ "pipe pipe2 socket socketpair", "poll ppoll" },
	{ "connect", "getsockopt" },
	{ "epoll_ctl", "epoll_pwait epoll_wait" },
	{ "wait4 waitid", "rt_sigprocmask rt_sigsuspend" },
	/* Go signals a thread that runs for long, and sets up its poller at the first timer. */
	{ "sigaltstack",
	  "epoll_create1 epoll_ctl epoll_pwait eventfd2 getpid gettid nanosleep pipe2 read "
	  "rt_sigprocmask tgkill write",
	  "sched_getaffinity" },
	/* These depend on what the streams are connected to. */
	{ "read write", "lseek" },
	{ "ioctl=TCGETS ioctl=TCGETS2 ioctl=TIOCGWINSZ",
	  "ioctl=TCGETS ioctl=TCGETS2 ioctl=TIOCGWINSZ" },
	/* What libc uses where the kernel, or the runtime's libseccomp, lacks the newer call. */
	{ "clone3", "clone=0" },
	{ "close_range", "close" },
	{ "epoll_pwait2", "epoll_pwait" },
	{ "faccessat2", "faccessat" },
	{ "fchmodat2", "fchmodat" },
	{ "openat2", "openat" },
	{ "statx", "newfstatat" },
};

#define STAT_CALLS "access faccessat faccessat2 fstat lstat newfstatat stat statx "
#define CHANGE_CALLS                                                                                 \
	"chmod creat fchmod fchmodat ftruncate link linkat mkdir mkdirat rename renameat renameat2 " \
	"rmdir symlink symlinkat truncate unlink unlinkat utimensat "
#define WAIT_CALLS "epoll_create1 epoll_ctl epoll_pwait epoll_wait poll ppoll pselect6 select "

/* Each reaches the same kernel code as its kin, or only asks about the process itself. */
static const struct implication siblings[] = {
	{ NULL,
	  "alarm clock_nanosleep getegid geteuid getgid getgroups getitimer getpgid getpgrp "
	  "getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid "
	  "gettid getuid nanosleep pause prctl=PR_GET_NAME prctl=PR_SET_NAME prlimit64 "
	  "rt_sigaction rt_sigpending rt_sigprocmask rt_sigsuspend rt_sigtimedwait "
	  "sched_getaffinity sched_yield setitimer sigaltstack sysinfo times umask uname" },
	{ "read write",
	  "close close_range copy_file_range dup dup2 dup3 fadvise64 fcntl fdatasync flock fsync "
	  "futex ioctl=FIOCLEX ioctl=FIONBIO ioctl=FIONCLEX ioctl=FIONREAD ioctl=TCGETS ioctl=TCGETS2 "
	  "ioctl=TIOCGPGRP ioctl=TIOCGWINSZ lseek pipe pipe2 poll ppoll pread64 preadv pwrite64 pwritev read readv "
	  "sendfile write writev" },
	{ STAT_CALLS "open openat", STAT_CALLS
	  "chdir fchdir fgetxattr flistxattr fstatfs getcwd getdents getdents64 getxattr "
	  "lgetxattr listxattr llistxattr open openat readlink readlinkat statfs" },
	{ CHANGE_CALLS, CHANGE_CALLS "chown fallocate fchown fchownat fsetxattr lchown" },
	{ WAIT_CALLS, WAIT_CALLS "eventfd2" },
	{ "clone clone3 fork vfork",
	  "clone=0 execve fork kill setpgid setsid tgkill vfork wait4 waitid" },
	{ "socket socketpair",
	  "connect getpeername getsockname getsockopt recvfrom recvmmsg recvmsg sendmmsg "
	  "sendmsg sendto setsockopt=1 setsockopt=6 shutdown" },
	{ "accept accept4 listen", "accept accept4 bind listen" },
	{ "ioctl=TCSETS ioctl=TCSETSF ioctl=TCSETSW",
	  "ioctl=TCSETS ioctl=TCSETSF ioctl=TCSETSW ioctl=TIOCSPGRP ioctl=TIOCSWINSZ" },
};

/* libc and language runtimes try these, and do without them on ENOSYS but not on EPERM. */
static const char probed_calls[] = "clone3 close_range copy_file_range epoll_pwait2 faccessat2 "
				   "futex_waitv membarrier openat2 pidfd_open renameat2 rseq statx";

static void add_words(struct policy *wishes, const char *words, enum reason reason)
{
	autofree char *copy = xstrdup(words);

	for (char *rest = copy, *text; (text = strsep(&rest, " "));) {
		const char *name = strsep(&text, "=");
		uint64_t value = 0;

		if (!*name)
			continue;
		/* Only a slip in the tables above comes here, and the tests use every row. */
		if (!syscall_find(name) ||
		    (text && !constant_from_name(wishes->native, text, &value) &&
		     parse_u64(text, 0, UINT32_MAX, &value) < 0))
			abort();
		wish_add(wishes, syscall_find(name), reason, &(uint32_t){ value }, text != NULL);
	}
}

static bool was_traced(const struct policy *wishes, const char *words)
{
	scoped(policy_free) struct policy sought = { wishes->native };

	add_words(&sought, words, REASON_TRACED);
	vec_each(one, &sought.rules)
		vec_each(wish, &wishes->rules)
			if (wish->origin == REASON_TRACED && wish->call == one->call &&
			    (!one->tests.count ||
			     (wish->tests.count &&
			      wish->tests.items[0].value == one->tests.items[0].value)))
				return true;
	return false;
}

static void add_implied(struct policy *wishes, const struct implication *row, enum reason reason)
{
	if ((!row->seen || was_traced(wishes, row->seen)) &&
	    (!row->also_seen || was_traced(wishes, row->also_seen)))
		add_words(wishes, row->needed, reason);
}

void wishes_add_untraced(const struct profile *profile, struct policy *wishes)
{
	size_t first_answer;

	for (enum launcher launcher = profile->launcher; launcher < LAUNCHER_NONE; launcher++)
		add_words(wishes, launcher_calls[launcher], REASON_LAUNCHER);
	array_each(row, unseen)
		add_implied(wishes, row, REASON_UNSEEN);
	array_each(row, siblings)
		if (profile->generous)
			add_implied(wishes, row, REASON_SIBLING);
	if (profile->denial == SECCOMP_RET_LOG || profile->format == PROFILE_FIRECRACKER)
		return;
	first_answer = wishes->rules.count;
	add_words(wishes, probed_calls, REASON_ANSWER);
	for (size_t i = first_answer; i < wishes->rules.count; i++)
		wishes->rules.items[i].action = SECCOMP_RET_ERRNO | ENOSYS;
}
