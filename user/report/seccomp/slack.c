/* The text of `seccomp --against`. */
#include "seccomp/slack.h"
#include "page/table.h"
#include "report/seccomp/layout.h"
#include "report/seccomp/text.h"

/* With more threads than this, only --all lists the names for each. */
#define THREADS_IN_DETAIL 8

static void print_usage(FILE *out, const struct ceiling *ceiling, const struct counts *counts)
{
	scoped(usage_free) struct usage usage = { 0 };

	usage_compute(ceiling, counts, &usage);
	print_names(out, TONE_GOOD, "used", &usage.calls.used);
	print_names(out, TONE_WARN, "never used", &usage.calls.unused);
	print_names(out, TONE_BAD, "tried and denied", &usage.calls.denied);
	print_names(out, TONE_BAD, "would be denied", &usage.calls.outside);
	print_names(out, TONE_GOOD, "ioctls used", &usage.requests.used);
	print_names(out, TONE_WARN, "ioctls never used", &usage.requests.unused);
	if (!usage.unused_requests_known)
		print_labelled(out, TONE_WARN, "ioctls never used", "too many to list");
	print_names(out, TONE_BAD, "ioctls denied", &usage.requests.denied);
	print_names(out, TONE_BAD, "ioctls outside", &usage.requests.outside);
}

static void add_count(struct table *table, bool known, size_t count, enum tone tone)
{
	if (known)
		table_cell(table, count ? tone : TONE_PLAIN, "%zu", count);
	else
		table_cell(table, TONE_DIM, "-");
}

static void add_row(struct table *table, const struct slack *slack,
		    const struct slack_thread *thread)
{
	scoped(usage_free) struct usage usage = { 0 };
	bool matched = thread->ceiling >= 0, by_tid = streq(thread->matched_by, "tid");

	if (matched)
		usage_compute(&slack->survey->ceilings.items[thread->ceiling].ceiling,
			      &thread->traced->counts, &usage);
	table_cell(table, TONE_PLAIN, "%d", thread->traced->tid);
	table_cell(table, TONE_PLAIN, "%s", thread->traced->comm);
	add_count(table, matched, usage.calls.used.count, TONE_PLAIN);
	add_count(table, matched, usage.calls.unused.count, TONE_WARN);
	add_count(table, matched && trace_has_outcomes(slack->trace), usage.calls.denied.count,
		  TONE_BAD);
	add_count(table, matched, usage.calls.outside.count, TONE_BAD);
	if (!matched)
		table_cell(table, TONE_WARN, thread->matched_by ? "none" : "no match");
	else
		table_cell(table, TONE_PLAIN, "#%d%s%s", thread->ceiling, by_tid ? "" : " by ",
			   by_tid ? "" : thread->matched_by);
}

static void print_table(FILE *out, const struct slack *slack)
{
	static const char *const counted[] = { "USED", "NEVER USED", "DENIED", "WOULD BE DENIED" };
	autotable struct table table = { 0 };

	table_right_column(&table, "TID");
	table_left_column(&table, "THREAD");
	array_each(heading, counted)
		table_right_column(&table, *heading);
	table_left_column(&table, "CEILING");
	vec_each(thread, &slack->threads)
		add_row(&table, slack, thread);
	table_print(&table, out);
}

static void print_ceiling_slack(FILE *out, const struct slack *slack, int index, bool each_thread)
{
	const struct ceiling *ceiling = &slack->survey->ceilings.items[index].ceiling;
	const struct slack_ceiling *sum = &slack->ceilings.items[index];

	if (!sum->threads)
		return;
	terminal_print(out, TONE_BOLD, "\nSlack under #%d, %s: %zu thread%s\n", index,
		       ceiling->name, sum->threads, plural(sum->threads));
	print_usage(out, ceiling, &sum->counts);
	vec_each(thread, &slack->threads) {
		if (thread->ceiling != index || !each_thread || sum->threads == 1)
			continue;
		terminal_print(out, TONE_BOLD, "\n  Thread %d, %s\n", thread->traced->tid,
			       thread->traced->comm);
		print_usage(out, ceiling, &thread->traced->counts);
	}
}

void slack_print(FILE *out, const struct survey *survey, const struct trace *trace, bool everything)
{
	scoped(slack_free) struct slack slack = { 0 };

	slack_match(survey, trace, &slack);
	fputc('\n', out);
	print_table(out, &slack);
	for (size_t i = 0; i < slack.ceilings.count; i++)
		print_ceiling_slack(out, &slack, i,
				    everything || slack.threads.count <= THREADS_IN_DETAIL);
	if (slack.untraced.count)
		terminal_print(out, TONE_WARN, "\nThe trace has no row for %zu living thread%s.\n",
			       slack.untraced.count, plural(slack.untraced.count));
	if (!trace_complete(trace) || trace->selection)
		terminal_print(
			out, TONE_WARN,
			"\nThe trace is incomplete, so a call that seems unused may have been made.\n");
	if (!trace->start_observed)
		terminal_print(out, TONE_WARN,
			       "\nStart-up was not traced, and may need calls that seem unused.\n");
}
