#include "model/filter.h"

void filter_census_free(struct filter_census *census)
{
	vec_each(stack, &census->stacks)
		filter_stack_free(stack);
	vec_free(&census->stacks);
	vec_free(&census->threads);
	free(take(census->failure));
}
