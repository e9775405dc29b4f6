#include "host/privileges.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

struct capabilities {
	uint64_t effective, permitted;
};

static struct capabilities current(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = { 0 };

	syscall(SYS_capget, &header, data);
	return (struct capabilities){ (uint64_t)data[1].effective << 32 | data[0].effective,
				      (uint64_t)data[1].permitted << 32 | data[0].permitted };
}

/* Emptying the inheritable set empties the ambient one too. */
static int become(struct capabilities wanted)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = wanted.effective, .permitted = wanted.permitted },
		{ .effective = wanted.effective >> 32, .permitted = wanted.permitted >> 32 },
	};

	return syscall(SYS_capset, &header, data) < 0 ? fail_host_errno("cannot drop capabilities")
						      : 0;
}

int privileges_seal(void)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_host_errno("cannot set no_new_privs");
	/* Without CAP_SETPCAP the bounding set stays, and no_new_privs is enough. */
	for (int number = 0; prctl(PR_CAPBSET_DROP, number, 0, 0, 0) == 0; number++)
		continue;
	return 0;
}

int privileges_keep(uint64_t capabilities)
{
	struct capabilities now = current();

	return become((struct capabilities){ now.effective & capabilities,
					     now.permitted & capabilities });
}

uint64_t privileges_to_replace(const char *path)
{
	autofree char *resolved = realpath(path, NULL) ?: xstrdup(path);
	struct capabilities before = current();
	struct stat existing;
	bool exists = stat(resolved, &existing) == 0, writable;

	if (exists && !S_ISREG(existing.st_mode))
		return 0;
	become((struct capabilities){ 0, before.permitted });
	writable = faccessat(AT_FDCWD, dirname(resolved), W_OK | X_OK, AT_EACCESS) == 0;
	become(before);
	/* In a sticky directory only its owner may replace a file. */
	return (writable ? 0 : CAPABILITY(CAP_DAC_OVERRIDE)) |
	       (exists && existing.st_uid != geteuid() ? CAPABILITY(CAP_FOWNER) : 0);
}

uint64_t privileges_held(void)
{
	return current().effective;
}
