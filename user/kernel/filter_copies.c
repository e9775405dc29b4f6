#include "kernel/filter_copies.h"

#include <search.h>

/* Past these, stacks are unknown. Only a copy that failed half way stays unfinished. */
#define COPY_LIMIT (1 << 20)
#define UNFINISHED_LIMIT 1024

struct finished_copy {
	uint64_t copy;
	stack_id stack;
};

static int compare_copies(const void *left, const void *right)
{
	return compare_values(*(const uint64_t *)left, *(const uint64_t *)right);
}

stack_id filter_copies_find(const struct filter_copies *copies, uint64_t copy)
{
	struct finished_copy **found = tfind(&copy, &copies->stacks_by_copy, compare_copies);

	if (found)
		return (*found)->stack;
	return copy == COPY_NO_FILTER ? STACK_EMPTY : STACK_UNKNOWN;
}

static stack_id push(struct filter_copies *copies, stack_id below,
		     const struct filter_record *record)
{
	return filter_set_push(&copies->set, below, (const void *)(record + 1), record->length);
}

static void finish(struct filter_copies *copies, const struct filter_record *oldest)
{
	stack_id stack = push(copies, filter_copies_find(copies, oldest->base), oldest);
	struct finished_copy *finished;
	size_t kept = 0;

	for (size_t i = copies->unfinished.count; i-- > 0;)
		if (copies->unfinished.items[i]->copy == oldest->copy) {
			stack = push(copies, stack, copies->unfinished.items[i]);
			free_pointee(&copies->unfinished.items[i]);
		}
	vec_each(record, &copies->unfinished)
		if (*record)
			copies->unfinished.items[kept++] = *record;
	copies->unfinished.count = kept;
	if (copies->copies == COPY_LIMIT || filter_copies_find(copies, oldest->copy) >= 0 ||
	    stack < 0)
		return;
	finished = xnew(struct finished_copy);
	*finished = (struct finished_copy){ oldest->copy, stack };
	checked_allocation(tsearch(finished, &copies->stacks_by_copy, compare_copies));
	copies->copies++;
}

void filter_copies_add(struct filter_copies *copies, const struct filter_record *record)
{
	size_t size = sizeof(*record) + record->length * sizeof(struct sock_filter);

	/* A stack that lacks one of its filters would pass for a looser one. */
	if (copies->unfinished.count == UNFINISHED_LIMIT)
		return;
	if (record->is_oldest)
		finish(copies, record);
	else
		*vec_push(&copies->unfinished) = memcpy(xcalloc(1, size), record, size);
}

void filter_copies_free(struct filter_copies *copies)
{
	vec_each(record, &copies->unfinished)
		free(*record);
	vec_free(&copies->unfinished);
	tdestroy(copies->stacks_by_copy, free);
	filter_set_free(&copies->set);
}
