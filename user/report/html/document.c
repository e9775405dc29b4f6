/* The HTML report: one file, with no script and nothing to fetch. */
#include "audit/view.h"
#include "base/date.h"
#include "base/embed.h"
#include "base/version.h"
#include "page/markup.h"
#include "report/html/figures.h"
#include "report/render.h"
#include "report/sections.h"
#include "verdict/narrative.h"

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
static void write_reason(FILE *out, const char *reason, bool deciding)
{
	autofree char *copy = xstrdup(reason);

	markup(out, "<p class=\"%s\">", deciding ? "reason" : "reason dim");
	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, " ");

		markup(out, strchr(word, '-') ? "<span>%s</span>%s" : "%s%s", word,
		       rest ? " " : "");
	}
	fputs("</p>", out);
}

static void write_cell(FILE *out, enum question question, const struct question_answer *answer)
{
	const char *verdict = verdict_names[answer->verdict];

	markup(out, "<td class=\"is-%s\" data-question=\"%s\"><p class=\"verdict\">",
	       tone_class(verdict_tones[answer->verdict]), questions[question].title);
	icon_inline(out, verdict);
	markup(out, "%s</p>", verdict);
	vec_each(reason, &answer->reasons)
		write_reason(out, *reason, reason == answer->reasons.items);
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

static void write_group(FILE *out, const struct report *report, const struct question_group *group)
{
	if (!group_has_row(group, report->subjects.items))
		return;
	markup(out, "<h2>%s</h2>\n<table class=\"matrix\" aria-label=\"%s\">\n<thead><tr><td></td>",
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
			write_cell(out, question, &subject->qualification.on[question]);
		fputs("</tr>\n", out);
	}
	fputs("</tbody>\n</table>\n", out);
}

static void write_glance_row(FILE *out, const struct assessed *subject)
{
	markup(out, "<tr><th scope=\"row\">%s</th>", subject->audit.name);
	array_each(group, question_groups)
		for (enum question question = group->first; question < group->end; question++) {
			enum verdict verdict = subject->qualification.on[question].verdict;

			markup(out, "<td class=\"is-%s\" title=\"%s\">",
			       tone_class(verdict_tones[verdict]), verdict_names[verdict]);
			icon_inline(out, verdict_names[verdict]);
			markup(out, "<span>%s</span></td>", verdict_names[verdict]);
		}
	fputs("</tr>\n", out);
}

/* Every verdict on one screen. The reasons follow further down. */
static void write_glance(FILE *out, const struct report *report)
{
	if (!report_has_audits(report))
		return;
	fputs("<table class=\"glance\" aria-label=\"All verdicts\">\n<thead><tr><td rowspan=\"2\"></td>",
	      out);
	array_each(group, question_groups)
		markup(out, "<th scope=\"colgroup\" class=\"eyebrow\" colspan=\"%d\">%s</th>",
		       (int)(group->end - group->first), group->title);
	fputs("</tr><tr>", out);
	array_each(group, question_groups)
		for (enum question question = group->first; question < group->end; question++)
			markup(out, "<th scope=\"col\"><span>%s</span></th>",
			       questions[question].title);
	fputs("</tr></thead>\n<tbody>\n", out);
	vec_each(subject, &report->subjects)
		if (!subject->audit.published)
			write_glance_row(out, subject);
	fputs("</tbody>\n</table>\n", out);
}

static void write_matrix(struct page *page, const struct report *report)
{
	array_each(group, question_groups)
		write_group(page->out, report, group);
	section_provenance(page, report);
	page_open_fold(page, "Separate questions, and no overall score. How each is decided");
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
	fputs("<h2>Portraits</h2>\n<div class=\"cards\">\n", out);
	vec_each(subject, &report->subjects) {
		autofree char *portrait = portrait_write(&subject->audit);

		markup(out,
		       "<article class=\"card\"><h3>%s<small>%s</small></h3><p>%s</p></article>\n",
		       subject->audit.name, subject->audit.published ? "from the paper" : "",
		       portrait);
	}
	fputs("</div>\n", out);
}

static void draw_axes(FILE *out, const struct report *report)
{
	autovec audit_list audits = { 0 };

	vec_each(subject, &report->subjects)
		*vec_push(&audits) = &subject->audit;
	vec_each(axis, &report->subjects.items->audit.axes)
		if (axis->view->draw)
			axis->view->draw(out, &audits);
}

void report_write_html(const struct report *report, FILE *out)
{
	struct page page = { out, &page_html };

	write_head(out, report);
	fputs("<body>\n", out);
	icons_define(out);
	write_masthead(out, report);
	fputs("<main>\n", out);
	if (report->subjects.count) {
		section_lead(&page, report);
		write_glance(out, report);
		section_policy(&page, report);
		section_advice(&page, report);
		write_matrix(&page, report);
		section_unknown_axes(&page, report);
		section_findings(&page, report);
		draw_axes(out, report);
		figure_orderings(out, report);
		section_readings(&page, report);
		write_portraits(out, report);
	}
	figure_threads(out, report);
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
