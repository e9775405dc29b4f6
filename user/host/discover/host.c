#include "host/discover/host.h"

#include <fcntl.h>

#include "base/memory.h"

char *host_path(const char *path)
{
	return xasprintf("%s%s", getenv("SANDGAUGE_HOST_ROOT") ?: "", path);
}

void host_glob(const char *pattern, glob_t *matches)
{
	autofree char *rooted = host_path(pattern);

	glob(rooted, matches->gl_pathv ? GLOB_APPEND : 0, NULL, matches);
}

int open_regular(const char *path, struct stat *status)
{
	autoclose int place = open(path, O_PATH | O_CLOEXEC);
	autofree char *again = xasprintf("/proc/self/fd/%d", place);
	int fd;

	if (place < 0 || fstat(place, status) < 0)
		return fail_input_errno("%s", path);
	if (!S_ISREG(status->st_mode))
		return fail_input(EINVAL, "%s: not a regular file", path);
	fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? fail_input_errno("%s", path) : fd;
}
