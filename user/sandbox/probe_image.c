#include "sandbox/probe_image.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/embed.h"
#include "base/file.h"

/* Since Linux 6.3, where vm.memfd_noexec may make it necessary. */
#define MEMFD_EXECUTABLE 0x10
#define SEAL_EXECUTABLE 0x20

EMBED_FILE(probe_file, PROBE_FILE);

const void *probe_image(size_t *size)
{
	*size = EMBEDDED_SIZE(probe_file);
	return probe_file;
}

int probe_image_file(int *fd)
{
	*fd = memfd_create("sandgauge-probe", MFD_CLOEXEC | MFD_ALLOW_SEALING | MEMFD_EXECUTABLE);
	if (*fd < 0 && errno == EINVAL)
		*fd = memfd_create("sandgauge-probe", MFD_CLOEXEC);
	if (*fd < 0)
		return fail_host_errno("cannot make an executable file in memory");
	TRY(fd_write_all(*fd, probe_file, EMBEDDED_SIZE(probe_file)));
	/* LXC 6 gives its standard input the mode 0600, and goes on if it cannot. */
	fcntl(*fd, F_ADD_SEALS, SEAL_EXECUTABLE);
	return 0;
}
