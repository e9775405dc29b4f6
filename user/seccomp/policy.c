/*
 * What a profile's rules mean once libseccomp has compiled them:
 * - a rule whose action is the default is skipped, as the runtimes do;
 * - the first rule with no tests decides its call, whatever other rules say;
 * - a 32-bit ABI compares only the low half of each argument;
 * - on i386 a rule also covers its call's way through socketcall() or ipc().
 * Where rules with tests overlap and disagree, the order depends on libseccomp's version.
 */
#include "seccomp/policy.h"

#include "seccomp/multiplexed.h"
#include "seccomp/program.h"
#include "seccomp/symbolic.h"
#include "seccomp/word.h"

#define STEPS_PER_CALL 1000000

/* A rule as it applies to one number of one ABI. */
struct placed_rule {
	int nr;
	const struct policy_rule *rule;
	const struct multiplexed *multiplexed;
};

typedef VEC(struct placed_rule) placed_rules;
typedef VEC(struct argument_test) test_list;

struct policy_rule *policy_add(struct policy *policy, const struct syscall_entry *call,
			       uint32_t action)
{
	struct policy_rule *rule = vec_push(&policy->rules);

	rule->call = call;
	rule->action = action;
	return rule;
}

void rule_free(struct policy_rule *rule)
{
	vec_free(&rule->tests);
}

void policy_free(struct policy *policy)
{
	vec_each(rule, &policy->rules)
		rule_free(rule);
	vec_free(&policy->rules);
}

static bool is_unconditional(const struct placed_rule *placed)
{
	return !placed->multiplexed && !placed->rule->tests.count;
}

static int compare_placed(const void *left_rule, const void *right_rule)
{
	const struct placed_rule *left = left_rule, *right = right_rule;

	return compare_values(left->nr, right->nr)
		?: compare_values(is_unconditional(right), is_unconditional(left))
		?: compare_values(left->rule, right->rule);
}

/* By number, and for each number the unconditional rules first. */
static void place_rules(const struct policy *policy, enum abi abi, placed_rules *placed)
{
	vec_each(rule, &policy->rules) {
		const struct multiplexed *multiplexed =
			abi == ABI_I386 ? multiplexed_find(rule->call->name) : NULL;

		if (rule->action == policy->default_action)
			continue;
		if (rule->call->nr[abi] >= 0)
			*vec_push(placed) = (struct placed_rule){ rule->call->nr[abi], rule };
		if (multiplexed)
			*vec_push(placed) =
				(struct placed_rule){ syscall_number(abi, multiplexed->through),
						      rule, multiplexed };
	}
	vec_sort(placed, compare_placed);
}

static void list_tests(const struct placed_rule *placed, enum abi abi, test_list *tests)
{
	uint64_t width = abi == ABI_X86_64 || abi == ABI_AARCH64 ? UINT64_MAX : UINT32_MAX;

	if (placed->multiplexed)
		*vec_push(tests) =
			(struct argument_test){ 0, TEST_EQ, width, placed->multiplexed->code };
	vec_each(test, &placed->rule->tests) {
		uint64_t mask = test->op == TEST_EQ ? test->mask & width : width;

		if (!placed->multiplexed || test->index != 0)
			*vec_push(tests) = (struct argument_test){ test->index, test->op, mask,
								   test->value & mask };
	}
}

/* Every test is a range, or all but one. */
static struct value_range test_range(const struct argument_test *test, bool *negated)
{
	*negated = test->op == TEST_NE || test->op == TEST_LT || test->op == TEST_GT;
	if (test->op == TEST_LE || test->op == TEST_GT)
		return (struct value_range){ 0, test->value };
	if (test->op == TEST_GE || test->op == TEST_LT)
		return (struct value_range){ test->value, test->mask };
	return (struct value_range){ test->value, test->value };
}

static uint32_t overlap(uint32_t one, uint32_t other)
{
	if (one == other)
		return one;
	if ((action_effect(one) | action_effect(other)) == EFFECT_DENIED)
		return ACTION_DENIED_SOMEHOW;
	return ACTION_UNDETERMINED;
}

static bool rule_matches(const struct placed_rule *placed, const struct call *call)
{
	autovec test_list tests = { 0 };

	list_tests(placed, call->abi, &tests);
	vec_each(test, &tests) {
		uint64_t value = call->args[test->index] & test->mask;
		bool negated;
		struct value_range range = test_range(test, &negated);

		if ((value >= range.first && value <= range.last) == negated)
			return false;
	}
	return true;
}

struct decision policy_decide(const struct policy *policy, const struct call *call)
{
	struct decision decision = { .action = policy->default_action, .filter = -1, .rule = -1 };
	autovec placed_rules rules = { 0 };

	if (!policy->serves[call->abi]) {
		decision.action = SECCOMP_RET_KILL_THREAD;
		return decision;
	}
	place_rules(policy, call->abi, &rules);
	vec_each(placed, &rules) {
		const struct policy_rule *rule = placed->rule;

		if (placed->nr != call->nr || !rule_matches(placed, call))
			continue;
		decision.action =
			decision.rule < 0 ? rule->action : overlap(decision.action, rule->action);
		if (decision.rule < 0)
			decision.rule = rule->origin;
		if (is_unconditional(placed))
			break;
	}
	return decision;
}

static node matching_inputs(struct diagram *d, const struct placed_rule *placed, enum abi abi)
{
	autovec test_list tests = { 0 };
	node matches = ALWAYS;

	list_tests(placed, abi, &tests);
	vec_each(test, &tests) {
		bool negated;
		node within = field_within(d, test->index, test->mask, test_range(test, &negated));

		matches = negated ? set_minus(d, matches, within) : set_and(d, matches, within);
	}
	return matches;
}

struct claim {
	uint32_t action;
	node inputs;
};

static int compare_claims(const void *left, const void *right)
{
	return compare_values(((const struct claim *)left)->action,
			      ((const struct claim *)right)->action);
}

static node evaluate_call(struct diagram *d, const struct policy *policy, enum abi abi,
			  const struct placed_rule *first, const struct placed_rule *end)
{
	node actions = diagram_action(d, policy->default_action), claimed = NEVER, opened = NEVER;
	autovec VEC(struct claim) claims = { 0 };

	if (is_unconditional(first))
		return diagram_action(d, first->rule->action);
	diagram_allow(d, STEPS_PER_CALL);
	for (const struct placed_rule *placed = first; placed < end && !d->exhausted; placed++) {
		struct claim wanted = { placed->rule->action, NEVER };
		struct claim *claim = vec_find_or_insert(&claims, &wanted, compare_claims);

		claim->inputs = set_or(d, claim->inputs, matching_inputs(d, placed, abi));
	}
	vec_each(claim, &claims) {
		node disputed;

		if (action_effect(claim->action) != EFFECT_DENIED)
			opened = set_or(d, opened, claim->inputs);
		disputed = diagram_if(d, opened, diagram_action(d, ACTION_UNDETERMINED),
				      diagram_action(d, ACTION_DENIED_SOMEHOW));
		actions = diagram_if(
			d, claim->inputs,
			diagram_if(d, claimed, disputed, diagram_action(d, claim->action)),
			actions);
		claimed = set_or(d, claimed, claim->inputs);
	}
	return d->exhausted ? diagram_action(d, ACTION_UNDETERMINED) : actions;
}

/* Placing a call takes few steps, and must not fail for want of those that conditions used up. */
static node choose(struct diagram *d, uint32_t offset, uint32_t value, node then, node otherwise)
{
	struct word input = word_input(d, offset, false);
	uint64_t budget = d->budget;
	node chosen;

	d->budget = UINT64_MAX;
	diagram_allow(d, STEPS_PER_CALL);
	chosen = diagram_if(d, word_is(d, &input, value), then, otherwise);
	d->budget = budget;
	return d->exhausted ? diagram_action(d, ACTION_UNDETERMINED) : chosen;
}

static node evaluate_abi(struct diagram *d, const struct policy *policy, enum abi abi, node actions)
{
	autovec placed_rules rules = { 0 };

	place_rules(policy, abi, &rules);
	for (size_t first = 0, end; first < rules.count; first = end) {
		struct call call = { abi, rules.items[first].nr };

		for (end = first; end < rules.count && rules.items[end].nr == call.nr;)
			end++;
		actions = choose(
			d, OFFSET_NR, call_data(&call).nr,
			evaluate_call(d, policy, abi, &rules.items[first], &rules.items[end]),
			actions);
	}
	return actions;
}

node policy_evaluate(struct diagram *d, const struct policy *policy)
{
	node kill = diagram_action(d, SECCOMP_RET_KILL_THREAD), actions = kill;
	node unlisted = diagram_action(d, policy->default_action);

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		node calls = unlisted;

		if (!policy->serves[abi] || abi == ABI_X32)
			continue;
		if (abi == ABI_X86_64 && policy->serves[ABI_X32]) {
			calls = evaluate_abi(d, policy, ABI_X32, calls);
		} else if (abi == ABI_X86_64) {
			diagram_allow(d, STEPS_PER_CALL);
			calls = diagram_if(d, word_input(d, OFFSET_NR, false).bits[30], kill,
					   calls);
		}
		actions = choose(d, OFFSET_ARCH, abi_audit_arch(abi),
				 evaluate_abi(d, policy, abi, calls), actions);
	}
	return actions;
}
