#include "seccomp/survey.h"

#include <sha2.h>

#include "base/string_set.h"
#include "seccomp/analysis.h"
#include "seccomp/program.h"

/*
 * A guest can give each of its threads a costly filter of its own. Once this many steps are spent,
 * each further ceiling gets only the least, which still suits the filters of real engines.
 */
#define SURVEY_STEPS (8 * (uint64_t)ANALYSIS_STEPS)
#define LEAST_STEPS (ANALYSIS_STEPS / 6)
#define NAMES_IN_CEILING_NAME 3

void survey_free(struct survey *survey)
{
	struct name_account *names = &survey->names;
	string_list *lists[] = { &names->named,		&names->allowed,    &names->unconditional,
				 &names->inactive,	&names->other_abis, &names->unknown,
				 &survey->capabilities, &survey->notes,	    &survey->origins };

	vec_each(entry, &survey->ceilings) {
		ceiling_free(&entry->ceiling);
		filter_stack_free(&entry->stack);
		policy_free(&entry->policy);
	}
	vec_free(&survey->ceilings);
	vec_free(&survey->threads);
	findings_free(&survey->findings);
	array_each(list, lists)
		string_list_free(*list);
	vec_each(refusal, &survey->refusals)
		free(refusal->because);
	vec_free(&survey->refusals);
	free(take(survey->path));
	free(take(survey->failure));
}

void survey_analyse(struct survey *survey)
{
	uint64_t spent = 0;

	vec_each(entry, &survey->ceilings) {
		uint64_t steps = spent < SURVEY_STEPS ? ANALYSIS_STEPS : LEAST_STEPS;

		if (entry->stack.count)
			spent += ceiling_from_stack(&entry->stack, survey->native, steps,
						    &entry->ceiling);
		else
			spent += ceiling_from_policy(&entry->policy, steps, &entry->ceiling);
	}
}

static void make_strict(struct policy *policy)
{
	static const char *const names[] = { "read", "write", "exit", "rt_sigreturn", "sigreturn" };

	policy->native = ABI_NATIVE;
	policy->default_action = SECCOMP_RET_KILL_THREAD;
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		policy->serves[abi] = abi_runs_on(abi, ABI_NATIVE) && abi != ABI_X32;
	array_each(name, names)
		policy_add(policy, syscall_find(*name), SECCOMP_RET_ALLOW)->origin = -1;
}

static bool stack_is_understood(const filter_stack *stack)
{
	vec_each(program, stack)
		if (program_check(program) < 0)
			return false;
	return true;
}

/* Ceilings are numbered in the order of their first threads. The last slot is strict mode's. */
static void add_thread(struct survey *survey, struct filter_census *census,
		       const struct thread_filters *seen, int *ceiling_of_stack)
{
	struct survey_thread *thread = vec_push(&survey->threads);
	bool is_strict = seen->mode == SECCOMP_STATE_STRICT;
	int *ceiling;

	*thread = (struct survey_thread){ *seen, -1 };
	if (seen->stack < 0 && !is_strict)
		return;
	ceiling = &ceiling_of_stack[is_strict ? census->stacks.count : (size_t)seen->stack];
	if (*ceiling < 0 && !is_strict &&
	    !stack_is_understood(&census->stacks.items[seen->stack])) {
		thread->seen.unreadable = "a filter has an instruction that we do not know";
		return;
	}
	if (*ceiling < 0) {
		struct survey_ceiling *added = vec_push(&survey->ceilings);

		*ceiling = survey->ceilings.count - 1;
		if (is_strict)
			make_strict(&added->policy);
		else
			added->stack = take(census->stacks.items[seen->stack]);
	}
	thread->ceiling = *ceiling;
}

/* After its threads, without their numbers, so that the name holds from run to run. */
static char *ceiling_name(const struct survey *survey, int ceiling)
{
	scoped(string_list_free) string_list stems = { 0 };
	struct buffer name = { 0 };

	vec_each(thread, &survey->threads) {
		const char *comm = thread->seen.comm;
		size_t length = strlen(comm);
		autofree char *stem = NULL;

		if (thread->ceiling != ceiling)
			continue;
		while (thread->seen.tid != thread->seen.pid && length &&
		       strchr("0123456789 -_/:", comm[length - 1]))
			length--;
		stem = xstrndup(comm, length ?: strlen(comm));
		string_set_add(&stems, stem);
	}
	for (size_t i = 0; i < stems.count && i <= NAMES_IN_CEILING_NAME; i++)
		buffer_printf(&name, "%s%s", i ? ", " : "",
			      i < NAMES_IN_CEILING_NAME ? stems.items[i] : "...");
	buffer_append(&name, "", 0);
	return name.data;
}

static int compare_spaces(const void *left, const void *right)
{
	return compare_values(*(const uint64_t *)left, *(const uint64_t *)right);
}

static const struct rule unfiltered_threads = {
	"unfiltered-threads", "Some threads have no filter",
	"Unfiltered threads share memory with filtered ones, which can take them over.",
	"Install the filter before any thread starts, or with SECCOMP_FILTER_FLAG_TSYNC."
};
static const struct rule seccomp_suspended = {
	"seccomp-suspended", "Seccomp is suspended",
	"A tracer has switched seccomp off for these threads.", "Detach the tracer."
};

static void add_thread_findings(struct survey *survey)
{
	scoped(string_list_free) string_list sharing = { 0 }, suspended = { 0 };
	autovec VEC(uint64_t) guarded = { 0 };

	vec_each(thread, &survey->threads)
		if (thread->seen.mode != SECCOMP_STATE_NONE && !thread->seen.suspended)
			(void)vec_find_or_insert(&guarded, &thread->seen.address_space,
						 compare_spaces);
	vec_each(thread, &survey->threads) {
		const struct thread_filters *seen = &thread->seen;

		if (seen->suspended)
			*vec_push(&suspended) = xasprintf("%d (%s)", seen->tid, seen->comm);
		if (thread_is_unfiltered(thread) && guarded.count &&
		    bsearch(&seen->address_space, guarded.items, guarded.count,
			    sizeof(*guarded.items), compare_spaces))
			*vec_push(&sharing) = xasprintf("%d (%s)", seen->tid, seen->comm);
	}
	if (sharing.count)
		filter_finding_add(&survey->findings, &unfiltered_threads, SEVERITY_HIGH, &sharing);
	if (suspended.count)
		filter_finding_add(&survey->findings, &seccomp_suspended, SEVERITY_HIGH,
				   &suspended);
}

void survey_threads(struct filter_census *census, struct survey *survey)
{
	autofree int *ceiling_of_stack = NULL;

	survey->native = ABI_NATIVE;
	survey->format = "live";
	survey->failure = take(census->failure);
	ceiling_of_stack = xcalloc(census->stacks.count + 1, sizeof(*ceiling_of_stack));
	memset(ceiling_of_stack, -1, (census->stacks.count + 1) * sizeof(*ceiling_of_stack));
	vec_each(seen, &census->threads)
		add_thread(survey, census, seen, ceiling_of_stack);
	vec_each(entry, &survey->ceilings)
		entry->ceiling.name = ceiling_name(survey, entry - survey->ceilings.items);
	survey_analyse(survey);
	add_thread_findings(survey);
}

bool thread_is_unfiltered(const struct survey_thread *thread)
{
	return (thread->seen.mode == SECCOMP_STATE_NONE || thread->seen.suspended) &&
	       !thread->seen.kernel_worker;
}

const char *thread_state_name(const struct survey_thread *thread)
{
	static const char *const names[] = { "none", "strict", "filtered" };

	return thread->seen.unreadable ? "unreadable" : names[thread->seen.mode];
}

struct survey_union survey_union(const struct survey *survey)
{
	struct survey_union all = { 0 };

	vec_each(thread, &survey->threads) {
		all.calling_threads += !thread->seen.kernel_worker;
		all.unfiltered_threads += thread_is_unfiltered(thread);
		all.unreadable_threads += thread->seen.unreadable != NULL;
	}
	vec_each(entry, &survey->ceilings)
		vec_each(verdict, &entry->ceiling.abis.items[0].calls)
			if (verdict_is_open(verdict))
				string_set_add(&all.names, verdict->name);
	return all;
}

static void put_policy(struct buffer *text, const struct policy *policy)
{
	vec_each(older, &policy->older)
		put_policy(text, older);
	buffer_printf(text, "\n%x", policy->default_action);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		buffer_printf(text, " %d", policy->serves[abi]);
	vec_each(rule, &policy->rules) {
		buffer_printf(text, ";%s %x %x", rule->call->name, rule->action,
			      rule->skipped_abis);
		vec_each(test, &rule->tests)
			buffer_printf(text, ",%d %d %llx %llx", test->index, test->op,
				      (unsigned long long)test->mask,
				      (unsigned long long)test->value);
	}
}

struct short_text ceiling_digest(const struct survey_ceiling *ceiling)
{
	autobuffer struct buffer source = { 0 };
	struct short_text digest;

	_Static_assert(sizeof(digest.text) >= SHA256_DIGEST_STRING_LENGTH, "room for a digest");
	buffer_printf(&source, "%s", abi_name(ceiling->ceiling.abis.items[0].abi));
	vec_each(program, &ceiling->stack) {
		buffer_printf(&source, " %zu:", program->count);
		buffer_append(&source, program->items, program->count * sizeof(*program->items));
	}
	put_policy(&source, &ceiling->policy);
	SHA256Data((const uint8_t *)source.data, source.size, digest.text);
	return digest;
}

struct decision ceiling_decide(const struct survey_ceiling *ceiling, const struct call *call)
{
	struct seccomp_data data = call_data(call);
	bool read_fields;

	if (call_is_exempt(call->abi, syscall_name(call->abi, call->nr)))
		return (struct decision){ SECCOMP_RET_ALLOW, .exempt = true, .filter = -1,
					  .rule = -1 };
	if (!ceiling->stack.count)
		return policy_decide(&ceiling->policy, call);
	return stack_run(&ceiling->stack, &data, &read_fields);
}

struct decision thread_decide(const struct survey *survey, const struct survey_thread *thread,
			      const struct call *call)
{
	struct decision decision = { SECCOMP_RET_ALLOW, .filter = -1, .rule = -1 };

	if (thread->seen.suspended)
		return decision;
	if (thread->ceiling >= 0)
		return ceiling_decide(&survey->ceilings.items[thread->ceiling], call);
	if (thread->seen.unreadable)
		decision.action = ACTION_UNDETERMINED;
	return decision;
}
