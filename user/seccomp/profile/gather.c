/* What a profile takes from traces and from other profiles. */
#include "base/json_lookup.h"
#include "base/phrase.h"
#include "base/string_set.h"
#include "seccomp/profile/profile.h"
#include "seccomp/program.h"

#define LAUNCHERS_NAMED 12
/* In one trace. Each is copied and analysed, and a sandbox can make thousands. */
#define START_STACK_LIMIT 32

void profile_free(struct profile *profile)
{
	array_each(subject, profile->subjects) {
		counts_free(&subject->counts);
		counts_free(&subject->launcher);
		bounds_free(&subject->bounds);
	}
	vec_each(filter, &profile->filters) {
		filter_stack_free(&(*filter)->stack);
		policy_free(&(*filter)->policy);
		free(*filter);
	}
	vec_free(&profile->filters);
	string_list_free(&profile->warnings);
}

void profile_warn(struct profile *profile, const string_list *names, const char *problem, ...)
{
	autofree char *head = formatted(problem), *tail = join(names, " ");
	autofree char *warning = xasprintf("%s: %s", head, tail);

	if (names->count && !string_list_has(&profile->warnings, warning))
		string_list_add(&profile->warnings, warning);
}

static void warn_of_gaps(struct profile *profile, const struct trace *trace, const char *name)
{
	string_list *warnings = &profile->warnings;

	if (!trace->start_observed)
		say(warnings,
		    "%s: start-up was not observed, so the profile may lack calls that only starting needs",
		    name);
	if (!trace_complete(trace) || trace->selection)
		say(warnings,
		    "%s: the trace is incomplete, so the profile may lack calls that were made",
		    name);
	if (!trace_has_outcomes(trace))
		say(warnings,
		    "%s: --calls-only shows no denials, so a call that was answered ENOSYS may lose that answer",
		    name);
}

static void warn_of_calls(struct profile *profile, const struct counts *counts,
			  const struct trace *trace, const char *name)
{
	scoped(string_list_free) string_list stopped = { 0 }, unnamed = { 0 }, setup = { 0 },
					     rings = { 0 };

	vec_each(row, &counts->syscalls) {
		struct short_text label =
			call_label(&(struct call){ row->abi, row->nr }, profile->native);
		bool ran = outcomes_reached(&row->n) || row->in_flight_at_start;

		if (!ran && row->n.denied > row->n.enosys)
			string_set_add(&stopped, label.text);
		if (!ran || row->n.enosys == (row->n.calls ?: 1))
			continue;
		if (!syscall_name(row->abi, row->nr))
			string_set_add(&unnamed, label.text);
		if (starts_with(label.text, "io_uring_"))
			string_set_add(&rings, label.text);
		if (streq(label.text, "pivot_root") || streq(label.text, "setns"))
			string_set_add(&setup, label.text);
	}
	profile_warn(profile, &stopped, "%s: left out, as they were always denied", name);
	profile_warn(profile, &unnamed, "%s: left out, as a profile can only list names", name);
	profile_warn(profile, &rings, "%s: no filter sees the work that goes through these", name);
	if (!profile->with_setup)
		profile_warn(
			profile, &setup,
			"%s: this looks like a runtime's own set-up, whose calls are now allowed too%s",
			name,
			trace->launcher_measured
				? ""
				: ", since the trace does not tell them from the program's");
}

/* A build that runs one test in a sandbox looks just like a script that starts a container. */
static void warn_of_launchers(struct profile *profile, const struct trace *trace, const char *name)
{
	scoped(string_list_free) string_list others = { 0 };

	vec_each(process, &trace->processes) {
		bool is_launcher =
			trace->filters_recorded && process->pid &&
			!starts_with(process->comm, "runc") &&
			!is_one_of(process->comm, "bwrap", "conmon", "crun", "exe", "podman");

		vec_each(thread, &process->threads)
			is_launcher &= !thread->start_stacks.count &&
				       !counts_empty(&thread->launcher[LAUNCH_SETUP]);
		if (is_launcher && others.count < LAUNCHERS_NAMED)
			string_set_add(&others, process->comm);
	}
	if (!profile->with_setup && !(profile->comms && profile->comms->count))
		profile_warn(
			profile, &others,
			"%s: these processes ran outside the sandbox, and are left out (--with-setup keeps them)",
			name);
}

/* NULL if it was not recorded, or cannot be analysed. */
static const struct survey_ceiling *keep_stack(struct profile *profile, const struct trace *trace,
					       stack_id id)
{
	struct survey_ceiling *filter = *vec_push(&profile->filters) = xnew(struct survey_ceiling);

	if (!filter_set_get(&trace->filters, id, &filter->stack))
		return NULL;
	vec_each(program, &filter->stack)
		if (program_check(program) < 0)
			return NULL;
	return filter;
}

/* Each thread's calls passed its own filters, so that only what all of them refused is ruled out.
 */
static void add_recorded_bound(struct profile *profile, enum thread_category category,
			       const stack_ids *ids, const struct trace *trace, const char *name)
{
	bool is_written = (category == CATEGORY_ALL) != (profile->format == PROFILE_FIRECRACKER);
	scoped(bound_free) struct bound bound = { xasprintf("the filters of %s", name) };
	bool unfiltered = false, unknown = false;

	if (!is_written || profile->unbounded)
		return;
	vec_each(id, ids) {
		const struct survey_ceiling *filter = *id < 0 || ids->count > START_STACK_LIMIT
							      ? NULL
							      : keep_stack(profile, trace, *id);

		unfiltered |= *id == STACK_EMPTY;
		unknown |= !filter && *id != STACK_EMPTY;
		if (filter)
			*vec_push(&bound.any_of) = filter;
	}
	if (unknown)
		say(&profile->warnings,
		    "%s: the filters in force are not in the trace, so the profile may allow what they refused; name them with --within",
		    name);
	else if (ids->count > 1)
		say(&profile->warnings,
		    "%s: its threads ran under different filters%s, so the profile may allow what only some refused; choose with --comm, or name a bound with --within",
		    name, unfiltered ? " or none" : "");
	if (!unknown && !unfiltered && bound.any_of.count)
		*vec_push(&profile->subjects[category].bounds) = take(bound);
}

static void add_thread(struct profile *profile, struct profile_subject *subject, stack_ids *ids,
		       const struct trace *trace, const struct trace_thread *thread)
{
	if (profile->with_setup)
		counts_add(&subject->counts, &thread->counts);
	else
		thread_add_program_counts(&subject->counts, thread);
	if (profile->launcher == LAUNCHER_RUNTIME)
		counts_add(&subject->launcher, &thread->launcher[LAUNCH_FILTERED]);
	if (!trace->filters_recorded && thread->seccomp_mode != SECCOMP_STATE_NONE)
		stack_ids_add(ids, STACK_UNKNOWN);
	if (trace->filters_recorded)
		vec_each(id, &thread->start_stacks)
			stack_ids_add(ids, *id);
}

int profile_add_trace(struct profile *profile, const struct trace *trace, const char *name)
{
	struct profile_subject chosen[CATEGORY_ALL + 1] = { 0 };
	stack_ids ids[CATEGORY_ALL + 1] = { 0 };

	if (profile->traces++ && profile->native != trace->native_abi)
		return fail_input(EINVAL, "%s was traced on %s, and the earlier traces on %s", name,
				  abi_name(trace->native_abi), abi_name(profile->native));
	profile->native = trace->native_abi;
	vec_each(process, &trace->processes) {
		if (profile->comms && profile->comms->count &&
		    !string_list_has(profile->comms, process->comm))
			continue;
		vec_each(thread, &process->threads) {
			enum thread_category category = thread_category(thread->comm);

			add_thread(profile, &chosen[category], &ids[category], trace, thread);
			add_thread(profile, &chosen[CATEGORY_ALL], &ids[CATEGORY_ALL], trace,
				   thread);
		}
	}
	warn_of_gaps(profile, trace, name);
	warn_of_launchers(profile, trace, name);
	warn_of_calls(profile, &chosen[CATEGORY_ALL].counts, trace, name);
	for (enum thread_category category = 0; category <= CATEGORY_ALL; category++) {
		add_recorded_bound(profile, category, &ids[category], trace, name);
		counts_add(&profile->subjects[category].counts, &chosen[category].counts);
		counts_add(&profile->subjects[category].launcher, &chosen[category].launcher);
		counts_free(&chosen[category].counts);
		counts_free(&chosen[category].launcher);
		vec_free(&ids[category]);
	}
	return 0;
}

int profile_add_bound(struct profile *profile, struct survey *survey)
{
	bool by_category = streq(survey->format, "firecracker");
	size_t first = profile->filters.count;

	if (survey->ceilings.count > 1 && !by_category)
		return fail_input(EINVAL, "%s holds %zu profiles, and a bound is one", survey->path,
				  survey->ceilings.count);
	vec_each(entry, &survey->ceilings) {
		struct survey_ceiling *filter = *vec_push(&profile->filters) =
			xnew(struct survey_ceiling);

		filter->stack = take(entry->stack);
		filter->policy = take(entry->policy);
	}
	for (enum thread_category category = 0; category <= CATEGORY_ALL; category++) {
		struct bound *bound = vec_push(&profile->subjects[category].bounds);

		*bound = (struct bound){ xstrdup(survey->path), .is_named = true };
		for (size_t i = 0; i < survey->ceilings.count; i++)
			if (!by_category || category == CATEGORY_ALL ||
			    streq(survey->ceilings.items[i].ceiling.name,
				  thread_category_name(category)))
				*vec_push(&bound->any_of) = profile->filters.items[first + i];
	}
	return 0;
}
