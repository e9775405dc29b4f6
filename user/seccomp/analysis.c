#include "seccomp/analysis.h"

#include "seccomp/describe.h"
#include "seccomp/program.h"
#include "seccomp/symbolic.h"
#include "seccomp/word.h"

#define STEPS_PER_CALL 600000
#define STEPS_PER_DEINTERLEAVING 40000
/* One call may take this fraction of the steps that are left for second tries. */
#define RETRY_SHARE 32
#define LISTED_REQUEST_LIMIT 8192

struct replacement {
	node before, after;
};

struct builder {
	struct analysis analysis;
	const filter_stack *stack; /* or NULL */
	uint64_t retry_steps;
	VEC(struct replacement) deinterleaved;
};

static void builder_free(struct builder *builder)
{
	diagram_free(&builder->analysis.diagram);
	array_each(list, builder->analysis.by_call)
		vec_free(list);
	vec_free(&builder->deinterleaved);
}

/* A call whose arguments really are related stays as it is. One try for each diagram is enough. */
static node deinterleave(struct builder *builder, node actions)
{
	struct diagram *d = &builder->analysis.diagram;
	node after;

	vec_each(known, &builder->deinterleaved)
		if (known->before == actions)
			return known->after;
	diagram_allow(d, STEPS_PER_DEINTERLEAVING);
	after = diagram_deinterleave(d, actions);
	if (d->exhausted)
		after = actions;
	*vec_push(&builder->deinterleaved) = (struct replacement){ actions, after };
	return after;
}

/* A second try, for one call alone. Where no argument is read, a plain run settles it for free. */
static node reconsider(struct builder *builder, const struct seccomp_data *data, node actions)
{
	struct diagram *d = &builder->analysis.diagram;
	uint64_t budget = d->budget, share = builder->retry_steps / RETRY_SHARE;
	bool read_fields;
	struct decision decision = stack_run(builder->stack, data, &read_fields);
	node retried;

	if (!read_fields)
		return diagram_action(d, decision.action);
	d->budget = share;
	retried = stack_evaluate(d, builder->stack, data);
	builder->retry_steps -= share - d->budget;
	d->budget = budget;
	return diagram_at(d, retried)->effects & EFFECT_UNDETERMINED ? actions : retried;
}

static node call_actions(struct builder *builder, const struct call *call)
{
	struct diagram *d = &builder->analysis.diagram;
	struct seccomp_data data = call_data(call);
	node actions = diagram_follow(d, builder->analysis.actions, &data, VARIABLE_FIELDS);

	if (builder->stack && diagram_at(d, actions)->effects & EFFECT_UNDETERMINED)
		actions = reconsider(builder, &data, actions);
	return deinterleave(builder, actions);
}

static int compare_leniency(const void *left, const void *right)
{
	return compare_values(*(const int32_t *)right, *(const int32_t *)left);
}

/* Where the steps run out, the list says only that there are others. */
static void list_actions(struct diagram *d, node actions, action_list *list)
{
	enum effect effects = diagram_at(d, actions)->effects;
	autovec node_list visited = { 0 };

	diagram_walk(d, actions, VARIABLE_LEAF, &visited);
	if (d->exhausted) {
		if (effects & EFFECT_OPEN)
			*vec_push(list) = ACTION_UNDETERMINED;
		if (effects & EFFECT_DENIED)
			*vec_push(list) = ACTION_DENIED_SOMEHOW;
		return;
	}
	vec_each(at, &visited)
		if (diagram_at(d, *at)->variable == VARIABLE_LEAF && *at != NEVER)
			*vec_push(list) = diagram_at(d, *at)->low;
	vec_sort(list, compare_leniency);
}

static enum extent extent_of(enum effect present, enum effect wanted)
{
	if (!(present & wanted))
		return EXTENT_NONE;
	return present & ~wanted ? EXTENT_SOME : EXTENT_ALL;
}

static void set_undetermined(struct condition *when, bool is_bounded)
{
	char *text = is_bounded ? xasprintf("undetermined, at most: %s", when->text)
				: xstrdup("undetermined");

	free(when->text);
	when->text = text;
	/* Two answers that are both unknown are not known to be equal. */
	when->fingerprint = 0;
}

static void judge_call(struct diagram *d, node actions, enum abi abi, struct call_verdict *verdict)
{
	enum effect effects = diagram_at(d, actions)->effects;

	verdict->undetermined = effects & EFFECT_UNDETERMINED;
	verdict->passes = verdict->undetermined ? EXTENT_SOME : extent_of(effects, EFFECT_PASSES);
	verdict->delegated = extent_of(effects, EFFECT_DELEGATED);
	diagram_allow(d, STEPS_PER_CALL);
	list_actions(d, actions, &verdict->actions);
	if (verdict->passes == EXTENT_SOME)
		condition_describe(d,
				   diagram_where(d, actions, EFFECT_PASSES | EFFECT_UNDETERMINED),
				   abi, verdict->name, &verdict->when);
	if (verdict->undetermined)
		set_undetermined(&verdict->when, effects & (EFFECT_DENIED | EFFECT_DELEGATED));
	if (verdict->delegated == EXTENT_SOME)
		condition_describe(d, diagram_where(d, actions, EFFECT_DELEGATED), abi,
				   verdict->name, &verdict->delegated_when);
}

static void judge_unknown_numbers(struct analysis *analysis, struct abi_ceiling *abi)
{
	struct diagram *d = &analysis->diagram;
	struct seccomp_data data = call_data(&(struct call){ abi->abi });
	struct word nr = word_input(d, OFFSET_NR, false);
	node actions = diagram_follow(d, analysis->actions, &data, VARIABLE_NR), unnamed;

	diagram_allow(d, STEPS_PER_CALL);
	unnamed = set_minus(d, data.nr ? nr.bits[30] : set_not(d, nr.bits[30]), nr.bits[31]);
	for (size_t i = 0; i < syscall_table_size; i++)
		if (syscall_table[i].nr[abi->abi] >= 0)
			unnamed =
				set_minus(d, unnamed,
					  word_is(d, &nr, data.nr | syscall_table[i].nr[abi->abi]));
	unnamed = diagram_if(d, unnamed, actions, NEVER);
	list_actions(d, d->exhausted ? actions : unnamed, &abi->unknown_numbers);
}

static void judge_abi(struct builder *builder, enum abi abi)
{
	struct analysis *analysis = &builder->analysis;
	struct abi_ceiling *judged = vec_push(&analysis->ceiling->abis);

	judged->abi = abi;
	judge_unknown_numbers(analysis, judged);
	for (const struct syscall_entry *entry = syscall_table;
	     entry < syscall_table + syscall_table_size; entry++) {
		struct call_verdict verdict = { entry->name, entry->nr[abi] };
		node actions;

		if (verdict.nr < 0 || call_is_exempt(abi, verdict.name))
			continue;
		actions = call_actions(builder, &(struct call){ abi, verdict.nr });
		judge_call(&analysis->diagram, actions, abi, &verdict);
		*vec_push(&analysis->by_call[abi]) = actions;
		*vec_push(&judged->calls) = verdict;
	}
}

node analysis_open_arguments(struct analysis *analysis, enum abi abi, const char *name)
{
	const struct call_verdict *verdict = ceiling_verdict(analysis->ceiling, abi, name);
	struct diagram *d = &analysis->diagram;
	node open = NEVER;

	diagram_allow(d, STEPS_PER_CALL);
	vec_each(judged, &analysis->ceiling->abis)
		if (verdict && judged->abi == abi)
			open = diagram_where(
				d, analysis->by_call[abi].items[verdict - judged->calls.items],
				EFFECT_OPEN);
	return d->exhausted ? ALWAYS : open;
}

static int compare_requests(const void *left, const void *right)
{
	return compare_values(*(const uint32_t *)left, *(const uint32_t *)right);
}

static enum request_scope list_requests(struct request_ceiling *requests)
{
	const struct condition *open = &requests->open;
	const struct comparison *comparison;

	if (open->any_of.count != 1 || open->any_of.items[0].count != 1)
		return REQUESTS_PATTERN;
	comparison = &open->any_of.items[0].items[0];
	if (comparison_size(comparison) << (32 - __builtin_popcountll(comparison->mask)) >
	    LISTED_REQUEST_LIMIT)
		return REQUESTS_PATTERN;
	vec_each(range, &comparison->ranges)
		for (uint64_t value = range->first;; value = masked_next(value, comparison->mask)) {
			uint64_t free_bits = 0;

			do
				*vec_push(&requests->listed) = value | free_bits;
			while ((free_bits =
					masked_next(free_bits, UINT32_MAX & ~comparison->mask)));
			if (value == range->last)
				break;
		}
	vec_sort(&requests->listed, compare_requests);
	return comparison->negated ? REQUESTS_ALL_BUT_LISTED : REQUESTS_LISTED;
}

static void judge_requests(struct analysis *analysis)
{
	struct request_ceiling *requests = &analysis->ceiling->requests;
	struct diagram *d = &analysis->diagram;
	node open = analysis_open_arguments(analysis, analysis->native, "ioctl");

	open = set_forget(d, open, field_variable(1, 0, false) + 1, VARIABLE_LEAF);
	open = set_forget(d, open, VARIABLE_FIELDS, field_variable(1, 31, false));
	condition_describe(d, open, analysis->native, "ioctl", &requests->open);
	if (requests->open.written_out && (open == NEVER || open == ALWAYS))
		requests->scope = open == NEVER ? REQUESTS_NONE : REQUESTS_ALL;
	else
		requests->scope = list_requests(requests);
}

/* The evaluation, the second tries and the reading of the result each have a third of the steps. */
static uint64_t analyse(const filter_stack *stack, const struct policy *policy, enum abi native,
			uint64_t steps, struct ceiling *ceiling)
{
	scoped(builder_free) struct builder builder = { { .native = native, .ceiling = ceiling },
							stack,
							steps / 3 };
	struct analysis *analysis = &builder.analysis;
	struct diagram *d = &analysis->diagram;

	diagram_init(d, steps / 3);
	analysis->actions = stack ? stack_evaluate(d, stack, NULL) : policy_evaluate(d, policy);
	d->budget += steps / 3;
	judge_abi(&builder, native);
	judge_requests(analysis);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (abi != native && abi_runs_on(abi, native))
			judge_abi(&builder, abi);
	analysis_add_primitives(analysis);
	analysis_add_findings(analysis);
	return steps - d->budget - builder.retry_steps;
}

uint64_t ceiling_from_stack(const filter_stack *stack, enum abi native, uint64_t steps,
			    struct ceiling *ceiling)
{
	return analyse(stack, NULL, native, steps, ceiling);
}

uint64_t ceiling_from_policy(const struct policy *policy, uint64_t steps, struct ceiling *ceiling)
{
	return analyse(NULL, policy, policy->native, steps, ceiling);
}
