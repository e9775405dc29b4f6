#include "report/fix.h"

#include "report/sections.h"

static void closed_by(const struct fix *fix, const struct attempt *attempt, string_list *keys)
{
	vec_each(target, &attempt->targets)
		if (fix_closed(fix, *target) && !string_list_has(keys, *target))
			string_list_add(keys, *target);
}

static void print_changes(struct page *page, const struct fix *fix)
{
	page_heading(page, 3, "What that changes, and closes");
	page_open_list(page, false);
	vec_each(attempt, &fix->attempts) {
		scoped(string_list_free) string_list keys = { 0 };
		autofree char *change = edit_describe(&attempt->edit),
			      *lead = xasprintf("%s:", change), *text = NULL;

		closed_by(fix, attempt, &keys);
		text = join_some(&keys, ", ", 4);
		if (attempt->state == ATTEMPT_KEPT)
			page_item(page, lead, TONE_GOOD, keys.count ? text : "the others need it");
	}
	page_close_list(page);
}

static void print_verdicts(struct page *page, const struct fix *fix)
{
	const struct fix_trial *trials[] = { &fix->before, &fix->after };
	autotable struct table table = { 0 };

	table_columns(&table, "");
	array_each(question, questions)
		table_left_column(&table, question->title);
	array_each(trial, trials) {
		table_text(&table, TONE_BOLD, trial == trials ? "Before" : "After");
		array_each(answer, (*trial)->qualification.on)
			table_text(&table, verdict_tones[answer->verdict],
				   verdict_names[answer->verdict]);
	}
	page_heading(page, 3, "Verdicts");
	page_table(page, &table);
}

static void print_left(struct page *page, const struct fix *fix)
{
	page_heading(page, 3,
		     fix->after.findings.count ? "What is left"
					       : "No high or medium finding is left");
	page_open_list(page, false);
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		vec_each(finding, &fix->after.findings) {
			autofree char *lead = xasprintf(
				"%s%s, %s.", severity_names[severity],
				fix_opened(fix, finding) ? " and new with these changes" : "",
				finding->text);
			autofree char *why = fix_why_left(fix, finding);

			if (finding->severity == severity)
				page_item(page, lead, tone_of(severity_names[severity]), why);
		}
	page_close_list(page);
}

void fix_print(const struct fix *fix, FILE *out)
{
	struct page page = { out, &page_text };

	page_heading(&page, 2, "Fix");
	if (!fix->paste) {
		page_paragraph(&page, TONE_PLAIN,
			       "No change closed a finding without breaking something.");
		return print_left(&page, fix);
	}
	page_paragraph(&page, fix->workload_tested ? TONE_PLAIN : TONE_WARN,
		       "%s. It was started and audited, %s", fix->terms,
		       fix->workload_tested
			       ? "and the workload ran in it."
			       : "but no --workload was given, so it may break your work.");
	/* On one line and unindented, so that it can be pasted. */
	terminal_print(out, TONE_ACCENT, "\n%s\n", fix->paste);
	print_changes(&page, fix);
	print_verdicts(&page, fix);
	print_left(&page, fix);
}

static void write_verdicts(struct json_writer *json, const char *key, const struct fix_trial *trial)
{
	json_open_row(json, key);
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		json_put_string(json, questions[question].key,
				verdict_names[trial->qualification.on[question].verdict]);
	json_close_object(json);
}

static void write_attempt(struct json_writer *json, const struct fix *fix,
			  const struct attempt *attempt)
{
	static const char *const results[] = { [ATTEMPT_KEPT] = "kept",
					       [ATTEMPT_BROKE] = "backed-out",
					       [ATTEMPT_USELESS] = "useless" };
	scoped(string_list_free) string_list keys = { 0 };
	autofree char *change = edit_describe(&attempt->edit);

	if (attempt->state == ATTEMPT_KEPT)
		closed_by(fix, attempt, &keys);
	json_open_row(json, NULL);
	json_put_string(json, "change", change);
	json_put_string(json, "result", results[attempt->state]);
	json_put_strings(json, "closed", &keys);
	json_put_string(json, "error", attempt->error);
	json_close_object(json);
}

void fix_write_json(struct json_writer *json, const struct fix *fix)
{
	json_open_object(json, "fix");
	json_put_string(json, "paste", fix->paste ? fix->concealed : NULL);
	json_put_bool(json, "workload_tested", fix->workload_tested);
	json_put_u64(json, "trials", fix->trials);
	write_verdicts(json, "before", &fix->before);
	write_verdicts(json, "after", &fix->after);
	json_open_array(json, "changes");
	vec_each(attempt, &fix->attempts)
		write_attempt(json, fix, attempt);
	json_close_array(json);
	json_open_array(json, "left");
	vec_each(finding, &fix->after.findings) {
		autofree char *why = fix_why_left(fix, finding);

		json_open_row(json, NULL);
		json_put_string(json, "id", finding->id);
		json_put_string(json, "severity", severity_names[finding->severity]);
		json_put_string(json, "item", finding->item);
		json_put_bool(json, "new", fix_opened(fix, finding));
		json_put_string(json, "because", why);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}
