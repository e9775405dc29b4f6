/* systemd's @groups of calls, which differ a little between its releases. */
#pragma once

#include "base/memory.h"

struct call_group_members {
	char *name;
	string_list members; /* calls and other groups */
};

struct systemd_groups {
	VEC(struct call_group_members) groups;
	const char *source; /* for a person */
};

/* Those of this host's systemd if `ask_host` and it has one, and else those that are built in. */
void systemd_groups_load(bool ask_host, struct systemd_groups *groups);
void systemd_groups_free(struct systemd_groups *groups);
/* Adds the calls of a group, or a call itself, to a string_set. False for an unknown group. */
bool systemd_groups_expand(const struct systemd_groups *groups, const char *word,
			   string_list *calls);
