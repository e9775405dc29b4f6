#include "report/audit_summary.h"

#include "audit/view.h"
#include "report/sections.h"

#define FINDINGS_SHOWN 7
#define TEXT_LIMIT 400

static const char *text_of(const cJSON *object, const char *key)
{
	return json_string(object, key) ?: "";
}

static void print_subject(const cJSON *audit, FILE *out)
{
	const cJSON *subject = json_object(audit, "subject"), *fact;
	const char *engine = json_string(subject, "engine"), *class = json_string(subject, "class");
	autobuffer struct buffer line = { 0 };

	if (streq(class, "none"))
		buffer_printf(&line, "no sandbox");
	else if (engine)
		buffer_printf(&line, "%s %s", engine,
			      json_string(subject, "version") ?: "of unknown version");
	else
		buffer_printf(&line, "unknown engine");
	if (class && !streq(class, "none"))
		buffer_printf(&line, ", %s", class);
	if (json_is_true(subject, "hosted"))
		buffer_printf(&line, ", on another host");
	else
		buffer_printf(&line, ", on Linux %s",
			      text_of(json_object(audit, "host"), "kernel"));
	terminal_print(out, TONE_BOLD, "%s", text_of(subject, "name"));
	terminal_print(out, TONE_PLAIN, ": %s\n", line.data);

	buffer_free(&line);
	cJSON_ArrayForEach(fact, json_object(subject, "facts"))
		buffer_printf(&line, "%s%s: %s", line.size ? "; " : "", fact->string,
			      cJSON_GetStringValue(fact) ?: "");
	if (line.size)
		terminal_print(out, TONE_DIM, "%s\n", line.data);
	if (json_string(subject, "caveat"))
		terminal_print(out, TONE_WARN, "This adapter is %s.\n", text_of(subject, "caveat"));
}

static const struct finding *nth_finding(const struct saved_axis *axis, enum severity severity,
					 size_t place)
{
	vec_each(finding, &axis->findings)
		if (finding->severity == severity && !place--)
			return finding;
	return NULL;
}

/* Every high one is shown. Of the rest the axes take turns, so that none hides another's. */
static void print_findings(const struct saved_audit *audit, FILE *out)
{
	autotable struct table table = { .indent = 2 };
	size_t total = 0, shown = 0;

	table_columns(&table, "", "");
	vec_each(axis, &audit->axes)
		total += axis->findings.count;
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		for (size_t place = 0; place < (severity == SEVERITY_HIGH ? total : FINDINGS_SHOWN);
		     place++)
			vec_each(axis, &audit->axes) {
				const struct finding *finding = nth_finding(axis, severity, place);

				if (!finding ||
				    (shown >= FINDINGS_SHOWN && severity != SEVERITY_HIGH))
					continue;
				shown++;
				table_text(&table, tone_of(severity_names[severity]),
					   severity_names[severity]);
				table_cell(&table, TONE_PLAIN, "%.*s", TEXT_LIMIT, finding->text);
				if (severity == SEVERITY_HIGH && finding->remedy) {
					table_text(&table, TONE_PLAIN, "");
					table_cell(&table, TONE_DIM, "%.*s", TEXT_LIMIT,
						   finding->remedy);
				}
			}
	if (!total)
		return;
	terminal_print(out, TONE_BOLD, "\nFindings\n");
	table_print(&table, out);
	if (total > shown)
		terminal_print(out, TONE_DIM,
			       "  and %zu more; --json has them all, with the evidence\n",
			       total - shown);
}

static void print_axes(const cJSON *axes, FILE *out)
{
	autotable struct table table = { .indent = 2 };
	const cJSON *axis;

	for (int column = 0; column < 3; column++)
		table_left_column(&table, "");
	cJSON_ArrayForEach(axis, axes) {
		const char *headline = json_string(axis, "headline");
		const char *reason = json_string(axis, "reason");

		table_cell(&table, TONE_PLAIN, "%s", axis->string);
		table_cell(&table, tone_of(text_of(axis, "verdict")), "%s",
			   text_of(axis, "verdict"));
		table_cell(&table, TONE_PLAIN, "%.*s", TEXT_LIMIT, headline ?: reason ?: "");
		if (!headline || !reason || streq(headline, reason))
			continue;
		table_cell(&table, TONE_PLAIN, "%s", "");
		table_cell(&table, TONE_PLAIN, "%s", "");
		table_cell(&table, TONE_DIM, "%.*s", TEXT_LIMIT, reason);
	}
	terminal_print(out, TONE_BOLD, "\nAxes\n");
	table_print(&table, out);
}

void audit_summary_print(const struct saved_audit *audit, FILE *out)
{
	print_subject(audit->json, out);
	print_findings(audit, out);
	print_axes(json_object(audit->json, "axes"), out);
	vec_each(axis, &audit->axes)
		if (axis_measured(axis) && axis->view->summarise)
			axis->view->summarise(out, audit, axis->json);
}

void audit_summary_print_verdicts(const struct report *report, FILE *out)
{
	struct page page = { out, &page_text };

	if (report->subjects.count > 1) {
		page_heading(&page, 2, "Qualification");
		section_lead(&page, report);
		section_matrix(&page, report);
		section_reasons(&page, report);
		return;
	}
	terminal_print(out, TONE_BOLD, "Verdicts");
	for (enum question question = 0; question < QUESTION_COUNT; question++) {
		enum verdict verdict = report->subjects.items->qualification.on[question].verdict;

		terminal_print(out, TONE_PLAIN, "%s%s: ", question ? ", " : "  ",
			       questions[question].key);
		terminal_print(out, verdict_tones[verdict], "%s", verdict_names[verdict]);
	}
	terminal_print(
		out, TONE_DIM,
		"\nFor the reasons, save the audit with -o FILE.json and run `sandgauge report FILE.json`.\n");
}
