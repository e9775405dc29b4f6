/* Stacks of seccomp filters, in which each program and each stack is kept once. */
#pragma once

#include <linux/filter.h>

#include "base/memory.h"

/* Of a whole set. A sandbox can install filters without end. */
#define FILTER_SET_INSTRUCTION_LIMIT (1 << 18)
#define FILTER_SET_STACK_LIMIT 4096

typedef VEC(struct sock_filter) filter_program;
/* The oldest first. */
typedef VEC(filter_program) filter_stack;

/* An index into filter_set.stacks, or one of these two. */
typedef int32_t stack_id;
#define STACK_EMPTY (-1)   /* no filter */
#define STACK_UNKNOWN (-2) /* filtered, or in strict mode, and not recorded */
typedef VEC(stack_id) stack_ids;

/* As in the kernel, a stack is its newest filter on top of an earlier stack. */
struct stacked_filter {
	uint32_t program;
	stack_id below;
};

struct filter_set {
	VEC(filter_program) programs;
	VEC(struct stacked_filter) stacks;
	size_t instructions;
};

/* The stack of `code` on top of `below`. It is STACK_UNKNOWN if that is, or past a limit. */
stack_id filter_set_push(struct filter_set *set, stack_id below, const struct sock_filter *code,
			 size_t length);
size_t filter_set_depth(const struct filter_set *set, stack_id id);
/* Fills an empty stack with a copy. False for STACK_UNKNOWN. */
bool filter_set_get(const struct filter_set *set, stack_id id, filter_stack *stack);
void filter_set_copy(struct filter_set *to, const struct filter_set *from);
void filter_set_free(struct filter_set *set);

/* Keeps the list sorted, with no id twice. */
void stack_ids_add(stack_ids *ids, stack_id id);
void filter_stack_free(filter_stack *stack);
