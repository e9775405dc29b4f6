/* From a set of arguments to a condition, and back. */
#pragma once

#include "model/syscall_names.h"
#include "seccomp/diagram.h"

/*
 * The call lends its arguments' names. A set that is void, for want of steps, is not written out.
 */
void condition_describe(struct diagram *d, node set, enum abi abi, const char *call,
			struct condition *condition);
/* Of a condition that is written out. The caller frees the result. */
char *condition_text(const struct condition *condition, enum abi abi, const char *call);
node condition_inputs(struct diagram *d, const struct condition *condition);

/* The least value above this one that has no bit outside the mask, or 0 if there is none. */
static inline uint64_t masked_next(uint64_t value, uint64_t mask)
{
	return ((value | ~mask) + 1) & mask;
}

/* How many values the ranges hold, or UINT64_MAX if that many or more. */
uint64_t comparison_size(const struct comparison *comparison);
