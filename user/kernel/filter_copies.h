/* Puts together the filter stacks that the kernel side sends, one filter at a time. */
#pragma once

#include "bpf/shared.h"
#include "model/filter_set.h"

struct filter_copies {
	struct filter_set set;
	void *stacks_by_copy; /* a tsearch(3) tree */
	size_t copies;
	VEC(struct filter_record *) unfinished;
};

/* The record's instructions follow it. */
void filter_copies_add(struct filter_copies *copies, const struct filter_record *record);
stack_id filter_copies_find(const struct filter_copies *copies, uint64_t copy);
void filter_copies_free(struct filter_copies *copies);
