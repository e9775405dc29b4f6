#include "report/fix.h"

#include <ctype.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/shell.h"
#include "base/string_set.h"
#include "report/cause.h"
#include "report/sections.h"

#define OUTPUT_LINES ((size_t)20)

static void closed_by(const struct fix *fix, const struct tried_edit *attempt, string_list *keys)
{
	vec_each(target, &attempt->targets)
		if (fix_closed(fix, *target) && !string_list_has(keys, *target))
			string_list_add(keys, *target);
}

/* Why a finding that the change took away is not called closed, or NULL. */
static const char *left_unknown(const struct fix *fix, const struct tried_edit *attempt)
{
	vec_each(target, &attempt->targets)
		if (attempt->state == ATTEMPT_KEPT && fix_why_unknown(fix, *target))
			return fix_why_unknown(fix, *target);
	return NULL;
}

static printf_like(3) void print_item(struct page *page, const struct fix *fix, const char *format,
				      ...)
{
	autofree char *text = formatted(format);
	autofree char *brief =
		with_tilde(text, json_text(fix->before.document, "axes.boundary.home"));

	*brief = (char)toupper((unsigned char)*brief);
	page_item(page, NULL, TONE_PLAIN, brief);
}

/* To be freed. */
static char *describe_effect(const struct fix *fix, const struct tried_edit *attempt)
{
	scoped(string_list_free) string_list closed = { 0 }, eased = { 0 };
	autofree char *rules = NULL;

	vec_each(key, &attempt->targets) {
		autofree char *rule = xstrndup(*key, strcspn(*key, " "));

		if (fix_closed(fix, *key) || fix_eased(fix, *key))
			string_set_add(fix_closed(fix, *key) ? &closed : &eased, rule);
	}
	rules = join_some(closed.count ? &closed : &eased, ", ", 4);
	if (closed.count || eased.count)
		return xasprintf("%s %s", closed.count ? "closes" : "narrows", rules);
	if (left_unknown(fix, attempt))
		return xasprintf("not known to close it, since %s", left_unknown(fix, attempt));
	return xstrdup("the others need it");
}

/* The everyday work that it stops and a workload would not show, to be freed; or NULL. */
static char *warning_about(const struct fix *fix, const struct edit *edit)
{
	autovec name_list peers = { 0 };

	vec_each(finding, &fix->before.findings)
		if (edit->kind == EDIT_NETWORK && streq(finding->id, "neighbours.network"))
			*vec_push(&peers) = finding->item;
	if (peers.count)
		return xasprintf(
			"It then cannot reach %s either; leave this change out if it must.",
			name_some(&peers, 3).text);
	return edit_warning(edit) ? xstrdup(edit_warning(edit)) : NULL;
}

static void print_changes(struct page *page, const struct fix *fix)
{
	vec_each(attempt, &fix->attempts) {
		autofree char *change = edit_describe(&attempt->edit),
			      *effect = describe_effect(fix, attempt);
		autofree char *warning = warning_about(fix, &attempt->edit);

		if (attempt->state == ATTEMPT_KEPT)
			print_item(page, fix, "%s: %s.%s%s", change, effect, warning ? " " : "",
				   warning ?: "");
	}
}

static void print_verdicts(struct page *page, const struct fix *fix)
{
	scoped(string_list_free) string_list moved = { 0 };
	autofree char *text = NULL;

	for (enum question question = 0; question < QUESTION_COUNT; question++) {
		enum verdict before = fix->before.qualification.on[question].verdict;
		enum verdict after = fix->after.qualification.on[question].verdict;

		if (before != after)
			say(&moved, "%s from %s to %s", questions[question].key,
			    verdict_names[before], verdict_names[after]);
	}
	text = join(&moved, ", ");
	page_paragraph(page, TONE_BOLD, "That moves %s.%s", moved.count ? text : "no verdict",
		       fix->after.findings.count ? "" : " No high or medium finding is left.");
}

/* What is left in one sandbox or in several, for one reason. */
struct leftover {
	enum severity severity;
	char *text;
	name_list sandboxes;
};

typedef VEC(struct leftover) leftover_list;

static void leftovers_free(leftover_list *leftovers)
{
	vec_each(leftover, leftovers) {
		free(leftover->text);
		vec_free(&leftover->sandboxes);
	}
	vec_free(leftovers);
}

static void add_leftover(leftover_list *leftovers, const struct fix *fix,
			 const struct finding *finding)
{
	autofree char *why = fix_why_left(fix, finding);
	autofree char *text =
		xasprintf("%s%s. %s", finding->text,
			  fix_opened(fix, finding) ? ", which is new with these changes" : "", why);
	struct leftover *found = NULL;

	vec_each(leftover, leftovers)
		if (leftover->severity == finding->severity && streq(leftover->text, text))
			found = leftover;
	if (!found)
		*(found = vec_push(leftovers)) = (struct leftover){ finding->severity, take(text) };
	*vec_push(&found->sandboxes) = fix->before.audit.name;
}

/* A medium finding about the engine that was there before is only counted. */
static bool is_folded(const struct fix *fix, const struct finding *finding)
{
	autofree char *axis = xstrndup(finding->id, strcspn(finding->id, "."));

	return finding->severity != SEVERITY_HIGH && !fix_opened(fix, finding) &&
	       !axis_is_of_setup(saved_axis(&fix->after.audit, axis));
}

static void print_left(const fix_list *fixes, bool verbose, FILE *out)
{
	scoped(leftovers_free) leftover_list leftovers = { 0 }, folded = { 0 };
	struct page page = { out, &page_text };

	vec_each(fix, fixes)
		vec_each(finding, &fix->after.findings)
			if (!fix->failure)
				add_leftover(!verbose && is_folded(fix, finding) ? &folded
										 : &leftovers,
					     fix, finding);
	if (!leftovers.count && !folded.count)
		return;
	page_heading(&page, 2, "What is left");
	page_open_list(&page, false);
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		vec_each(leftover, &leftovers)
			if (leftover->severity == severity)
				print_item(
					&page, fixes->items, "%s%s%s: %s", severity_names[severity],
					fixes->count > 1 ? ", in " : "",
					fixes->count > 1 ? name_some(&leftover->sandboxes, 3).text
							 : "",
					leftover->text);
	if (folded.count)
		print_item(&page, fixes->items, "%s about the engine, which --verbose lists.",
			   counted(folded.count, "medium finding", "medium findings").text);
	page_close_list(&page);
}

/* The changes that stop everyday work. */
static void list_warnings(const struct fix *fix, string_list *warnings)
{
	vec_each(attempt, &fix->attempts) {
		autofree char *change = edit_describe(&attempt->edit);
		autofree char *warning = warning_about(fix, &attempt->edit);

		if (attempt->state == ATTEMPT_KEPT && warning)
			say(warnings, "One change is to %s. %s", change, warning);
	}
}

static void print_failure(struct page *page, const struct fix *fix)
{
	autofree char *output = xstrdup(fix->output ?: "");
	autovec name_list lines = { 0 };

	for (char *rest = output, *line; (line = strsep(&rest, "\r\n"));)
		if (*line)
			*vec_push(&lines) = line;
	page_paragraph(page, TONE_BAD, "No change was tried: with nothing changed yet, %s. %s",
		       fix->failure, lines.count ? "Its output ends with:" : "It printed nothing.");
	for (size_t i = lines.count - MIN(lines.count, OUTPUT_LINES); i < lines.count; i++)
		terminal_print(page->out, TONE_PLAIN, "  | %s\n", lines.items[i]);
}

static void print_fix(const struct fix *fix, bool named, FILE *out)
{
	autofree char *title = named ? xasprintf("Fix for %s", fix->before.audit.name) : NULL;
	struct page page = { out, &page_text };

	page_heading(&page, 2, "%s", title ?: "Fix");
	if (fix->failure)
		return print_failure(&page, fix);
	if (!fix->paste)
		return page_paragraph(
			&page, TONE_PLAIN, "%s",
			fix->before.findings.count
				? "No change closed a finding without breaking something."
				: "It has no high or medium finding.");
	page_paragraph(&page, fix->workload_tested ? TONE_PLAIN : TONE_WARN,
		       "%s. It was started and audited, %s",
		       fix->patch.text ? "Use the patch below" : fix->terms,
		       fix->workload_tested
			       ? "and the workload ran in it."
			       : "but no --workload was given, so it may break your work.");
	/* On one line and unindented, so that it can be pasted. */
	if (!fix->patch.text)
		terminal_print(out, TONE_ACCENT, "\n%s\n", fix->paste);
	page_open_list(&page, false);
	print_changes(&page, fix);
	page_close_list(&page);
	print_verdicts(&page, fix);
}

/* Whether the line can go out as it is. A terminal is not even sent what is invisible. */
static bool is_safe(const char *line, FILE *out)
{
	autofree char *plain = xstrdup(line), *escaped = NULL;

	for (char *at = plain; *at; at++)
		if (*at == '\t' || (*at == '\r' && !at[1]))
			*at = ' ';
		else if (iscntrl((unsigned char)*at))
			return false;
	escaped = escape_text(ESCAPE_TERMINAL, plain);
	return streq(escaped, plain) || !isatty(fileno(out));
}

static void print_patch(const struct patch *patch, FILE *out)
{
	autofree char *text = xstrdup(patch->text);
	autofree char *place = patch->directory ? shell_quote(patch->directory) : NULL;
	struct page page = { out, &page_text };
	bool exact = true;

	page_heading(&page, 2, "Patch");
	page_paragraph(&page, TONE_PLAIN,
		       "To apply it, pipe this output or a copy of it to: git%s%s apply%s",
		       place ? " -C " : "", place ?: "",
		       patch->leaves_directory ? " --unsafe-paths" : "");
	fputc('\n', out);
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;)
		if (is_safe(line, out)) {
			fprintf(out, "%s\n", line);
		} else {
			terminal_print(out, TONE_PLAIN, "%s\n", line);
			exact = false;
		}
	if (!exact)
		page_paragraph(
			&page, TONE_WARN,
			"A control character is shown escaped above, so take the patch from --json.");
}

void fixes_print(const fix_list *fixes, const struct patch *patch, bool verbose, FILE *out)
{
	vec_each(fix, fixes)
		print_fix(fix, fixes->count > 1, out);
	print_left(fixes, verbose, out);
	if (patch->text)
		print_patch(patch, out);
}

void patch_write_json(struct json_writer *json, const struct patch *patch)
{
	json_put_string(json, "patch", patch->text ? patch->concealed : NULL);
	json_put_string(json, "patch_directory", patch->text ? patch->directory ?: "." : NULL);
}

static void write_verdicts(struct json_writer *json, const char *key, const struct fix_trial *trial)
{
	json_open_row(json, key);
	for (enum question question = 0; question < trial->qualification.shown; question++)
		json_put_string(json, questions[question].key,
				verdict_names[trial->qualification.on[question].verdict]);
	json_close_object(json);
}

static void write_attempt(struct json_writer *json, const struct fix *fix,
			  const struct tried_edit *attempt)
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
	json_put_string(json, "unknown", left_unknown(fix, attempt));
	json_put_string(json, "error", attempt->error);
	json_close_object(json);
}

void fix_write_json(struct json_writer *json, const struct fix *fix)
{
	scoped(string_list_free) string_list warnings = { 0 };

	list_warnings(fix, &warnings);
	json_open_object(json, "fix");
	json_put_string(json, "paste", fix->paste ? fix->concealed : NULL);
	patch_write_json(json, &fix->patch);
	json_put_strings(json, "warnings", &warnings);
	json_put_bool(json, "workload_tested", fix->workload_tested && !fix->failure);
	json_put_string(json, "workload_failure", fix->failure);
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
