/* Who a process is to this host's kernel, and what the permission bits then let it do. */
#pragma once

#include <sys/stat.h>

#include "host/procfs.h"

struct id_range {
	uint64_t first, count;
};

struct credentials {
	uid_t uid;
	VEC(gid_t) groups;
	uint64_t capabilities;	     /* those that it holds, or gets back at its next exec */
	uint64_t latent;	     /* those that only a setuid program would give it */
	VEC(struct id_range) mapped; /* the host's uids in its user namespace */
};

int credentials_read(pid_t pid, struct credentials *credentials);
void credentials_free(struct credentials *credentials);
/* `rights` are R_OK, W_OK and X_OK. Access control lists and security modules are not seen. */
bool credentials_permit(const struct credentials *credentials, const struct stat *file, int rights);
/* Whether it counts as the file's owner, as a sticky directory asks. */
bool credentials_own(const struct credentials *credentials, const struct stat *file);
