#include "report/diff.h"

#include "base/document.h"
#include "base/phrase.h"
#include "page/markup.h"
#include "page/page.h"

/* A filter that opens wide gains hundreds of calls, which would bury the other changes. */
#define LISTED_OF_A_KIND 25

static void name_kinds(unsigned int kinds, name_list *names)
{
	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++)
		if (kinds & 1U << kind)
			*vec_push(names) = change_kind_names[kind];
}

static void list_changes(struct page *page, const struct diff *diff, enum change_status status)
{
	static const struct {
		const char *title;
		enum tone tone;
	} looks[CHANGE_STATUS_COUNT] = {
		{ "Regressions", TONE_BAD },
		{ "Accepted", TONE_WARN },
		{ "Worse, but not gated", TONE_WARN },
		{ "Improvements", TONE_GOOD },
	};
	size_t counts[CHANGE_KIND_COUNT] = { 0 };

	if (!diff_count(diff, status))
		return;
	page_heading(page, 3, "%s", looks[status].title);
	page_open_list(page, false);
	vec_each(change, &diff->changes) {
		autofree char *lead = NULL;

		if (change->status != status || ++counts[change->kind] > LISTED_OF_A_KIND)
			continue;
		lead = xasprintf("%s %s", change_kind_names[change->kind], change->item);
		page_item(page, lead, looks[status].tone, change->text);
	}
	page_close_list(page);
	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++)
		if (counts[kind] > LISTED_OF_A_KIND)
			page_paragraph(page, TONE_DIM,
				       "And %zu more of the kind '%s'; --json lists all.",
				       counts[kind] - LISTED_OF_A_KIND, change_kind_names[kind]);
}

static void write_page(struct page *page, const struct diff *diff)
{
	size_t failures = diff_count(diff, CHANGE_FAILS);
	autovec name_list gated = { 0 };

	name_kinds(diff->gated & (diff->compared | KIND(UNMEASURED)), &gated);
	page_heading(page, 1, "%s: %s", failures ? "Failed" : "Passed",
		     failures ? counted(failures, "regression", "regressions").text
			      : "no regression");
	page_paragraph(page, TONE_DIM, "From %s to %s, gated on: %s.", diff->old_name,
		       diff->new_name, name_some(&gated, CHANGE_KIND_COUNT).text);
	vec_each(note, &diff->notes)
		page_paragraph(page, TONE_WARN, "%s", *note);
	for (enum change_status status = 0; status < CHANGE_STATUS_COUNT; status++)
		list_changes(page, diff, status);
}

void diff_write_text(const struct diff *diff, FILE *out)
{
	write_page(&(struct page){ out, &page_text }, diff);
}

void diff_write_markdown(const struct diff *diff, FILE *out)
{
	write_page(&(struct page){ out, &page_markdown }, diff);
}

static void put_kinds(struct json_writer *json, const char *key, unsigned int kinds)
{
	autovec name_list names = { 0 };

	name_kinds(kinds, &names);
	json_open_array(json, key);
	vec_each(name, &names)
		json_put_string(json, NULL, *name);
	json_close_array(json);
}

void diff_write_json(const struct diff *diff, FILE *out)
{
	struct json_writer json = { .out = out };

	document_open(&json, NULL, "diff");
	json_put_string(&json, "old", diff->old_name);
	json_put_string(&json, "new", diff->new_name);
	json_put_string(&json, "documents", diff->documents);
	json_put_bool(&json, "passed", !diff_count(diff, CHANGE_FAILS));
	json_put_u64(&json, "regressions", diff_count(diff, CHANGE_FAILS));
	put_kinds(&json, "gated", diff->gated);
	put_kinds(&json, "compared", diff->compared);
	json_open_array(&json, "changes");
	vec_each(change, &diff->changes) {
		json_open_row(&json, NULL);
		json_put_string(&json, "status", change_status_names[change->status]);
		json_put_string(&json, "kind", change_kind_names[change->kind]);
		json_put_string(&json, "item", change->item);
		json_put_string(&json, "text", change->text);
		json_close_object(&json);
	}
	json_close_array(&json);
	json_put_strings(&json, "notes", &diff->notes);
	json_close_object(&json);
}

/* A test for each change, and one for each gated kind that had nothing for the worse. */
void diff_write_junit(const struct diff *diff, FILE *out)
{
	unsigned int clean = diff->gated & (diff->compared | KIND(UNMEASURED));
	autovec name_list clean_names = { 0 };

	vec_each(change, &diff->changes)
		if (change->status != CHANGE_IMPROVES)
			clean &= ~(1U << change->kind);
	name_kinds(clean, &clean_names);
	markup(out,
	       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
	       "<testsuite name=\"sandgauge diff %s %s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\""
	       " skipped=\"%zu\">\n",
	       diff->old_name, diff->new_name, diff->changes.count + clean_names.count,
	       diff_count(diff, CHANGE_FAILS),
	       diff_count(diff, CHANGE_ACCEPTED) + diff_count(diff, CHANGE_UNGATED));
	vec_each(change, &diff->changes) {
		const char *kind = change_kind_names[change->kind];

		markup(out, "  <testcase classname=\"sandgauge.%s\" name=\"%s %s\">", kind, kind,
		       change->item);
		if (change->status == CHANGE_FAILS)
			markup(out, "<failure type=\"%s\" message=\"%s\"/>", kind, change->text);
		else if (change->status == CHANGE_IMPROVES)
			markup(out, "<system-out>%s</system-out>", change->text);
		else
			markup(out, "<skipped message=\"%s: %s\"/>",
			       change_status_names[change->status], change->text);
		fputs("</testcase>\n", out);
	}
	vec_each(name, &clean_names)
		markup(out, "  <testcase classname=\"sandgauge.%s\" name=\"%s: no regression\"/>\n",
		       *name, *name);
	fputs("  <system-out>", out);
	vec_each(note, &diff->notes)
		markup(out, "%s\n", *note);
	fputs("</system-out>\n</testsuite>\n</testsuites>\n", out);
}
