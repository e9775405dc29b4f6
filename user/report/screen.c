#include "report/screen.h"

#include <sys/param.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/string_set.h"
#include "page/wrap.h"
#include "report/audit_summary.h"
#include "report/cause_set.h"
#include "report/sections.h"
#include "sandbox/editor.h"

#define FOOT_INDENT 14
#define MOST_SUBJECTS 8
#define MOST_NOTES 2
/* What is kept for the causes, however much else there is to say. */
#define LEAST_CAUSE_LINES 6
/* And where a whole host is to be told, whose sandboxes are grouped anyway. */
#define HOST_CAUSE_LINES 10
#define NAME_WIDTH 28

struct screen {
	const struct report *report;
	const struct screen_options *options;
	subject_list subjects;
	cause_list causes;
	struct lines head, foot;
};

static void screen_free(struct screen *screen)
{
	causes_free(&screen->causes);
	vec_free(&screen->subjects);
	lines_free(&screen->head);
	lines_free(&screen->foot);
}

static void add_title(struct screen *screen, const struct saved_audit *audit)
{
	const char *settings = json_text(audit->json, "subject.config")
				       ?: json_text(audit->json, "subject.facts.settings");
	autofree char *about = subject_description(audit);
	autofree char *file = with_tilde(settings ?: "", audit->home);

	lines_add(&screen->head, &(struct block){ .tone = TONE_DIM, .most = 1 }, "%s: %s%s%s",
		  audit->name, about, settings ? ", with " : "", file);
}

static void add_head(struct screen *screen)
{
	autofree char *answer = answer_write_all(screen->report);

	if (screen->subjects.count == 1)
		add_title(screen, &screen->subjects.items[0]->audit);
	lines_add(&screen->head,
		  &(struct block){ .tone = screen->subjects.count
						   ? answer_tone(*screen->subjects.items)
						   : TONE_WARN,
				   .most = 4 },
		  "%s", answer);
}

static bool is_asked(const struct screen *screen, enum question question)
{
	vec_each(subject, &screen->subjects)
		if ((*subject)->qualification.on[question].verdict != VERDICT_UNKNOWN)
			return true;
	return false;
}

/* "fails access and data; qualifies on resources", the worst first. */
static char *tell_verdicts(const struct assessed *subject, enum question first, enum question end,
			   enum verdict *worst)
{
	static const char *const words[VERDICT_COUNT] = {
		[VERDICT_FAILS] = "fails on",
		[VERDICT_UNKNOWN] = "unknown on",
		[VERDICT_CAVEATS] = "has caveats on",
		[VERDICT_QUALIFIES] = "qualifies on",
	};
	scoped(string_list_free) string_list parts = { 0 };

	*worst = VERDICT_QUALIFIES;
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		autovec name_list keys = { 0 };

		for (enum question question = first; question < end; question++)
			if (subject->qualification.on[question].verdict == verdict)
				*vec_push(&keys) = questions[question].key;
		if (keys.count && !parts.count)
			*worst = verdict;
		if (keys.count)
			say(&parts, "%s %s", words[verdict], name_some(&keys, QUESTION_COUNT).text);
	}
	return join(&parts, "; ");
}

static void add_footnote(struct screen *screen, const char *label, enum tone tone, size_t most,
			 const char *text)
{
	lines_add(&screen->foot, &(struct block){ label, TONE_BOLD, tone, FOOT_INDENT, most }, "%s",
		  text);
}

static void add_verdicts_of_one(struct screen *screen)
{
	array_each(group, question_groups(screen->report)) {
		enum verdict worst;
		autofree char *text =
			tell_verdicts(*screen->subjects.items, group->first, group->end, &worst);

		add_footnote(screen, group->title, verdict_tones[worst], 2, text);
	}
}

/* The columns are the questions that some subject has an answer to. NULL gives the headings. */
static char *verdict_row(const struct screen *screen, const struct assessed *subject)
{
	struct buffer row = { 0 };

	buffer_append(&row, "", 0);
	array_each(group, question_groups(screen->report))
		for (enum question question = group->first; question < group->end; question++) {
			const char *key = questions[question].key;
			size_t width = strlen(key);

			vec_each(other, &screen->subjects) {
				const char *name =
					verdict_names[(*other)->qualification.on[question].verdict];

				width = strlen(name) > width ? strlen(name) : width;
			}
			if (is_asked(screen, question))
				buffer_printf(
					&row, "%-*s  ", (int)width,
					subject ? verdict_names[subject->qualification.on[question]
									.verdict]
						: key);
		}
	while (ends_with(row.data, " "))
		row.data[--row.size] = '\0';
	return row.data;
}

/* Sandboxes of one engine with the same verdicts, for the same rules. */
struct kind {
	const struct assessed *first;
	char *signature, *name;
	size_t count;
};

typedef VEC(struct kind) kind_list;

static void kinds_free(kind_list *kinds)
{
	vec_each(kind, kinds) {
		free(kind->signature);
		free(kind->name);
	}
	vec_free(kinds);
}

static char *signature_of(const struct assessed *subject)
{
	scoped(string_list_free) string_list parts = { 0 };

	string_set_add(&parts, subject->audit.engine ?: "");
	for (enum question question = 0; question < QUESTION_COUNT; question++) {
		autofree char *part =
			xasprintf("%d=%d", question, subject->qualification.on[question].verdict);

		string_set_add(&parts, part);
	}
	vec_each(axis, &subject->audit.axes)
		vec_each(finding, &axis->findings)
			if (finding->id && finding->severity < SEVERITY_LOW)
				string_set_add(&parts, finding->id);
	return join(&parts, " ");
}

/* Only where they would not fit one by one. */
static void find_kinds(const struct screen *screen, size_t most, kind_list *kinds)
{
	vec_each(subject, &screen->subjects) {
		autofree char *signature = signature_of(*subject);
		struct kind *found = NULL;

		vec_each(kind, kinds)
			if (screen->subjects.count > most && streq(kind->signature, signature))
				found = kind;
		found = found ?: vec_push(kinds);
		if (!found->count++)
			*found = (struct kind){ *subject, take(signature), .count = 1 };
	}
	vec_each(kind, kinds)
		kind->name = kind->count == 1
				     ? xstrdup(kind->first->audit.name)
				     : xasprintf("%s like %s", format_count(kind->count).text,
						 kind->first->audit.name);
}

static size_t widest_name(const kind_list *kinds, size_t shown, size_t most)
{
	size_t widest = 0;

	for (size_t i = 0; i < shown; i++) {
		size_t width = strlen(kinds->items[i].name);

		widest = width > widest ? width : widest;
	}
	return widest < most ? widest : most;
}

/* The name, escaped and cut to that many columns. */
static char *short_name(const char *name, size_t width)
{
	autolines struct lines cut = { width };

	lines_add(&cut, &(struct block){ .most = 1 }, "%s", name);
	return take(cut.all.items->text);
}

static void add_verdicts_of_kinds(struct screen *screen, const kind_list *kinds, size_t most)
{
	size_t count = kinds->count, shown = count > most ? most - 1 : count, left = 0, failing = 0;
	size_t width = screen->foot.width, names = widest_name(kinds, shown, NAME_WIDTH);
	autofree char *headings = verdict_row(screen, NULL);
	/* The last column may be wider than its heading. */
	size_t needed = strlen(headings) + strlen("  qualifies") - strlen("data");
	bool as_table = *headings && needed + FOOT_INDENT <= width;

	names = as_table && names + needed > width ? width - needed : names;
	names = names < FOOT_INDENT - 2		 ? FOOT_INDENT - 2
		: !as_table && names > width / 3 ? FOOT_INDENT - 2
						 : names;
	if (as_table)
		lines_add(&screen->foot,
			  &(struct block){ .tone = TONE_BOLD, .indent = names + 2, .most = 1 },
			  "%s", headings);
	for (size_t i = 0; i < count; i++) {
		const struct assessed *subject = kinds->items[i].first;
		autofree char *name = short_name(kinds->items[i].name, names);
		enum verdict worst;
		autofree char *text =
			as_table ? verdict_row(screen, subject)
				 : tell_verdicts(subject, 0, subject->qualification.shown, &worst);

		if (i < shown)
			lines_add(&screen->foot,
				  &(struct block){ name, answer_tone(subject), TONE_PLAIN,
						   names + 2, 1 },
				  "%s", text);
		left += i < shown ? 0 : kinds->items[i].count;
		failing +=
			i >= shown && answer_tone(subject) == TONE_BAD ? kinds->items[i].count : 0;
	}
	if (shown < count)
		lines_add(&screen->foot, &(struct block){ .tone = TONE_DIM, .most = 1 },
			  "and %zu more sandboxes, of which %zu %s not safe", left, failing,
			  failing == 1 ? "is" : "are");
}

static void add_verdicts_of_many(struct screen *screen, size_t most)
{
	scoped(kinds_free) kind_list kinds = { 0 };

	find_kinds(screen, most, &kinds);
	add_verdicts_of_kinds(screen, &kinds, most);
}

/* Of many sandboxes, the gravest one's gap is told, and the others are counted. */
static void add_gaps(struct screen *screen)
{
	autofree char *unasked = NULL, *first = NULL;
	autobuffer struct buffer text = { 0 };
	autovec name_list names = { 0 };
	bool alike = true;

	vec_each(subject, &screen->subjects) {
		autofree char *own = answer_unasked(*subject);
		autofree char *gap = own ? answer_undecided(*subject) : answer_gaps(*subject);

		if (gap)
			*vec_push(&names) = (*subject)->audit.name;
		alike &= gap && (!first || streq(first, gap));
		first = first ?: take(gap);
		unasked = unasked ?: take(own);
	}
	if (!unasked && !first)
		return;
	if (unasked)
		buffer_printf(&text, "%s%s", unasked, first ? "; " : ".");
	if (first && !alike)
		buffer_printf(&text, "in %s, ", *names.items);
	buffer_printf(&text, "%s", first ?: "");
	if (!alike && names.count > 1)
		buffer_printf(&text, " %zu more have gaps.", names.count - 1);
	add_footnote(screen, "Not measured", TONE_WARN, 2, text.data);
}

static void add_notes(struct screen *screen)
{
	scoped(string_list_free) string_list notes = { 0 };
	const string_list *given = screen->options->notes;
	size_t shown;

	for (size_t i = 0; given && i < given->count; i++)
		string_list_add(&notes, given->items[i]);
	vec_each(subject, &screen->subjects)
		subject_notes(&(*subject)->audit, screen->subjects.count > 1, &notes);
	shown = notes.count > MOST_NOTES ? MOST_NOTES : notes.count;
	for (size_t i = 0; i < shown; i++) {
		autofree char *label = shown < notes.count
					       ? xasprintf("Note %zu of %zu", i + 1, notes.count)
					       : xstrdup("Note");

		add_footnote(screen, label, TONE_WARN, notes.count == 1 ? 2 : 1, notes.items[i]);
	}
}

static void add_policy(struct screen *screen)
{
	size_t count = report_violations(screen->report);
	autofree char *text = count ? xasprintf("fails, with %s; standard error names each",
						counted(count, "violation", "violations").text)
				    : xstrdup("passes");

	if (screen->report->policy)
		add_footnote(screen, "Policy", count ? TONE_BAD : TONE_GOOD, 1, text);
}

static bool root_would_see_more(const struct screen *screen)
{
	vec_each(subject, &screen->subjects)
		vec_each(axis, &(*subject)->audit.axes)
			vec_each(row, &axis->evidence)
				if (row->state == EVIDENCE_UNKNOWN &&
				    ends_with(row->text, NEEDS_SUDO))
					return screen->options->command;
	return false;
}

/* The command again with these words around it, if that fits a line. */
static void add_next_with(struct screen *screen, bool sudo, const char *option, const char *purpose)
{
	autofree char *text =
		xasprintf("%s%s%s%s   # %s", sudo ? "sudo " : "", screen->options->command ?: "",
			  *option ? " " : "", option, purpose);

	if (!screen->options->command || FOOT_INDENT + text_width(text) > screen->foot.width) {
		free(text);
		text = xasprintf("add %s%s%s to this command: it %s", sudo ? "sudo" : "",
				 sudo && *option ? " and " : "", option, purpose);
	}
	add_footnote(screen, "Next", TONE_ACCENT, 2, text);
}

static bool has_edit(const struct cause *cause)
{
	const struct editor *editor = editor_find(json_text(cause->audit->json, "subject.adapter"));
	scoped(edits_free) edit_list edits = { 0 };

	vec_each(row, &cause->rows)
		if ((*row)->finding)
			edits_for((*row)->finding, &(string_list){ 0 }, &edits);
	vec_each(edit, &edits)
		if (!editor || editor->apply[edit->kind])
			return true;
	return false;
}

/* How to see the rest. */
static const char *more_of(const struct screen *screen)
{
	return screen->options->is_brief ? "The full report" : "--verbose";
}

static void add_next(struct screen *screen)
{
	const struct cause *worst = screen->causes.count ? screen->causes.items : NULL;
	const struct rule *rule =
		worst && worst->severity < SEVERITY_LOW ? worst->rows.items[0]->rule : NULL;
	autofree char *explain = rule ? xasprintf("sandgauge explain %s", rule->id) : NULL;
	autofree char *more = NULL;
	const char *also;
	bool fixable = false, sudo = root_would_see_more(screen);

	vec_each(cause, &screen->causes)
		fixable |= screen->options->can_fix && cause->of_setup &&
			   cause->severity < SEVERITY_LOW && has_edit(cause);
	if (fixable)
		add_next_with(screen, sudo, "--fix", "tests the changes and prints them");
	else if (sudo)
		add_next_with(screen, true, "", "shows what only root can see");
	else if (explain)
		add_footnote(screen, "Next", TONE_ACCENT, 2, explain);
	else if (!screen->options->is_brief)
		return add_next_with(screen, false, "--verbose", "shows every finding and reason");
	/* It is offered here only if something else came next. */
	also = fixable || sudo ? explain : NULL;
	more = xasprintf("%s has every finding and reason%s%s", more_of(screen), also ? "; " : "",
			 also ?: "");
	add_footnote(screen, "More", TONE_DIM, 1, more);
}

static size_t lines_for_causes(const struct screen *screen)
{
	bool has_many = screen->causes.count > 2 && screen->causes.items[2].of_setup &&
			screen->causes.items[2].severity == SEVERITY_HIGH;

	return has_many && screen->subjects.count > MOST_SUBJECTS ? HOST_CAUSE_LINES
								  : LEAST_CAUSE_LINES;
}

static void add_foot(struct screen *screen)
{
	autolines struct lines rest = { screen->foot.width };
	size_t used;

	add_gaps(screen);
	add_notes(screen);
	add_policy(screen);
	if (!screen->options->fixes_follow)
		add_next(screen);
	lines_take(&rest, &screen->foot);
	if (screen->options->fixes_follow)
		return lines_take(&screen->foot, &rest);
	lines_add_blank(&screen->foot);
	/* Beside the rows, there are the blank line and the headings. */
	used = screen->head.all.count + rest.all.count + lines_for_causes(screen) + 2;
	if (screen->subjects.count == 1)
		add_verdicts_of_one(screen);
	else if (screen->subjects.count)
		add_verdicts_of_many(screen,
				     MAX(MIN(SCREEN_LINES - (ssize_t)used, MOST_SUBJECTS), 2));
	lines_take(&screen->foot, &rest);
}

/* A change that is cut short could do harm if it were pasted. */
static void add_remedy(const struct screen *screen, struct lines *lines, const struct cause *cause)
{
	const struct rule *rule = cause->rows.items[0]->rule;
	autofree char *pointer = xasprintf("%s has the exact change.", more_of(screen));
	autofree char *general = rule ? xasprintf("%s %s", rule->remedy, pointer) : NULL;
	const char *const choices[] = { cause->remedy, cause->first_remedy, general, pointer };

	array_each(choice, choices) {
		autolines struct lines tried = { lines->width };

		if (*choice &&
		    lines_add(&tried, &(struct block){ NULL, 0, TONE_ACCENT, CAUSE_INDENT, 2 },
			      "%s", *choice))
			return lines_take(lines, &tried);
	}
}

static void lay_out(const struct screen *screen, const struct cause *cause, struct lines *lines)
{
	const char *severity = severity_names[cause->severity];
	autofree char *label = xasprintf("  %s", severity);
	bool is_named = screen->subjects.count > 1;

	lines_add(lines, &(struct block){ label, tone_of(severity), TONE_PLAIN, CAUSE_INDENT, 2 },
		  "%s%s%s", is_named ? name_some(&cause->subjects, 1).text : "",
		  is_named ? ": " : "", cause->text);
	if (cause->remedy)
		add_remedy(screen, lines, cause);
}

static void count_the_rest(struct screen *screen, size_t shown)
{
	scoped(string_list_free) string_list parts = { 0 };
	size_t left[SEVERITY_COUNT] = { 0 };
	autofree char *counts = NULL;

	for (size_t i = shown; i < screen->causes.count; i++)
		left[screen->causes.items[i].severity]++;
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		if (left[severity])
			say(&parts, "%zu %s", left[severity], severity_names[severity]);
	counts = join(&parts, ", ");
	if (parts.count)
		lines_add(&screen->head,
			  &(struct block){ .tone = left[SEVERITY_HIGH] ? TONE_BAD : TONE_DIM,
					   .indent = 2,
					   .most = 1 },
			  "%s: %s", shown ? "Not shown" : "Findings not shown", counts);
}

/* The gravest causes that fit, of which none is passed over for a milder one. */
static void add_causes(struct screen *screen)
{
	size_t width = screen->head.width, shown = 0;
	autolines struct lines engine = { width };

	if (!screen->causes.count)
		return;
	lines_add_blank(&screen->head);
	vec_each(cause, &screen->causes) {
		autolines struct lines lines = { width };

		if (!cause->of_setup && !engine.all.count)
			lines_add(&lines, &(struct block){ .tone = TONE_BOLD, .most = 1 },
				  "In the engine:");
		lay_out(screen, cause, &lines);
		/* One line is kept for counting the rest. */
		if (cause->severity == SEVERITY_LOW || screen->head.all.count + engine.all.count +
								       lines.all.count +
								       screen->foot.all.count >=
							       SCREEN_LINES)
			break;
		lines_take(cause->of_setup ? &screen->head : &engine, &lines);
		shown++;
	}
	lines_take(&screen->head, &engine);
	count_the_rest(screen, shown);
}

void screen_print(FILE *out, const struct report *report, const struct screen_options *options)
{
	size_t width = options->width ?: wrap_width(out);
	scoped(screen_free) struct screen screen = { report, options, .head = { width },
						     .foot = { width } };

	if (options->verbose)
		return audit_summaries_print(report, options->notes, out);
	subjects_by_gravity(report, &screen.subjects);
	causes_of_all(&screen.subjects, &screen.causes);
	add_head(&screen);
	add_foot(&screen);
	if (!options->fixes_follow)
		add_causes(&screen);
	lines_print(&screen.head, out);
	lines_print(&screen.foot, out);
}
