#include "model/filter_set.h"

static filter_program copy_program(const struct sock_filter *code, size_t length)
{
	struct sock_filter *copy = xcalloc(length + 1, sizeof(*code));

	return (filter_program){ memcpy(copy, code, length * sizeof(*code)), length, length };
}

static size_t find_program(const struct filter_set *set, const struct sock_filter *code,
			   size_t length)
{
	vec_each(program, &set->programs)
		if (program->count == length &&
		    memcmp(program->items, code, length * sizeof(*code)) == 0)
			return program - set->programs.items;
	return set->programs.count;
}

stack_id filter_set_push(struct filter_set *set, stack_id below, const struct sock_filter *code,
			 size_t length)
{
	struct stacked_filter wanted = { find_program(set, code, length), below };

	vec_each(stack, &set->stacks)
		if (stack->program == wanted.program && stack->below == below)
			return (stack_id)(stack - set->stacks.items);
	if (below == STACK_UNKNOWN || set->stacks.count == FILTER_SET_STACK_LIMIT)
		return STACK_UNKNOWN;
	if (wanted.program == set->programs.count) {
		if (set->instructions + length > FILTER_SET_INSTRUCTION_LIMIT)
			return STACK_UNKNOWN;
		*vec_push(&set->programs) = copy_program(code, length);
		set->instructions += length;
	}
	*vec_push(&set->stacks) = wanted;
	return (stack_id)set->stacks.count - 1;
}

size_t filter_set_depth(const struct filter_set *set, stack_id id)
{
	size_t depth = 0;

	for (; id >= 0; id = set->stacks.items[id].below)
		depth++;
	return depth;
}

bool filter_set_get(const struct filter_set *set, stack_id id, filter_stack *stack)
{
	size_t depth = filter_set_depth(set, id);

	while (stack->count < depth)
		(void)vec_push(stack);
	for (; depth; id = set->stacks.items[id].below) {
		const filter_program *program = &set->programs.items[set->stacks.items[id].program];

		stack->items[--depth] = copy_program(program->items, program->count);
	}
	return id != STACK_UNKNOWN;
}

void filter_set_copy(struct filter_set *to, const struct filter_set *from)
{
	vec_each(program, &from->programs)
		*vec_push(&to->programs) = copy_program(program->items, program->count);
	vec_each(stack, &from->stacks)
		*vec_push(&to->stacks) = *stack;
	to->instructions = from->instructions;
}

void filter_set_free(struct filter_set *set)
{
	vec_each(program, &set->programs)
		vec_free(program);
	vec_free(&set->programs);
	vec_free(&set->stacks);
	set->instructions = 0;
}

static int compare_ids(const void *left, const void *right)
{
	return compare_values(*(const stack_id *)left, *(const stack_id *)right);
}

void stack_ids_add(stack_ids *ids, stack_id id)
{
	(void)vec_find_or_insert(ids, &id, compare_ids);
}

void filter_stack_free(filter_stack *stack)
{
	vec_each(program, stack)
		vec_free(program);
	vec_free(stack);
}
