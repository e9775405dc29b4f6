/* The host's paths that a guest's Landlock rules open. They may lie at any depth of a share. */
#pragma once

#include "audit/setup/shares.h"

struct allowance {
	char *host;
	bool reads, writes;
};

struct allowances {
	VEC(struct allowance) list; /* each before those that lie in it */
	bool are_known;		    /* it has a domain, and all its rules were read */
};

void allowances_read(pid_t pid, const struct mount_table *host, const struct territory *territory,
		     struct allowances *allowances);
/* The widest one below the top of a share that lets a path be read, or written; or NULL. */
const char *allowance_over(const struct allowances *allowances, const struct share *top,
			   const char *host_path, bool to_write);
void allowances_free(struct allowances *allowances);
