#include "report/seccomp/text.h"

#include "base/phrase.h"
#include "page/table.h"
#include "report/seccomp/layout.h"

#define SUBJECTS_SHOWN 12
#define DENIALS_SHOWN 40
#define ALIKE_THREADS_SHOWN 3

static bool look_alike(const struct survey_thread *one, const struct survey_thread *other)
{
	return one->seen.pid == other->seen.pid && one->ceiling == other->ceiling &&
	       streq(one->seen.comm, other->seen.comm) &&
	       one->seen.suspended == other->seen.suspended &&
	       streq(thread_state_name(one), thread_state_name(other));
}

static void add_thread_row(struct table *table, const struct survey *survey,
			   const struct survey_thread *thread, size_t more)
{
	const struct thread_filters *seen = &thread->seen;
	enum tone tone = thread_is_unfiltered(thread) ? TONE_BAD
			 : seen->unreadable	      ? TONE_WARN
						      : TONE_GOOD;

	table_cell(table, TONE_PLAIN, "%d", seen->pid);
	if (more)
		table_cell(table, TONE_PLAIN, "%d +%zu", seen->tid, more);
	else
		table_cell(table, TONE_PLAIN, "%d", seen->tid);
	table_cell(table, TONE_PLAIN, "%s", seen->comm);
	table_cell(table, tone, "%s", seen->suspended ? "suspended" : thread_state_name(thread));
	table_cell(table, TONE_PLAIN, "%u", seen->filters);
	if (seen->kernel_worker)
		table_cell(table, TONE_DIM, "a kernel worker, which makes no calls");
	else if (thread_is_unfiltered(thread))
		table_cell(table, tone, "every call");
	else if (thread->ceiling < 0)
		table_cell(table, tone, "unknown%s%s", survey->failure ? "" : ": ",
			   survey->failure ? "" : seen->unreadable);
	else
		table_cell(table, TONE_PLAIN, "#%d: %zu calls", thread->ceiling,
			   abi_ceiling_count(
				   &survey->ceilings.items[thread->ceiling].ceiling.abis.items[0]));
}

static void print_threads(FILE *out, const struct survey *survey, bool everything)
{
	const struct survey_thread *threads = survey->threads.items;
	autotable struct table table = { 0 };

	table_right_column(&table, "PID");
	table_left_column(&table, "TID");
	table_left_column(&table, "THREAD");
	table_left_column(&table, "SECCOMP");
	table_right_column(&table, "FILTERS");
	table_left_column(&table, "CEILING");
	for (size_t first = 0, alike; first < survey->threads.count; first += alike) {
		for (alike = 1; first + alike < survey->threads.count && !everything &&
				look_alike(&threads[first], &threads[first + alike]);)
			alike++;
		if (alike <= ALIKE_THREADS_SHOWN)
			alike = 1;
		add_thread_row(&table, survey, &threads[first], alike - 1);
	}
	table_print(&table, out);
}

static void print_findings(FILE *out, const finding_list *findings, bool everything)
{
	static const enum tone tones[] = { TONE_BAD, TONE_WARN, TONE_DIM };

	vec_each(finding, findings) {
		autofree char *subjects =
			join_some(&finding->subjects, ", ", everything ? 0 : SUBJECTS_SHOWN);
		autofree char *text =
			xasprintf("[%s] %s", grade_name(finding->severity), finding->text);

		print_labelled(out, tones[finding->severity], finding->id, text);
		if (*subjects)
			print_labelled(out, TONE_PLAIN, "", subjects);
	}
}

static void print_group(FILE *out, const struct abi_ceiling *abi, enum call_group group,
			const char *label)
{
	scoped(string_list_free) string_list names = { 0 };

	abi_ceiling_names(abi, group, &names);
	print_names(out, group == CALLS_UNDETERMINED ? TONE_WARN : TONE_ACCENT, label, &names);
}

static void print_conditions(FILE *out, const struct abi_ceiling *abi, bool delegated)
{
	scoped(string_list_free) string_list lines = { 0 };

	vec_each(verdict, &abi->calls) {
		const struct condition *when =
			delegated ? &verdict->delegated_when : &verdict->when;

		if (when->text && !streq(when->text, "undetermined"))
			*vec_push(&lines) = xasprintf("%s: %s", verdict->name, when->text);
	}
	vec_each(line, &lines) {
		autofree char *label = xasprintf(
			"%s (%zu)", delegated ? "delegated when" : "conditional", lines.count);

		print_labelled(out, TONE_ACCENT, line == lines.items ? label : "", *line);
	}
}

static void print_denials(FILE *out, const struct abi_ceiling *abi, bool names_all)
{
	scoped(denial_groups_free) denial_groups groups = { 0 };

	abi_ceiling_denials(abi, &groups);
	vec_each(group, &groups) {
		bool listed = names_all || group->names.count <= DENIALS_SHOWN;
		autofree char *label = xasprintf("denied (%zu)", group->names.count);
		autofree char *names = join_some(&group->names, " ", 0);
		autofree char *text = xasprintf("%s%s%s", group->action.text, listed ? ": " : "",
						listed ? names : "");

		print_labelled(out, TONE_ACCENT, label, text);
	}
}

static void print_unknown_numbers(FILE *out, const struct abi_ceiling *abi)
{
	scoped(string_list_free) string_list labels = { 0 };
	autofree char *unknown = NULL;

	action_list_labels(&abi->unknown_numbers, &labels);
	unknown = join_some(&labels, ", ", SUBJECTS_SHOWN);
	print_labelled(out, TONE_ACCENT, "unknown numbers", unknown);
}

/* It lets through what it does not name. */
static bool is_deny_list(const struct abi_ceiling *abi)
{
	vec_each(action, &abi->unknown_numbers)
		if (action_effect(*action) == EFFECT_PASSES)
			return 2 * abi_ceiling_count(abi) > abi->calls.count;
	return false;
}

static void print_rest_allowed(FILE *out, const struct abi_ceiling *abi)
{
	scoped(string_list_free) string_list names = { 0 };
	autofree char *label = NULL;

	abi_ceiling_names(abi, CALLS_ALLOWED, &names);
	label = xasprintf("allowed (%zu)", names.count);
	print_labelled(out, TONE_ACCENT, label, "every other call; --all lists them");
}

static void print_abi(FILE *out, const struct abi_ceiling *abi, bool everything)
{
	bool denials_first = is_deny_list(abi);

	if (denials_first)
		print_denials(out, abi, true);
	else
		print_group(out, abi, CALLS_ALLOWED, "allowed");
	print_conditions(out, abi, false);
	print_group(out, abi, CALLS_UNDETERMINED, "undetermined");
	print_group(out, abi, CALLS_DELEGATED, "delegated");
	print_conditions(out, abi, true);
	print_group(out, abi, CALLS_LOGGED, "logged");
	if (!denials_first)
		print_denials(out, abi, everything);
	else if (everything)
		print_group(out, abi, CALLS_ALLOWED, "allowed");
	else
		print_rest_allowed(out, abi);
	print_unknown_numbers(out, abi);
}

static void print_reach(FILE *out, const struct ceiling *ceiling)
{
	scoped(string_list_free) string_list others = { 0 }, open = { 0 };
	autofree char *text = NULL;

	for (size_t i = 1; i < ceiling->abis.count; i++) {
		size_t count = abi_ceiling_count(&ceiling->abis.items[i]);

		*vec_push(&others) =
			xasprintf("%s: %zu call%s", abi_name(ceiling->abis.items[i].abi), count,
				  plural(count));
	}
	text = join_some(&others, ", ", 0);
	print_labelled(out, TONE_ACCENT, "other ABIs", text);
	vec_each(primitive, &ceiling->primitives)
		if (primitive->via.count)
			string_list_add(&open, primitive->id);
	print_names(out, TONE_WARN, "open primitives", &open);
}

static void print_ceiling(FILE *out, const struct survey *survey,
			  const struct survey_ceiling *entry, bool everything)
{
	const struct ceiling *ceiling = &entry->ceiling;
	const struct abi_ceiling *native = &ceiling->abis.items[0];
	size_t instructions = 0, filters = entry->stack.count;

	terminal_print(out, TONE_BOLD, "\nCeiling #%td, %s: %zu of %zu %s calls",
		       entry - survey->ceilings.items, ceiling->name, abi_ceiling_count(native),
		       native->calls.count, abi_name(native->abi));
	vec_each(program, &entry->stack)
		instructions += program->count;
	if (filters)
		terminal_print(out, TONE_DIM, " (%zu filter%s, %zu instruction%s)", filters,
			       plural(filters), instructions, plural(instructions));
	fputc('\n', out);
	print_abi(out, native, everything);
	print_reach(out, ceiling);
	print_findings(out, &ceiling->findings, everything);
	for (const struct abi_ceiling *abi = native + 1;
	     everything && abi < native + ceiling->abis.count; abi++) {
		terminal_print(out, TONE_BOLD, "\n  On %s\n", abi_name(abi->abi));
		print_abi(out, abi, true);
	}
}

static void print_source(FILE *out, const struct survey *survey)
{
	const struct name_account *names = &survey->names;
	autofree char *counts = xasprintf(
		"%zu in all across architectures; %zu allowed by some rule, %zu unconditionally",
		names->named.count, names->allowed.count, names->unconditional.count);

	terminal_print(out, TONE_BOLD, "%s (%s)\n", survey->path, survey->format);
	if (names->named.count)
		print_labelled(out, TONE_ACCENT, "names", counts);
	if (survey->capabilities_matter && !survey->capabilities.count)
		print_labelled(out, TONE_ACCENT, "assuming", "no capabilities");
	if (survey->capabilities_matter)
		print_names(out, TONE_ACCENT, "assuming", &survey->capabilities);
	print_names(out, TONE_ACCENT, "switched off", &names->inactive);
	print_names(out, TONE_ACCENT, "of other ABIs", &names->other_abis);
	print_names(out, TONE_WARN, "unknown names", &names->unknown);
}

static void print_union(FILE *out, const struct survey *survey)
{
	struct survey_union all = survey_union(survey);
	size_t threads = all.calling_threads, count = all.names.count;

	string_list_free(&all.names);
	if (survey->path && survey->ceilings.count > 1)
		terminal_print(out, TONE_BOLD, "\nTogether: %zu call%s.\n", count, plural(count));
	if (all.unfiltered_threads)
		terminal_print(out, TONE_BAD, "\nNo bound: %zu of %zu thread%s unfiltered.\n",
			       all.unfiltered_threads, threads, plural(threads));
	if (all.unreadable_threads)
		terminal_print(out, TONE_WARN,
			       "\nNo bound is known: %zu of %zu thread%s unreadable.\n",
			       all.unreadable_threads, threads, plural(threads));
	if (threads && !all.unfiltered_threads && !all.unreadable_threads)
		terminal_print(
			out, TONE_BOLD,
			"\nEvery thread is filtered. Together they can make %zu %s call%s.\n",
			count, abi_name(survey->native), plural(count));
	print_findings(out, &survey->findings, false);
	if (survey->ceilings.count && call_is_exempt(survey->native, "uprobe"))
		terminal_print(
			out, TONE_DIM,
			"\nNot counted: uprobe and uretprobe, which the kernel exempts from seccomp.\n");
}

void survey_print(FILE *out, const struct survey *survey, bool everything)
{
	if (survey->path)
		print_source(out, survey);
	else
		print_threads(out, survey, everything);
	vec_each(entry, &survey->ceilings)
		print_ceiling(out, survey, entry, everything);
	print_union(out, survey);
}

void survey_print_notes(FILE *out, const struct survey *survey)
{
	if (survey->notes.count || survey->refusals.count)
		fputc('\n', out);
	vec_each(refusal, &survey->refusals) {
		autofree char *text = xasprintf("By %s: %s.", refusal->by, refusal->because);

		print_labelled(out, TONE_BAD, "refused", text);
	}
	vec_each(note, &survey->notes)
		print_labelled(out, TONE_WARN, "note", *note);
}
