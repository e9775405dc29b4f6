#include "host/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/file.h"

#define MEMBERS_LIMIT (64 << 20)

static long file_system_of(const char *path)
{
	struct statfs status;

	return statfs(path, &status) == 0 ? (long)status.f_type : 0;
}

const char *cgroup2_mount(void)
{
	static const char *const mounts[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };

	array_each(mount, mounts)
		if (file_system_of(*mount) == CGROUP2_SUPER_MAGIC)
			return *mount;
	return NULL;
}

/* The kernel lists a task that our PID namespace cannot name as 0. */
static int check_members_visible(int directory, const char *path)
{
	autoclose int fd = openat(directory, "cgroup.threads", O_RDONLY | O_CLOEXEC);
	autobuffer struct buffer members = { 0 };

	if (fd < 0)
		return fail_input_errno("%s", path);
	buffer_append(&members, "\n", 1);
	TRY(fd_read_all(fd, MEMBERS_LIMIT, &members));
	if (strstr(members.data, "\n0\n"))
		return fail_host(
			EXDEV,
			"%s holds processes outside sandgauge's PID namespace; run it in the host's",
			path);
	return 0;
}

int cgroup_open(const char *path, int *fd, uint64_t *id)
{
	autofree char *within = cgroup2_mount() ? xasprintf("%s/%s", cgroup2_mount(), path) : NULL;
	long type = file_system_of(path);
	autoclose int directory = -1;
	struct stat status;

	if (type != CGROUP2_SUPER_MAGIC && !within)
		return fail_host(
			ENOTSUP,
			"--cgroup needs cgroup v2, which this host does not mount; use -p");
	if (type == CGROUP_SUPER_MAGIC)
		return fail_input(
			EINVAL,
			"%s is a cgroup v1 directory, and only v2 can be traced; use -p with the container's init",
			path);
	if (type != CGROUP2_SUPER_MAGIC &&
	    !(*path && file_system_of(within) == CGROUP2_SUPER_MAGIC))
		return fail_input(ENOENT, "%s is not a cgroup v2 directory", path);
	directory = open(type == CGROUP2_SUPER_MAGIC ? path : within,
			 O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 || fstat(directory, &status) < 0)
		return fail_input_errno("%s", path);
	TRY(check_members_visible(directory, path));
	*id = status.st_ino;
	*fd = take_fd(directory);
	return 0;
}

bool cgroup_exists(int fd)
{
	return faccessat(fd, "cgroup.procs", F_OK, 0) == 0;
}
