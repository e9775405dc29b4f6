/* The HTML report: one file, with no script and nothing to fetch. */
#include "audit/view.h"
#include "base/date.h"
#include "base/embed.h"
#include "base/version.h"
#include "page/markup.h"
#include "report/cause_set.h"
#include "report/html/figures.h"
#include "report/record/runs.h"
#include "report/render.h"
#include "report/sections.h"
#include "verdict/narrative.h"

/* With more subjects, each picture shows the worst so many, and folds the rest. */
#define PICTURES_SHOWN 6

EMBED_FILE(style_sheet, "user/report/html/report.css");

static struct phrase report_title(const struct report *report)
{
	autovec name_list names = { 0 };

	vec_each(subject, &report->subjects)
		if (!subject->audit.published)
			*vec_push(&names) = subject->audit.name;
	vec_each(recording, &report->recordings)
		if (!report_has_audits(report))
			*vec_push(&names) = recording->name;
	row_each(run, &report->runs)
		if (!report_has_audits(report))
			*vec_push(&names) = run->assessed.audit.name;
	if (!names.count)
		*vec_push(&names) = "The paper's products";
	return name_some(&names, 3);
}

static void write_head(FILE *out, const struct report *report)
{
	markup(out,
	       "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	       "<meta http-equiv=\"Content-Security-Policy\""
	       " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	       "<meta name=\"color-scheme\" content=\"light dark\">\n"
	       "<title>%s - sandgauge report</title>\n",
	       report_title(report).text);
	fprintf(out, "<style>\n%s</style>\n</head>\n", style_sheet);
}

static struct phrase occasion(const struct saved_audit *audit)
{
	struct phrase text;

	snprintf(text.text, sizeof(text.text), "%s under Linux %.48s, %.24s",
		 date_format(date_from_iso(audit->time)).text,
		 json_text(audit->json, "host.kernel") ?: "unknown",
		 json_text(audit->json, "host.arch") ?: "unknown processor");
	return text;
}

static void write_masthead(FILE *out, const struct report *report)
{
	scoped(string_list_free) string_list occasions = { 0 };

	markup(out,
	       "<header>\n<p class=\"brand\"><svg class=\"icon\" viewBox=\"0 0 16 16\""
	       " aria-hidden=\"true\"><path d=\"M3 1.5h10L3 14.5h10z\"/>"
	       "<path class=\"sand\" d=\"m8 9.5 4 5H4z\"/></svg>sandgauge report</p>\n<h1>%s</h1>\n",
	       report_title(report).text);
	vec_each(subject, &report->subjects)
		if (!subject->audit.published &&
		    !string_list_has(&occasions, occasion(&subject->audit).text))
			string_list_add(&occasions, occasion(&subject->audit).text);
	if (occasions.count)
		markup(out, "<p class=\"dim\">Audited %s%s.</p>\n", occasions.items[0],
		       occasions.count > 1 ? ", and on other days or hosts" : "");
	fputs("</header>\n", out);
}

/* A browser would break a line inside CVE-2025-31133. */
static void write_reason(FILE *out, const char *reason, const char *home, bool deciding)
{
	autofree char *copy = with_tilde(reason, home);

	markup(out, "<p class=\"%s\">", deciding ? "reason" : "reason dim");
	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, " ");

		markup(out, strchr(word, '-') ? "<span>%s</span>%s" : "%s%s", word,
		       rest ? " " : "");
	}
	fputs("</p>", out);
}

static void write_cell(FILE *out, const struct assessed *subject, enum question question)
{
	const struct question_answer *answer = &subject->qualification.on[question];
	const char *verdict = verdict_names[answer->verdict];

	markup(out, "<td class=\"is-%s\" data-question=\"%s\"><p class=\"verdict\">",
	       tone_class(verdict_tones[answer->verdict]), questions[question].title);
	icon_inline(out, verdict);
	markup(out, "%s</p>", verdict);
	vec_each(reason, &answer->reasons)
		write_reason(out, *reason, subject->audit.home, reason == answer->reasons.items);
	fputs("</td>\n", out);
}

static void write_row_heading(FILE *out, const struct saved_audit *audit, bool of_engine)
{
	autofree char *arguments = subject_arguments(audit);

	markup(out, "<tr><th scope=\"row\">%s", audit->name);
	if (of_engine)
		markup(out, "<small>%s</small><small>%s</small>", engine_description(audit).text,
		       audit->class ?: "");
	else if (*arguments)
		markup(out, "<small class=\"arguments\">%s</small>", clipped(arguments, 160).text);
	fputs(audit->published ? "<small class=\"tag\">from the paper</small></th>\n" : "</th>\n",
	      out);
}

/* Whether an axis was run, or a verdict reached, that bears on these questions. */
static bool was_asked(const struct report *report, const struct question_group *group)
{
	vec_each(subject, &report->subjects) {
		for (enum question question = group->first; question < group->end; question++)
			if (subject->qualification.on[question].verdict != VERDICT_UNKNOWN)
				return true;
		vec_each(axis, &subject->audit.axes)
			if (axis->json &&
			    axis_is_of_setup(axis) == (group->first >= FIRST_SETUP_QUESTION))
				return true;
	}
	return false;
}

static void write_group(FILE *out, const struct report *report, const struct question_group *group)
{
	if (!group_has_row(group, report->subjects.items))
		return;
	if (!was_asked(report, group))
		return markup(out,
			      "<p class=\"dim\">%s: unknown, since its axes were not run.</p>\n",
			      group->title);
	markup(out, "<h3>%s</h3>\n<table class=\"matrix\" aria-label=\"%s\">\n<thead><tr><td></td>",
	       group->title, group->title);
	for (enum question question = group->first; question < group->end; question++)
		markup(out, "<th scope=\"col\">%s<small>%s</small></th>", questions[question].title,
		       questions[question].asks);
	fputs("</tr></thead>\n<tbody>\n", out);
	vec_each(subject, &report->subjects) {
		if (!group_has_row(group, subject))
			continue;
		write_row_heading(out, &subject->audit, group->first < FIRST_SETUP_QUESTION);
		for (enum question question = group->first; question < group->end; question++)
			write_cell(out, subject, question);
		fputs("</tr>\n", out);
	}
	fputs("</tbody>\n</table>\n", out);
}

static void write_glance_row(FILE *out, const struct report *report, const struct assessed *subject)
{
	markup(out, "<tr><th scope=\"row\">%s</th>", subject->audit.name);
	array_each(group, question_groups(report))
		for (enum question question = group->first; question < group->end; question++) {
			enum verdict verdict = subject->qualification.on[question].verdict;

			markup(out, "<td class=\"is-%s\" title=\"%s\">",
			       tone_class(verdict_tones[verdict]), verdict_names[verdict]);
			icon_inline(out, verdict_names[verdict]);
			markup(out, "<span>%s</span></td>", verdict_names[verdict]);
		}
	fputs("</tr>\n", out);
}

/* Every verdict of every audit, the worst audit first. */
static void write_glance(FILE *out, const struct report *report)
{
	autovec subject_list subjects = { 0 };

	subjects_by_gravity(report, &subjects);
	fputs("<table class=\"glance\" aria-label=\"All verdicts\">\n<thead><tr><td rowspan=\"2\"></td>",
	      out);
	array_each(group, question_groups(report))
		markup(out, "<th scope=\"colgroup\" class=\"eyebrow\" colspan=\"%d\">%s</th>",
		       (int)(group->end - group->first), group->title);
	fputs("</tr><tr>", out);
	array_each(group, question_groups(report))
		for (enum question question = group->first; question < group->end; question++)
			markup(out, "<th scope=\"col\"><span>%s</span></th>",
			       questions[question].title);
	fputs("</tr></thead>\n<tbody>\n", out);
	vec_each(subject, &subjects)
		write_glance_row(out, report, *subject);
	fputs("</tbody>\n</table>\n", out);
}

/* The verdicts stand once: with their reasons for one audit, and at a glance for several. */
static void write_verdicts(struct page *page, const struct report *report, size_t audits)
{
	page_heading(page, 2, "Verdicts");
	if (audits > 1) {
		write_glance(page->out, report);
		page_open_fold(page, "The reason for each verdict%s",
			       report->paper_credit ? ", and the paper's products" : "");
	}
	array_each(group, question_groups(report))
		write_group(page->out, report, group);
	if (audits > 1)
		page_close_fold(page);
	section_provenance(page, report);
	page_open_fold(page, "How each is decided; there is no overall score");
	page_open_list(page, false);
	array_each(question, questions)
		page_item(page, question->title, TONE_BOLD, question->rule);
	page_item(
		page, "Otherwise", TONE_BOLD,
		"Anything between has caveats. What was not measured is unknown, and never safe.");
	page_close_list(page);
	page_close_fold(page);
}

static void write_portraits(FILE *out, const struct report *report)
{
	fputs("<details><summary>A portrait of each subject</summary><div class=\"cards\">\n", out);
	vec_each(subject, &report->subjects) {
		autofree char *portrait = portrait_write(&subject->audit);

		markup(out,
		       "<article class=\"card\"><h3>%s<small>%s</small></h3><p>%s</p></article>\n",
		       subject->audit.name, subject->audit.published ? "from the paper" : "",
		       portrait);
	}
	fputs("</div></details>\n", out);
}

/* `all` is NULL for those that are folded away. */
static void draw_audits(FILE *out, const audit_list *audits, const audit_list *all, bool of_setup)
{
	vec_each(axis, &audits->items[0]->axes)
		if (axis->view->draw && axis_is_of_setup(axis) == of_setup &&
		    (all || !axis->view->draws_all))
			axis->view->draw(out, axis->view->draws_all ? all : audits);
}

static void draw_axes(struct page *page, const struct report *report, bool of_setup)
{
	autovec audit_list shown = { 0 }, folded = { 0 }, all = { 0 };
	autovec subject_list subjects = { 0 };

	subjects_by_gravity(report, &subjects);
	vec_each(subject, &subjects)
		*vec_push(&all) = *vec_push(shown.count < PICTURES_SHOWN ? &shown : &folded) =
			&(*subject)->audit;
	vec_each(subject, &report->subjects)
		if (subject->audit.published && !of_setup)
			*vec_push(&shown) = &subject->audit;
	if (shown.count)
		draw_audits(page->out, &shown, &all, of_setup);
	if (!folded.count)
		return;
	page_open_fold(page, "%s of the other %zu",
		       of_setup ? "The boundaries" : "The same pictures", folded.count);
	draw_audits(page->out, &folded, NULL, of_setup);
	page_close_fold(page);
}

static void write_answer(FILE *out, const struct report *report, const subject_list *audits)
{
	autofree char *answer = answer_write_all(report);
	autofree char *gaps = audits->count == 1 ? answer_gaps(*audits->items) : NULL;

	if (audits->count)
		markup(out, "<p class=\"answer is-%s\">%s</p>\n",
		       tone_class(answer_tone(*audits->items)), answer);
	if (gaps)
		markup(out, "<p class=\"dim\">Not measured: %s</p>\n", gaps);
}

/* With many subjects, what has a row for each of them is there for whoever opens it. */
static void write_long_figure(struct page *page, const struct report *report, size_t audits,
			      const char *title,
			      void (*figure)(FILE *out, const struct report *report))
{
	if (audits > PICTURES_SHOWN)
		page_open_fold(page, "%s", title);
	figure(page->out, report);
	if (audits > PICTURES_SHOWN)
		page_close_fold(page);
}

void report_write_html(const struct report *report, FILE *out)
{
	struct page page = { out, &page_html };
	autovec subject_list audits = { 0 };
	bool is_comparison;

	subjects_by_gravity(report, &audits);
	is_comparison = audits.count > 1 && audits.count <= PICTURES_SHOWN;
	write_head(out, report);
	fputs("<body>\n", out);
	icons_define(out);
	write_masthead(out, report);
	markup(out, "<main class=\"%s\">\n", report->subjects.count == 1 ? "of-one" : "of-many");
	if (report->subjects.count) {
		write_answer(out, report, &audits);
		section_policy(&page, report);
		draw_axes(&page, report, true);
		/* A comparison of a few begins with its table. */
		if (!is_comparison)
			figure_causes(out, report);
		write_verdicts(&page, report, audits.count);
		write_portraits(out, report);
		if (is_comparison)
			figure_causes(out, report);
		section_unknown_axes(&page, report);
		section_advice(&page, report);
		draw_axes(&page, report, false);
	} else {
		section_policy(&page, report);
	}
	section_runs(&page, report);
	if (report->subjects.count > 1)
		write_long_figure(&page, report, audits.count, "Each measure, side by side",
				  figure_orderings);
	write_long_figure(&page, report, audits.count, "What each thread called", figure_threads);
	section_cost(&page, report);
	section_readings(&page, report);
	section_audit_evidence(&page, report);
	vec_each(recording, &report->recordings) {
		if (recording->subject != UNKNOWN)
			continue;
		page_heading(&page, 2, "Evidence in %s", recording->name);
		section_recording(&page, recording);
	}
	markup(out,
	       "</main>\n<footer>Made by sandgauge %s from saved documents. A hostile guest can lie to "
	       "its probe; landings, filters and layers are read on the host.</footer>\n"
	       "</body>\n</html>\n",
	       sandgauge_version);
}
