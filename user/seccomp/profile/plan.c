#include "seccomp/profile/plan.h"

#include "base/string_set.h"
#include "seccomp/word.h"

/* The last that libseccomp 2.5.4 knows. Runtimes that are built on it are still common. */
#define LAST_WIDELY_KNOWN_CALL 450

struct planner {
	struct profile *profile;
	const struct profile_subject *subject;
	struct room *room;
	struct policy *plan;
	string_list refused, narrowed, cut_short, unlaunched, recent;
};

static void planner_free(struct planner *planner)
{
	string_list *lists[] = { &planner->refused, &planner->narrowed, &planner->cut_short,
				 &planner->unlaunched, &planner->recent };

	array_each(list, lists)
		string_list_free(*list);
}

static int stage_of(const struct policy_rule *wish)
{
	return wish->origin < REASON_ANSWER ? 0 : wish->origin;
}

/* For each call what allows comes first, and the widest of that. ENOSYS leads the answers. */
static int compare_wishes(const void *left_wish, const void *right_wish)
{
	const struct policy_rule *left = left_wish, *right = right_wish;
	int order = compare_values(left->call, right->call) ?: compare_values(stage_of(left), stage_of(right))
		?: compare_values(left->tests.count, right->tests.count) ?: compare_values(left->origin, right->origin)
		?: compare_values(right->action == (SECCOMP_RET_ERRNO | ENOSYS), left->action == (SECCOMP_RET_ERRNO | ENOSYS));

	for (size_t i = 0; i < left->tests.count && !order; i++)
		order = compare_values(left->tests.items[i].value, right->tests.items[i].value);
	return order;
}

static bool is_served(const struct policy *policy, const struct syscall_entry *call)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (policy->serves[abi] && call->nr[abi] >= 0 && !call_is_exempt(abi, call->name))
			return true;
	return false;
}

/* Whether a traced call may have run outside the room: under another filter, or on another ABI. */
static bool may_have_run_outside(const struct planner *planner)
{
	size_t abis = 0;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		abis += planner->plan->serves[abi];
	return abis > 1 || planner->subject->bounds.count > 1;
}

static bool has_named_bound(const struct profile_subject *subject)
{
	vec_each(bound, &subject->bounds)
		if (bound->is_named)
			return true;
	return false;
}

/* Whether a bound keeps out some of the wish, other than by an argument's upper half. */
static bool is_curtailed(struct diagram *d, node wished, node open)
{
	for (int index = 0; index < ARGUMENT_COUNT; index++)
		wished = set_and(d, wished, field_is(d, index, ~(uint64_t)UINT32_MAX, 0));
	return set_minus(d, wished, open) != NEVER;
}

static void grant(struct planner *planner, const struct policy_rule *wish, node wished, node open)
{
	size_t before = planner->plan->rules.count;
	bool whole = room_add_narrowed(planner->room, wish, open, planner->plan);
	bool named = has_named_bound(planner->subject), any = planner->plan->rules.count > before;
	const char *name = wish->call->name;
	enum abi native = planner->plan->native;

	if (wish->origin == REASON_LAUNCHER && !any && named)
		string_set_add(&planner->unlaunched, name);
	if (wish->origin != REASON_TRACED)
		return;
	if (!any)
		string_set_add(&planner->refused, name);
	else if (!whole)
		string_set_add(&planner->cut_short, name);
	else if ((named || may_have_run_outside(planner)) &&
		 is_curtailed(&planner->room->diagram, wished, open))
		string_set_add(&planner->narrowed, name);
	if (any && wish->call->nr[native] >= 0 &&
	    (wish->call->nr[native] > LAST_WIDELY_KNOWN_CALL || !libseccomp_knows(name, native)))
		string_set_add(&planner->recent, name);
}

/* The wishes are those for one call. */
static void plan_call(struct planner *planner, const struct policy_rule *first,
		      const struct policy_rule *end, bool withheld)
{
	struct diagram *d = &planner->room->diagram;
	struct policy *plan = planner->plan;
	node open = room_for_call(planner->room, plan, first->call), covered = NEVER;

	for (const struct policy_rule *wish = first; wish < end; wish++) {
		node wished = room_rule_inputs(planner->room, wish);
		size_t before = plan->rules.count;

		if (wish->origin < REASON_ANSWER) {
			if (set_minus(d, wished, covered) != NEVER || d->exhausted)
				grant(planner, wish, wished, withheld ? NEVER : open);
		} else if (set_and(d, wished, covered) != NEVER || d->exhausted) {
			continue;
		} else if (wish->origin == REASON_LOGGED) {
			room_add_narrowed(planner->room, wish, withheld ? NEVER : open, plan);
		} else if (wish->action != plan->default_action) {
			room_add_narrowed(planner->room, wish, ALWAYS, plan);
		}
		if (plan->rules.count > before)
			covered = set_or(d, covered, wished);
	}
}

static void warn(const struct planner *planner)
{
	struct profile *profile = planner->profile;
	autobuffer struct buffer bounds = { 0 };

	vec_each(bound, &planner->subject->bounds)
		buffer_printf(&bounds, "%s%s", bounds.size ? " and " : "", bound->name);
	profile_warn(profile, &planner->refused,
		     "used, but left out wholly or for some arguments, to keep within %s",
		     buffer_text(&bounds));
	profile_warn(profile, &planner->narrowed,
		     "allowed only for the arguments that pass %s, which the traces cannot confirm",
		     buffer_text(&bounds));
	profile_warn(profile, &planner->cut_short,
		     "allowed for fewer arguments than pass %s, as rules cannot say it all",
		     buffer_text(&bounds));
	profile_warn(profile, &planner->unlaunched,
		     "a runtime may need these to start the program, but they are outside %s",
		     buffer_text(&bounds));
	if (profile->format != PROFILE_FIRECRACKER)
		profile_warn(
			profile, &planner->recent,
			"a runtime whose libseccomp is too old to know these names will deny them");
}

/* LOG lets a call through, so that as the default it would open all that a bound had closed. */
static void log_within_bounds(struct policy *wishes)
{
	vec_each(wish, &wishes->rules)
		if (wish->origin < REASON_ANSWER)
			wish->tests.count = 0;
	for (size_t i = 0; i < syscall_table_size; i++)
		if (syscall_table[i].nr[wishes->native] >= 0 &&
		    libseccomp_knows(syscall_table[i].name, wishes->native))
			wish_add(wishes, &syscall_table[i], REASON_LOGGED, NULL, 0)->action =
				SECCOMP_RET_LOG;
}

void plan_make(struct profile *profile, const struct profile_subject *subject, struct room *room,
	       const string_list *withheld, struct policy *plan)
{
	scoped(planner_free) struct planner planner = { profile, subject, room, plan };
	scoped(policy_free) struct policy wishes = { 0 };
	uint32_t usual = profile->format == PROFILE_FIRECRACKER ? SECCOMP_RET_TRAP
								: SECCOMP_RET_ERRNO | EPERM;

	wishes_make(profile, subject, &wishes);
	*plan = (struct policy){ profile->native, .default_action = profile->denial ?: usual };
	memcpy(plan->serves, wishes.serves, sizeof(plan->serves));
	if (profile->denial == SECCOMP_RET_LOG && room->passes != ALWAYS) {
		plan->default_action = usual;
		log_within_bounds(&wishes);
	}
	vec_sort(&wishes.rules, compare_wishes);
	for (size_t first = 0, end; first < wishes.rules.count; first = end) {
		const struct policy_rule *rules = wishes.rules.items;

		for (end = first; end < wishes.rules.count && rules[end].call == rules[first].call;)
			end++;
		if (is_served(plan, rules[first].call))
			plan_call(&planner, &rules[first], &rules[end],
				  string_set_has(withheld, rules[first].call->name));
	}
	warn(&planner);
}
