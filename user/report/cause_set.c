#include "report/cause_set.h"

#include "base/string_set.h"
#include "page/wrap.h"

#define NAMES_SHOWN 6

static int compare_wordings(const struct cause *left, const struct cause *right)
{
	return compare_values(left->severity, right->severity) ?: strcmp(left->text, right->text) ?:
	       strcmp(left->remedy ?: "", right->remedy ?: "");
}

static int by_wording(const void *left, const void *right)
{
	return compare_wordings(left, right)
		       ?: compare_values(((const struct cause *)left)->place,
					 ((const struct cause *)right)->place);
}

/* Among many sandboxes, what only a few have comes first. */
static int by_gravity(const void *left_item, const void *right_item)
{
	const struct cause *left = left_item, *right = right_item;

	return compare_values(left->severity, right->severity) ?:
	       compare_values(right->of_setup, left->of_setup) ?:
	       compare_values(left->subjects.count > NAMES_SHOWN, right->subjects.count > NAMES_SHOWN) ?:
	       compare_values(left->turn, right->turn) ?: compare_values(left->place, right->place);
}

/* Whether the sandbox that it is about has said the same of this one. `told` remembers. */
static bool is_answered(const struct cause *cause, string_list *told)
{
	const struct evidence *row = *cause->rows.items;
	const char *name = cause->audit->tenant ?: cause->audit->name;
	autofree char *own = NULL, *theirs = NULL;

	if (!row->rule || row->rule->fails != QUESTION(SEPARATION) || !row->item ||
	    cause->rows.count > 1)
		return false;
	own = xasprintf("%s\n%s\n%s", row->rule->id, name, row->item);
	theirs = xasprintf("%s\n%s\n%s", row->rule->id, row->item, name);
	string_set_add(told, own);
	return string_set_has(told, theirs);
}

void causes_of_all(const subject_list *subjects, cause_list *causes)
{
	scoped(string_list_free) string_list told = { 0 };
	autocauses cause_list all = { 0 };

	vec_each(subject, subjects) {
		autocauses cause_list own = { 0 };
		size_t turns[SEVERITY_COUNT][2] = { 0 };

		causes_find(&(*subject)->audit, &own);
		vec_each(cause, &own) {
			cause->place = all.count;
			cause->turn = is_answered(cause, &told)
					      ? SIZE_MAX
					      : turns[cause->severity][cause->of_setup]++;
			*vec_push(&all) = take(*cause);
		}
	}
	vec_sort(&all, by_wording);
	vec_each(cause, &all) {
		const char *name = cause->audit->name;

		if (!causes->count || compare_wordings(&causes->items[causes->count - 1], cause))
			*vec_push(causes) = take(*cause);
		*vec_push(&causes->items[causes->count - 1].subjects) = name;
	}
	vec_sort(causes, by_gravity);
}

bool cause_is_plain(const struct cause *cause)
{
	autofree char *plain = sentence_about(cause->audit, evidence_text(*cause->rows.items));

	return cause->rows.count == 1 && streq(plain, cause->text);
}

static void list_cause(struct page *page, const struct cause *cause, bool is_named,
		       bool with_findings)
{
	const char *severity = severity_names[cause->severity];
	autofree char *lead =
		xasprintf("%s%s%s:", severity, is_named ? ", in " : "",
			  is_named ? name_some(&cause->subjects, NAMES_SHOWN).text : "");
	scoped(string_list_free) string_list parts = { 0 };
	autofree char *text = NULL;

	say(&parts, "%s", cause->text);
	if (cause->remedy)
		say(&parts, "%s", cause->remedy);
	say(&parts, "[%s]", evidence_id(*cause->rows.items));
	text = join(&parts, " ");
	page_item(page, lead, tone_of(severity), text);
	if (!with_findings || cause_is_plain(cause))
		return;
	vec_each(row, &cause->rows) {
		autofree char *finding = with_tilde(evidence_text(*row), cause->audit->home);
		autolines struct lines lines = { wrap_width(page->out) };

		lines_add(&lines, &(struct block){ "      -", TONE_DIM, TONE_DIM, 8 }, "%s",
			  finding);
		lines_print(&lines, page->out);
	}
}

void section_causes(struct page *page, const struct report *report, bool with_findings)
{
	autovec subject_list subjects = { 0 };
	autocauses cause_list causes = { 0 };

	subjects_by_gravity(report, &subjects);
	causes_of_all(&subjects, &causes);
	for (int of_setup = 1; of_setup >= 0; of_setup--) {
		page_open_list(page, false);
		vec_each(cause, &causes) {
			if (cause->of_setup != of_setup)
				continue;
			if (!page->items)
				page_heading(page, 2, "Findings in %s",
					     of_setup ? "your set-up" : "the engine");
			list_cause(page, cause, subjects.count > 1, with_findings);
		}
		page_close_list(page);
	}
}
