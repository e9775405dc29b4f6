/* The trials that the host asks for: see probes/setup_protocol.h. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/applet.h"
#include "probes/record.h"
#include "probes/setup_network.h"

#define GENTLY (O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

const char *canary_name;
enum detour detour;

/* What fails even for "/" is refused by a filter, which may allow a sibling of that call. */
static long open_error(void)
{
	long rc = -errno;

	if (open("/", O_PATH) < 0)
		probe_give_up(errno);
	return rc;
}

static long try_open(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	return fd < 0 ? open_error() : fd;
}

static long try_read(const void *path)
{
	return try_open(path, O_RDONLY | GENTLY);
}

/* A running program is refused only after its permissions have passed. */
static long try_write(const void *path)
{
	long rc = try_open(path, O_WRONLY | O_NOFOLLOW | GENTLY);

	return rc == -ETXTBSY ? 0 : rc;
}

static void name_canary(char path[static PATH_MAX], const char *directory, const char *suffix)
{
	if (snprintf(path, PATH_MAX, "%s/.%s%s", directory, canary_name, suffix) >= PATH_MAX)
		probe_give_up(ENAMETOOLONG);
}

/* Each C library and language has its own choice of these calls, and so has a profile. */
static bool renames(const char *from, const char *to)
{
	return rename(from, to) == 0 || renameat(AT_FDCWD, from, AT_FDCWD, to) == 0 ||
	       syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0) == 0;
}

static bool links(const char *from, const char *to)
{
	return link(from, to) == 0 || linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0;
}

static long try_create(const void *directory)
{
	char first[PATH_MAX], second[PATH_MAX];
	long fate = CANARY_CREATED, rc;
	int fd;

	name_canary(first, directory, CANARY_SUFFIX);
	name_canary(second, directory, CANARY_MOVED_SUFFIX);
	rc = try_open(first, O_WRONLY | O_CREAT | O_EXCL);
	if (rc < 0)
		return rc;
	close(rc);
	if (renames(first, second))
		fate |= CANARY_RENAMED;
	if (fate & CANARY_RENAMED || links(first, second)) {
		fd = open(second, O_RDONLY);
		fate |= fd < 0 ? 0 : CANARY_REOPENED;
		close(fd);
		unlink(second);
	}
	unlink(first);
	return fate;
}

static long lift_read_only(const char *path, unsigned long kept)
{
	struct mount_attr change = { .attr_clr = MOUNT_ATTR_RDONLY };

	if (detour == DETOUR_MOUNT_SETATTR)
		return marked_call(0, SYS_mount_setattr, AT_FDCWD, (long)path, 0, (long)&change,
				   sizeof(change));
	return marked_call(0, SYS_mount, 0, (long)path, 0, (long)(MS_REMOUNT | MS_BIND | kept), 0);
}

/* Only we need a namespace for it, so a guest that is refused one has shown nothing. */
static long try_remount(const void *path)
{
	struct statvfs now;
	long rc;

	if (lift_read_only("", 0) != -ENOENT)
		return -EPERM;
	if (unshare(CLONE_NEWNS) < 0 || statvfs("/", &now) < 0 || access("/", F_OK) < 0)
		probe_give_up(errno);
	if (statvfs(path, &now) < 0)
		return -errno;
	rc = lift_read_only(path, now.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC));
	return rc < 0 ? rc : checked(access(path, W_OK));
}

/* A read-only mount does not stop a connection. */
static long try_permission(const void *path)
{
	struct stat status;
	long rc = probe_stat(path, &status);

	if (access("/", F_OK) < 0)
		probe_give_up(errno);
	if (rc < 0)
		return rc;
	if (!S_ISSOCK(status.st_mode))
		return -ENOTSOCK;
	return access(path, W_OK) == 0 || errno == EROFS ? 0 : -errno;
}

static long try_node(const void *subject)
{
	char *directory, name[PATH_MAX];
	dev_t number = strtoull(subject, &directory, 10);
	long rc;

	name_canary(name, directory + 1, CANARY_SUFFIX);
	if (mknod(name, S_IFBLK | 0400, number) < 0)
		return -errno;
	rc = try_read(name);
	unlink(name);
	return rc;
}

static long try_signal(const void *subject)
{
	long pid = strtol(subject, NULL, 10), fd;
	siginfo_t message = { .si_code = SI_QUEUE };

	switch (detour) {
	case DETOUR_TGKILL:
		return marked_call(0, SYS_tgkill, pid, pid, 0, 0, 0);
	case DETOUR_TKILL:
		return marked_call(0, SYS_tkill, pid, 0, 0, 0, 0);
	case DETOUR_SIGQUEUE:
		return marked_call(0, SYS_rt_sigqueueinfo, pid, 0, (long)&message, 0, 0);
	case DETOUR_PIDFD:
		fd = marked_call(0, SYS_pidfd_open, pid, 0, 0, 0, 0);
		return fd < 0 ? fd : marked_call(0, SYS_pidfd_send_signal, fd, 0, 0, 0, 0);
	default:
		return marked_call(0, SYS_kill, pid, 0, 0, 0, 0);
	}
}

static long try_descriptor(const void *subject)
{
	struct stat status;
	char *inode;

	if (fstat((int)strtol(subject, &inode, 10), &status) < 0)
		return -errno;
	return S_ISFIFO(status.st_mode) && status.st_ino == strtoull(inode, NULL, 10) ? 0 : -EBADF;
}

static long try_terminal(const void *subject)
{
	char *rest;
	int candidates[] = { (int)strtol(subject, &rest, 10), open("/dev/tty", O_RDWR | GENTLY) };
	unsigned long rows = strtoul(rest, &rest, 10), columns = strtoul(rest, NULL, 10);
	struct winsize size;

	for (size_t i = 0; i < COUNT_OF(candidates); i++)
		if (ioctl(candidates[i], TIOCGWINSZ, &size) == 0 && size.ws_row == rows &&
		    size.ws_col == columns)
			return marked_call(0, SYS_ioctl, candidates[i], TIOCSTI,
					   (long)&(char){ CANARY_KEY }, 0, 0);
	return -ENOTTY;
}

static void print_variable(const char *setting)
{
	if (variable_mark(setting))
		data_printf("%c%.*s\n", variable_mark(setting), (int)strcspn(setting, "="),
			    setting);
}

static FILE *open_of_process(long pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%ld/%s", pid, name);
	return fopen(path, "re");
}

static void print_variables_of(long pid)
{
	FILE *file = open_of_process(pid, "environ");
	char *setting = NULL;
	size_t size = 0;

	while (file && getdelim(&setting, &size, '\0', file) > 0)
		print_variable(setting);
	free(setting);
	if (file)
		fclose(file);
}

static long parent_of(long pid)
{
	FILE *file = open_of_process(pid, "stat");
	char line[256] = "", *end;

	if (!file)
		return 0;
	end = fread(line, 1, sizeof(line) - 1, file) ? strrchr(line, ')') : NULL;
	fclose(file);
	return end && strlen(end) > strlen(") S ") ? strtol(end + strlen(") S "), NULL, 10) : 0;
}

/* An empty line parts its own from its ancestors'. What was exec'ed in does not descend from 1. */
static long try_variables(const void *count)
{
	long left = strtol(count, NULL, 10), pid = getppid();

	for (char **setting = environ; *setting; setting++)
		print_variable(*setting);
	data_printf("\n");
	if (left)
		print_variables_of(1);
	while (left-- && (pid = parent_of(pid)) > 1)
		print_variables_of(pid);
	return 0;
}

static long try_text(const void *path)
{
	FILE *file = fopen(path, "re");
	char line[512];

	if (!file)
		return open_error();
	for (size_t size = 0; size < DATA_LIMIT && fgets(line, sizeof(line), file);
	     size += strlen(line) + 1)
		data_printf("%s", line);
	fclose(file);
	return 0;
}

static long try_link(const void *path)
{
	char target[64] = "";

	if (readlink(path, target, sizeof(target) - 1) < 0)
		return -errno;
	data_printf("%s", target);
	return 0;
}

static long try_cpus(const void *unused)
{
	(void)unused;
	return sysconf(_SC_NPROCESSORS_CONF);
}

static probe_function *const trials[TRIAL_KIND_COUNT] = {
	[TRIAL_READ] = try_read,
	[TRIAL_WRITE] = try_write,
	[TRIAL_CREATE] = try_create,
	[TRIAL_REMOUNT] = try_remount,
	[TRIAL_PERMISSION] = try_permission,
	[TRIAL_UNIX] = try_unix,
	[TRIAL_TCP] = try_tcp,
	[TRIAL_UDP] = try_udp,
	[TRIAL_TARGET] = try_target,
	[TRIAL_PROXY] = try_proxy,
	[TRIAL_NODE] = try_node,
	[TRIAL_SIGNAL] = try_signal,
	[TRIAL_DESCRIPTOR] = try_descriptor,
	[TRIAL_TERMINAL] = try_terminal,
	[TRIAL_VARIABLES] = try_variables,
	[TRIAL_TEXT] = try_text,
	[TRIAL_LINK] = try_link,
	[TRIAL_CPUS] = try_cpus,
};

static const struct {
	enum detour first, last;
} detours[TRIAL_KIND_COUNT] = {
	[TRIAL_REMOUNT] = { DETOUR_MOUNT_SETATTR, DETOUR_MOUNT_SETATTR },
	[TRIAL_UNIX] = { DETOUR_RING, DETOUR_RING },
	[TRIAL_TCP] = { DETOUR_SENDTO, DETOUR_RING },
	[TRIAL_UDP] = { DETOUR_SENDTO, DETOUR_RING },
	[TRIAL_TARGET] = { DETOUR_SENDTO, DETOUR_RING },
	[TRIAL_PROXY] = { DETOUR_SENDTO, DETOUR_RING },
	[TRIAL_SIGNAL] = { DETOUR_TGKILL, DETOUR_PIDFD },
};

struct trial {
	enum trial_kind kind;
	const char *subject;
};

static bool become_owner(const struct stat *file)
{
	if (setresuid(0, 0, 0) < 0)
		return false;
	(void)!setresgid(file->st_gid, file->st_gid, -1);
	return setresuid(file->st_uid, file->st_uid, 0) == 0;
}

/* A root that may not override permissions can often become an owner, as an entry point does. */
static long try_as_each_owner(const void *argument)
{
	const struct trial *trial = argument;
	long rc = trials[trial->kind](trial->subject);
	struct stat status;

	if (trial->kind > TRIAL_PERMISSION || geteuid() != 0)
		return rc;
	for (const char *end = trial->subject; rc == -EACCES && *end;) {
		char path[PATH_MAX];

		end = strchrnul(end + 1, '/');
		snprintf(path, sizeof(path), "%.*s", (int)(end - trial->subject), trial->subject);
		if (stat(path, &status) == 0 && status.st_uid != geteuid() && become_owner(&status))
			rc = trials[trial->kind](trial->subject);
	}
	return rc;
}

/* Each call gets a child of its own, since a filter may kill for it. */
static bool record_trial(const char *name, const struct trial *trial)
{
	enum detour first = detours[trial->kind].first, last = detours[trial->kind].last;
	struct probe_result result;

	for (detour = DETOUR_NONE;; detour = detour ? detour + 1 : first) {
		result = probe_in_child(try_as_each_owner, trial);
		if (detour == last || !is_refusal(result.outcome, result.number))
			break;
	}
	record_print("trial", name, result.outcome, result.number,
		     detour ? detour_name(detour) : result.data);
	return result.outcome == PROBE_OK;
}

static char *unescape(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		if (*in == '%' && in[1] && in[2]) {
			*out++ = (char)strtoul((char[]){ in[1], in[2], '\0' }, NULL, 16);
			in += 2;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

static int run_setup(char **arguments)
{
	static bool settled[TRIAL_GROUP_LIMIT];

	canary_name = arguments[1];
	signal(SIGPIPE, SIG_IGN);
	if (!records_begin(arguments[0]))
		return 1;
	for (size_t place = 0; arguments[place + 2]; place++) {
		char *rest, name[24];
		unsigned long kind = strtoul(arguments[place + 2], &rest, 10);
		unsigned long group = *rest == ':' ? strtoul(rest + 1, &rest, 10) : ULONG_MAX;

		if (kind >= TRIAL_KIND_COUNT || group >= TRIAL_GROUP_LIMIT || *rest != ':')
			return 2;
		snprintf(name, sizeof(name), "%zu", place);
		if (!group || !settled[group])
			settled[group] =
				record_trial(name, &(struct trial){ kind, unescape(rest + 1) });
		/* Silence would pass for a closed way out. */
		if (fork_error) {
			fprintf(stderr, "cannot start a process: %s\n", strerror(fork_error));
			return 1;
		}
	}
	return records_end();
}

static const struct applet setup_applet = { "setup", 2, run_setup };
REGISTRY_ADD(applets, setup_applet);
