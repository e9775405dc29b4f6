#include "seccomp/slack.h"

#include "base/string_set.h"
#include "model/ioctl_names.h"
#include "seccomp/thread_category.h"

static int compare_place(const void *key, const void *item)
{
	const struct thread_filters *left = key,
				    *right = &((const struct survey_thread *)item)->seen;

	return compare_values(left->pid, right->pid) ?: compare_values(left->tid, right->tid);
}

static const struct survey_thread *living_thread(const struct survey *survey,
						 const struct slack_thread *thread)
{
	struct thread_filters key = { .pid = thread->pid, .tid = thread->traced->tid };

	if (!survey->threads.count || thread->traced->exited)
		return NULL;
	return bsearch(&key, survey->threads.items, survey->threads.count,
		       sizeof(*survey->threads.items), compare_place);
}

/* For a thread that has ended, or one of an earlier run: the living ones that look the same. */
static void match_by_name(const struct survey *survey, struct slack_thread *thread)
{
	const struct trace_thread *traced = thread->traced;
	const struct survey_thread *found = NULL;

	vec_each(living, &survey->threads) {
		if (!streq(living->seen.comm, traced->comm) ||
		    living->seen.mode != traced->seccomp_mode ||
		    living->seen.filters != traced->filters)
			continue;
		if (found && found->ceiling != living->ceiling)
			return;
		found = living;
	}
	if (found) {
		thread->ceiling = found->ceiling;
		thread->matched_by = "comm";
	} else if (survey->ceilings.count == 1 &&
		   (traced->folded || (traced->seccomp_mode == SECCOMP_STATE_FILTER &&
				       traced->filters == survey->ceilings.items[0].stack.count))) {
		thread->ceiling = 0;
		thread->matched_by = "only-ceiling";
	}
}

static void match_in_file(const struct survey *survey, struct slack_thread *thread)
{
	const char *category = thread_category_name(thread_category(thread->traced->comm));

	if (survey->ceilings.count == 1) {
		thread->ceiling = 0;
		thread->matched_by = "only-ceiling";
		return;
	}
	vec_each(entry, &survey->ceilings)
		if (streq(entry->ceiling.name, category)) {
			thread->ceiling = entry - survey->ceilings.items;
			thread->matched_by = "category";
		}
}

static void add_thread(struct slack *slack, pid_t pid, const struct trace_thread *traced,
		       bool *is_traced)
{
	const struct survey *survey = slack->survey;
	struct slack_thread thread = { pid, traced, -1 };
	const struct survey_thread *living = living_thread(survey, &thread);

	if (living) {
		thread.ceiling = living->ceiling;
		thread.matched_by = "tid";
		is_traced[living - survey->threads.items] = true;
	} else if (survey->path) {
		match_in_file(survey, &thread);
	} else {
		match_by_name(survey, &thread);
	}
	if (thread.ceiling >= 0) {
		slack->ceilings.items[thread.ceiling].threads += traced->folded ?: 1;
		counts_add(&slack->ceilings.items[thread.ceiling].counts, &traced->counts);
	}
	*vec_push(&slack->threads) = thread;
}

void slack_match(const struct survey *survey, const struct trace *trace, struct slack *slack)
{
	autofree bool *is_traced = xcalloc(survey->threads.count + 1, sizeof(*is_traced));

	slack->survey = survey;
	slack->trace = trace;
	while (slack->ceilings.count < survey->ceilings.count)
		(void)vec_push(&slack->ceilings);
	vec_each(process, &trace->processes)
		vec_each(traced, &process->threads)
			add_thread(slack, process->pid, traced, is_traced);
	vec_each(living, &survey->threads)
		if (!is_traced[living - survey->threads.items])
			*vec_push(&slack->untraced) = living->seen.tid;
}

void slack_free(struct slack *slack)
{
	vec_each(ceiling, &slack->ceilings)
		counts_free(&ceiling->counts);
	vec_free(&slack->ceilings);
	vec_free(&slack->threads);
	vec_free(&slack->untraced);
}

static void file_under(struct use *use, const char *name, const struct outcomes *n, bool is_open)
{
	if (n->denied)
		string_set_add(&use->denied, name);
	/* A call that an engine took over has used its delegation, but did not run. */
	if (is_open && (outcomes_reached(n) || n->intercepted))
		string_set_add(&use->used, name);
	else if (outcomes_reached(n))
		string_set_add(&use->outside, name);
}

static bool unknown_numbers_are_open(const struct ceiling *ceiling, enum abi abi)
{
	vec_each(judged, &ceiling->abis)
		vec_each(action, &judged->unknown_numbers)
			if (judged->abi == abi && action_effect(*action) & EFFECT_OPEN)
				return true;
	return false;
}

static void add_call(const struct ceiling *ceiling, const struct syscall_row *row, struct use *use)
{
	const char *name = syscall_name(row->abi, row->nr);
	const struct call_verdict *verdict = ceiling_verdict(ceiling, row->abi, name);
	struct outcomes n = row->n;

	if (call_is_exempt(row->abi, name))
		return;
	/* A thread that sat in one call all along has used that call. */
	n.calls += row->in_flight_at_start;
	file_under(use,
		   call_label(&(struct call){ row->abi, row->nr }, ceiling->abis.items[0].abi).text,
		   &n,
		   verdict ? verdict_is_open(verdict)
			   : unknown_numbers_are_open(ceiling, row->abi));
}

void usage_compute(const struct ceiling *ceiling, const struct counts *counts, struct usage *usage)
{
	const struct abi_ceiling *native = &ceiling->abis.items[0];
	enum request_scope scope = ceiling->requests.scope;

	vec_each(row, &counts->syscalls)
		add_call(ceiling, row, &usage->calls);
	vec_each(verdict, &native->calls)
		if (verdict_is_open(verdict) && !string_set_has(&usage->calls.used, verdict->name))
			string_list_add(&usage->calls.unused, verdict->name);
	vec_each(row, &counts->ioctls)
		file_under(&usage->requests, ioctl_label(native->abi, row->request).text, &row->n,
			   ceiling_request_is_open(ceiling, row->request));
	usage->unused_requests_known = scope == REQUESTS_LISTED || scope == REQUESTS_NONE;
	if (scope != REQUESTS_LISTED)
		return;
	vec_each(request, &ceiling->requests.listed) {
		struct short_text label = ioctl_label(native->abi, *request);

		if (!string_set_has(&usage->requests.used, label.text))
			string_set_add(&usage->requests.unused, label.text);
	}
}

static void use_free(struct use *use)
{
	string_list_free(&use->used);
	string_list_free(&use->unused);
	string_list_free(&use->denied);
	string_list_free(&use->outside);
}

void usage_free(struct usage *usage)
{
	use_free(&usage->calls);
	use_free(&usage->requests);
}
