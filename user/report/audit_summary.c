#include "report/audit_summary.h"

#include "base/buffer.h"
#include "page/table.h"
#include "report/assess/report.h"

#define FINDINGS_SHOWN 7
#define TEXT_LIMIT 400

static enum tone tone_of(const char *word)
{
	static const struct {
		const char *word;
		enum tone tone;
	} tones[] = {
		{ "pass", TONE_GOOD },	       { "partial", TONE_WARN },
		{ "fail", TONE_BAD },	       { "inconclusive", TONE_WARN },
		{ "skipped", TONE_DIM },       { "high", TONE_BAD },
		{ "medium", TONE_WARN },       { "not-exposed", TONE_BAD },
		{ "engine-blocks", TONE_BAD }, { "qualifies", TONE_GOOD },
		{ "caveats", TONE_WARN },      { "fails", TONE_BAD },
	};

	array_each(row, tones)
		if (streq(row->word, word))
			return row->tone;
	return TONE_PLAIN;
}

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

/* Gives how many of this severity the axis has. Adds the one at `place`, if there is room. */
static size_t add_finding(struct table *table, const cJSON *axis, const char *severity,
			  size_t place)
{
	const cJSON *finding;
	size_t seen = 0;

	cJSON_ArrayForEach(finding, json_array(axis, "findings")) {
		if (!streq(json_string(finding, "severity"), severity) || seen++ != place ||
		    table->cells.count / table->columns.count >= FINDINGS_SHOWN)
			continue;
		table_cell(table, tone_of(severity), "%s", severity);
		table_cell(table, TONE_PLAIN, "%.*s", TEXT_LIMIT, text_of(finding, "text"));
	}
	return seen;
}

/* Within a severity the axes take turns, so that one with many findings hides no other's. */
static void print_findings(const cJSON *axes, FILE *out)
{
	static const char *const severities[] = { "high", "medium", "low" };
	autotable struct table table = { .indent = 2 };
	size_t total = 0;
	const cJSON *axis;

	table_left_column(&table, "");
	table_left_column(&table, "");
	array_each(severity, severities)
		for (size_t place = 0; place < FINDINGS_SHOWN; place++)
			cJSON_ArrayForEach(axis, axes) {
				size_t count = add_finding(&table, axis, *severity, place);

				total += place == 0 ? count : 0;
			}
	if (!total)
		return;
	terminal_print(out, TONE_BOLD, "\nFindings\n");
	table_print(&table, out);
	if (total > FINDINGS_SHOWN)
		terminal_print(out, TONE_DIM,
			       "  and %zu more; --json has them all, with the evidence\n",
			       total - FINDINGS_SHOWN);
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

static void print_layers(const cJSON *layers, FILE *out)
{
	autotable struct table table = { .indent = 2 };
	const cJSON *layer;

	for (int column = 0; column < 4; column++)
		table_left_column(&table, "");
	cJSON_ArrayForEach(layer, layers) {
		table_cell(&table, TONE_PLAIN, "%s", text_of(layer, "id"));
		table_cell(&table, tone_of(text_of(layer, "result")), "%s",
			   text_of(layer, "result"));
		table_cell(&table, TONE_DIM, "%s", text_of(layer, "basis"));
		table_cell(&table, TONE_PLAIN, "%.*s", TEXT_LIMIT, text_of(layer, "detail"));
	}
	terminal_print(out, TONE_BOLD, "\nLayers\n");
	table_print(&table, out);
}

static void print_indented(const char *heading, const char *text, FILE *out)
{
	autofree char *copy = xstrdup(text);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line; heading = "") {
		terminal_print(out, TONE_ACCENT, "  %-14s", heading);
		terminal_print(out, TONE_PLAIN, "%s\n", line);
	}
}

static void print_remedies(const cJSON *layers, FILE *out)
{
	const cJSON *layer;
	bool any = false;

	cJSON_ArrayForEach(layer, layers) {
		if (!json_string(layer, "remedy"))
			continue;
		if (!any)
			terminal_print(out, TONE_BOLD, "\nTo turn on what worked\n");
		any = true;
		print_indented(text_of(layer, "id"), text_of(layer, "remedy"), out);
		print_indented("  with", text_of(layer, "policy"), out);
	}
}

void audit_summary_print(const cJSON *audit, FILE *out)
{
	const cJSON *axes = json_object(audit, "axes");
	const cJSON *layers = json_array(json_object(axes, "stackability"), "layers");
	bool layers_wanted =
		json_is_true(json_object(audit, "settings"), "stack") ||
		cJSON_GetArraySize(axes) == 1 ||
		streq(json_string(json_object(audit, "subject"), "adapter"), "process");

	print_subject(audit, out);
	print_findings(axes, out);
	print_axes(axes, out);
	if (layers && layers_wanted) {
		print_layers(layers, out);
		print_remedies(layers, out);
	}
}

void audit_summary_print_verdicts(const cJSON *audit, FILE *out)
{
	autoreport struct report report = { 0 };

	report_add_subject(&report, NULL, audit, false);
	terminal_print(out, TONE_BOLD, "Verdicts");
	for (enum question question = 0; question < QUESTION_COUNT; question++) {
		const char *verdict =
			verdict_names[report.subjects.items->qualification.on[question].verdict];

		terminal_print(out, TONE_PLAIN, "%s%s: ", question ? ", " : "  ",
			       questions[question].key);
		terminal_print(out, tone_of(verdict), "%s", verdict);
	}
	terminal_print(
		out, TONE_DIM,
		"\nFor the reasons, save the audit with -o FILE.json and run `sandgauge report FILE.json`.\n");
}
