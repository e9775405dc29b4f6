/* What a profile denied, from a trace of a program that ran under it. */
#pragma once

#include "seccomp/policy.h"

/* Sets of calls, with their arguments where the profile has conditions for them. */
struct denials {
	string_list earlier;  /* denied in the traces that the profile was made from */
	string_list intended; /* among those, or answered ENOSYS by a rule */
	string_list unintended, logged;
	bool any_filtered; /* some thread had a filter at all */
};

void denials_find(const struct trace *trace, const struct policy *policy,
		  const struct counts *earlier, struct denials *denials);
void denials_free(struct denials *denials);
