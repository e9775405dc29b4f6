#include "seccomp/profile/bound.h"

#include "base/string_set.h"
#include "seccomp/analysis.h"
#include "seccomp/arguments.h"
#include "seccomp/multiplexed.h"
#include "seccomp/symbolic.h"
#include "seccomp/word.h"

#define STEPS (4 * (uint64_t)ANALYSIS_STEPS)
#define STEPS_PER_CALL 2000000
#define RULES_PER_WISH 64
#define UPPER_HALF (~(uint64_t)UINT32_MAX)

void bound_free(struct bound *bound)
{
	free(bound->name);
	vec_free(&bound->any_of);
}

void bounds_free(bound_list *bounds)
{
	vec_each(bound, bounds)
		bound_free(bound);
	vec_free(bounds);
}

uint32_t bounds_answer(const bound_list *bounds, const struct call *call)
{
	vec_each(bound, bounds)
		vec_each(filter, &bound->any_of) {
			uint32_t action = ceiling_decide(*filter, call).action;

			if (action_effect(action) == EFFECT_DENIED)
				return action;
		}
	return SECCOMP_RET_ALLOW;
}

/* `if_unknown` where the steps run out. */
static node inputs_with(struct diagram *d, const struct survey_ceiling *filter, enum effect effects,
			node if_unknown)
{
	node actions = filter->stack.count ? stack_evaluate(d, &filter->stack, NULL)
					   : policy_evaluate(d, &filter->policy);
	node inputs;

	diagram_allow(d, STEPS_PER_CALL);
	inputs = diagram_where(d, actions, effects);
	return d->exhausted ? if_unknown : inputs;
}

void room_init(struct room *room, const bound_list *bounds)
{
	struct diagram *d = &room->diagram;

	diagram_init(d, STEPS);
	room->passes = ALWAYS;
	vec_each(bound, bounds) {
		node any = NEVER;

		vec_each(filter, &bound->any_of) {
			node wider = set_or(d, any, inputs_with(d, *filter, EFFECT_PASSES, NEVER));

			any = d->exhausted ? any : wider;
		}
		diagram_allow(d, STEPS_PER_CALL);
		room->passes = set_and(d, room->passes, any);
		if (d->exhausted)
			room->passes = NEVER;
	}
}

void room_free(struct room *room)
{
	diagram_free(&room->diagram);
}

static node arguments_of(struct diagram *d, node inputs, enum abi abi, int nr)
{
	struct seccomp_data data = call_data(&(struct call){ abi, nr });

	return diagram_deinterleave(d, diagram_follow(d, inputs, &data, VARIABLE_FIELDS));
}

node room_for_call(struct room *room, const struct policy *policy, const struct syscall_entry *call)
{
	const struct multiplexed *multiplexed = multiplexed_find(call->name);
	struct diagram *d = &room->diagram;
	node open = ALWAYS;

	diagram_allow(d, STEPS_PER_CALL);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (policy->serves[abi] && call->nr[abi] >= 0)
			open = set_and(d, open, arguments_of(d, room->passes, abi, call->nr[abi]));
	/* The rule would also open the call's way through socketcall() or ipc(). */
	if (multiplexed && policy->serves[ABI_I386] &&
	    set_minus(d, field_is(d, 0, UINT64_MAX, multiplexed->code),
		      arguments_of(d, room->passes, ABI_I386,
				   syscall_number(ABI_I386, multiplexed->through))) != NEVER)
		return NEVER;
	/* A rule cannot test where a call is made from. */
	open = set_not(d, set_forget(d, set_not(d, open), field_variable(FIELD_IP, 63, false),
				     VARIABLE_LEAF));
	return d->exhausted ? NEVER : open;
}

node room_rule_inputs(struct room *room, const struct policy_rule *rule)
{
	struct diagram *d = &room->diagram;
	node inputs = ALWAYS;

	vec_each(test, &rule->tests) {
		node equal = field_is(d, test->index, test->mask, test->value);

		inputs = test->op == TEST_NE ? set_minus(d, inputs, equal)
					     : set_and(d, inputs, equal);
	}
	return inputs;
}

static struct policy_rule *add_copy(struct policy *policy, const struct policy_rule *wish,
				    bool with_tests)
{
	struct policy_rule *rule = policy_add(policy, wish->call, wish->action);

	rule->origin = wish->origin;
	if (with_tests)
		vec_each(test, &wish->tests)
			*vec_push(&rule->tests) = *test;
	return rule;
}

/* All but one value, as Docker's default has it for a socket's family. */
static bool add_exclusion(struct diagram *d, const struct policy_rule *wish, node open,
			  struct policy *policy)
{
	struct seccomp_data closed = set_example(d, set_not(d, open));

	for (int index = 0; index < ARGUMENT_COUNT; index++)
		if (set_not(d, field_is(d, index, UINT64_MAX, closed.args[index])) == open &&
		    !d->exhausted) {
			*vec_push(&add_copy(policy, wish, false)->tests) =
				(struct argument_test){ index, TEST_NE, UINT64_MAX,
							closed.args[index] };
			return true;
		}
	return false;
}

static node pattern_inputs(struct diagram *d, const uint64_t masks[ARGUMENT_COUNT],
			   const struct seccomp_data *values)
{
	node inputs = ALWAYS;

	for (int index = ARGUMENT_COUNT - 1; index >= 0; index--)
		inputs = set_and(
			d, field_is(d, index, masks[index], values->args[index] & masks[index]),
			inputs);
	return inputs;
}

static bool try_ignoring(struct diagram *d, uint64_t masks[ARGUMENT_COUNT], int index,
			 uint64_t bits, const struct seccomp_data *values, node within)
{
	uint64_t before = masks[index];

	masks[index] &= ~bits;
	if (masks[index] == before ||
	    set_minus(d, pattern_inputs(d, masks, values), within) == NEVER)
		return true;
	masks[index] = before;
	return false;
}

/* Around one member of the set, as wide a pattern of bits as lies within it. */
static void widen_pattern(struct diagram *d, const struct seccomp_data *values, node within,
			  uint64_t masks[ARGUMENT_COUNT])
{
	memset(masks, 0xff, ARGUMENT_COUNT * sizeof(*masks));
	for (int index = 0; index < ARGUMENT_COUNT; index++)
		try_ignoring(d, masks, index, UINT64_MAX, values, within);
	for (int index = 0; index < ARGUMENT_COUNT; index++) {
		try_ignoring(d, masks, index, UPPER_HALF, values, within);
		for (int bit = 63; bit >= 0; bit--)
			try_ignoring(d, masks, index, 1ULL << bit, values, within);
	}
}

/* No program needs an upper half that the kernel ignores, and a 32-bit ABI cannot test one. */
static node worth_covering(struct diagram *d, const struct policy *policy,
			   const struct policy_rule *wish, node inputs)
{
	bool has_narrow_abi =
		policy->serves[ABI_I386] || policy->serves[ABI_X32] || policy->serves[ABI_ARM];

	for (int index = 0; index < ARGUMENT_COUNT; index++)
		if (has_narrow_abi || argument_find(policy->native, wish->call->name, index).narrow)
			inputs = set_and(d, inputs, field_is(d, index, UPPER_HALF, 0));
	return inputs;
}

bool room_add_narrowed(struct room *room, const struct policy_rule *wish, node open,
		       struct policy *policy)
{
	struct diagram *d = &room->diagram;
	node wished = room_rule_inputs(room, wish), within = set_and(d, wished, open), left;

	if (open == ALWAYS || (within == wished && !d->exhausted)) {
		add_copy(policy, wish, true);
		return true;
	}
	if (!wish->tests.count && open != NEVER && add_exclusion(d, wish, open, policy))
		return true;
	left = worth_covering(d, policy, wish, within);
	for (int count = 0; left != NEVER && count < RULES_PER_WISH && !d->exhausted; count++) {
		struct seccomp_data values = set_example(d, left);
		uint64_t masks[ARGUMENT_COUNT];
		struct policy_rule *rule;

		widen_pattern(d, &values, within, masks);
		left = set_minus(d, left, pattern_inputs(d, masks, &values));
		if (d->exhausted)
			break;
		rule = add_copy(policy, wish, false);
		for (int index = 0; index < ARGUMENT_COUNT; index++)
			if (masks[index])
				*vec_push(&rule->tests) =
					(struct argument_test){ index, TEST_EQ, masks[index],
								values.args[index] & masks[index] };
	}
	return left == NEVER && !d->exhausted;
}

void room_find_excess(struct room *room, const struct survey_ceiling *filter, enum abi native,
		      string_list *names)
{
	struct diagram *d = &room->diagram;
	node open;

	if (room->passes == ALWAYS)
		return;
	d->budget = STEPS;
	open = inputs_with(d, filter, EFFECT_OPEN, ALWAYS);
	for (const struct syscall_entry *call = syscall_table;
	     call < syscall_table + syscall_table_size; call++)
		for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
			node gained;

			if (call->nr[abi] < 0 || !abi_runs_on(abi, native) ||
			    call_is_exempt(abi, call->name))
				continue;
			diagram_allow(d, STEPS_PER_CALL);
			gained = arguments_of(d, open, abi, call->nr[abi]);
			if (gained != NEVER)
				gained = set_minus(
					d, gained,
					arguments_of(d, room->passes, abi, call->nr[abi]));
			if (gained != NEVER || d->exhausted)
				string_set_add(names, call->name);
		}
}
