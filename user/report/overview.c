#include "report/sections.h"
#include "verdict/narrative.h"
#include "verdict/ordering.h"

const enum tone verdict_tones[VERDICT_COUNT] = { TONE_BAD, TONE_DIM, TONE_WARN, TONE_GOOD };

void section_matrix(struct page *page, const struct report *report)
{
	autotable struct table table = { 0 };

	table_columns(&table, "Subject");
	array_each(question, questions)
		table_left_column(&table, question->title);
	table_columns(&table, "Engine");
	vec_each(subject, &report->subjects) {
		table_text(&table, TONE_BOLD, subject->audit.name);
		array_each(answer, subject->qualification.on)
			table_text(&table, verdict_tones[answer->verdict],
				   verdict_names[answer->verdict]);
		table_cell(&table, TONE_DIM, "%s%s", engine_description(&subject->audit).text,
			   subject->audit.published ? " (paper)" : "");
	}
	page_table(page, &table);
}

void section_reasons(struct page *page, const struct report *report)
{
	vec_each(subject, &report->subjects) {
		page_heading(page, 3, "%s", subject->audit.name);
		page_open_list(page, false);
		for (enum question question = 0; question < QUESTION_COUNT; question++) {
			const struct question_answer *answer = &subject->qualification.on[question];
			autofree char *because = join(&answer->reasons, " ");
			autofree char *lead = xasprintf("%s: %s.", questions[question].title,
							verdict_names[answer->verdict]);

			page_item(page, lead, verdict_tones[answer->verdict], because);
		}
		page_close_list(page);
	}
}

/* An axis from a later release bears on no verdict here, so it must not pass unseen. */
void section_unknown_axes(struct page *page, const struct report *report)
{
	vec_each(subject, &report->subjects)
		vec_each(axis, &subject->audit.axes) {
			if (axis->known)
				continue;
			page_heading(page, 3, "%s, %s: %s", subject->audit.name, axis->name,
				     axis->verdict ?: "no verdict");
			page_paragraph(
				page, TONE_WARN,
				"This sandgauge does not know that axis, and no verdict above counts it.");
			page_open_list(page, false);
			vec_each(finding, &axis->findings)
				page_item(page, severity_names[finding->severity],
					  tone_of(severity_names[finding->severity]),
					  finding->text);
			page_close_list(page);
		}
}

void section_provenance(struct page *page, const struct report *report)
{
	scoped(string_list_free) string_list notes = { 0 };

	comparability_notes(report, &notes);
	vec_each(note, &notes)
		page_paragraph(page, TONE_WARN, "%s", *note);
	vec_each(subject, &report->subjects) {
		const cJSON *about = json_object(subject->audit.json, "subject");

		if (json_is_true(about, "untested"))
			page_paragraph(
				page, TONE_WARN,
				"%s: its adapter has not yet been tested against the real product.",
				subject->audit.name);
		if (json_string(about, "caveat"))
			page_paragraph(page, TONE_WARN, "%s: %s", subject->audit.name,
				       json_string(about, "caveat"));
	}
	if (report->paper_credit)
		page_paragraph(
			page, TONE_DIM,
			"Reference rows use the figures published in: %s. Their verdicts are "
			"computed here.",
			report->paper_credit);
}

static void list_remarks(struct page *page, const char *title, const remark_list *remarks,
			 bool numbered)
{
	autovec name_list names = { 0 };

	if (!remarks->count)
		return;
	page_heading(page, 2, "%s", title);
	page_open_list(page, numbered);
	vec_each(remark, remarks) {
		autofree char *lead = NULL;

		/* What holds for several subjects in a row is said once. */
		*vec_push(&names) = remark->audit->name;
		if (remark + 1 < remarks->items + remarks->count &&
		    streq(remark[1].text, remark->text))
			continue;
		lead = xasprintf("%s: %s.", name_some(&names, 6).text, remark->rule->title);
		page_item(page, lead, remark->rule->urgent ? TONE_BAD : TONE_BOLD, remark->text);
		names.count = 0;
	}
	page_close_list(page);
}

void section_advice(struct page *page, const struct report *report)
{
	scoped(remarks_free) remark_list advice = { 0 };

	advice_make(report, &advice);
	list_remarks(page, "What to do next", &advice, true);
}

void section_readings(struct page *page, const struct report *report)
{
	scoped(remarks_free) remark_list readings = { 0 };

	readings_make(report, &readings);
	list_remarks(page, "Readings across axes", &readings, false);
}

static void add_placing(struct table *table, const struct ordering *ordering,
			const struct saved_audit *audit)
{
	vec_each(placing, &ordering->placings) {
		if (placing->audit != audit)
			continue;
		if (placing->rank)
			table_cell(table, TONE_PLAIN, "(%s) %s",
				   placing_label(ordering, placing).text, placing->text);
		else
			table_cell(table, TONE_DIM, "(-) %s", placing->text);
	}
}

/* The orderings from `first` to before `end` are of one axis, and share a table. */
static void list_axis(struct page *page, const struct ordering *first, const struct ordering *end)
{
	const struct ordering *leading = NULL;
	struct ordering split = { 0 };
	autotable struct table table = { 0 };

	table_columns(&table, "Subject");
	for (const struct ordering *ordering = first; ordering < end; ordering++) {
		table_left_column(&table, ordering->metric->heading);
		split.unmet |= ordering->unmet;
		if (!leading && ordering->groups)
			leading = ordering;
	}
	vec_each(placing, &(leading ?: first)->placings) {
		table_text(&table, TONE_BOLD, placing->audit->name);
		for (const struct ordering *ordering = first; ordering < end; ordering++)
			add_placing(&table, ordering, placing->audit);
	}
	page_heading(page, 3, "%s", first->axis->title);
	page_table(page, &table);
	if (split.unmet)
		page_paragraph(page, TONE_WARN, "%s", ordering_caveat(&split).text);
}

void section_orderings(struct page *page, const struct report *report)
{
	scoped(orderings_free) ordering_list orderings = { 0 };
	size_t first = 0;

	orderings_make(report, &orderings);
	if (!orderings.count)
		return;
	page_heading(page, 2, "Axis by axis");
	page_paragraph(
		page, TONE_DIM,
		"Each column has its own order, in brackets: 1 is best, = is a tie, and - is "
		"left out. The orders do not add up.");
	for (size_t end = 1; end <= orderings.count; end++)
		if (end == orderings.count ||
		    orderings.items[end].axis != orderings.items[first].axis) {
			list_axis(page, &orderings.items[first], &orderings.items[end]);
			first = end;
		}
}

void section_portraits(struct page *page, const struct report *report)
{
	if (report->subjects.count)
		page_heading(page, 2, "Portraits");
	vec_each(subject, &report->subjects) {
		autofree char *portrait = portrait_write(&subject->audit);

		page_heading(page, 3, "%s%s", subject->audit.name,
			     subject->audit.published ? ", from the paper" : "");
		page_paragraph(page, TONE_PLAIN, "%s", portrait);
	}
}
