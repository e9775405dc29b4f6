#include "audit/assessor.h"

#include <fnmatch.h>

#include <inttypes.h>

#include "base/terminal.h"

void grounds_add(ground_list *grounds, enum question question, enum verdict verdict, int position,
		 const char *format, ...)
{
	*vec_push(grounds) = (struct ground){ question, verdict, position, formatted(format) };
}

void grounds_add_answer(ground_list *grounds, enum question question,
			const struct saved_audit *audit,
			enum verdict (*answer)(const struct saved_audit *, string_list *))
{
	scoped(string_list_free) string_list sentences = { 0 };
	enum verdict verdict = answer(audit, &sentences);

	vec_each(sentence, &sentences)
		grounds_add(grounds, question, verdict, 0, "%s", *sentence);
}

bool say_gap(string_list *sentences, const struct saved_axis *axis)
{
	if (!axis->json)
		say(sentences, "The %s axis was not run.", axis->name);
	else if (axis->gap)
		say(sentences, "The %s axis is undecided: %s%s", axis->name, axis->gap,
		    ends_with(axis->gap, ".") ? "" : ".");
	return axis->gap;
}

void grounds_add_gap(ground_list *grounds, enum question question, const struct saved_axis *axis)
{
	scoped(string_list_free) string_list sentences = { 0 };

	say_gap(&sentences, axis);
	vec_each(sentence, &sentences)
		grounds_add(grounds, question, VERDICT_UNKNOWN, 0, "%s", *sentence);
}

struct figure figure_left_out(const char *why)
{
	return (struct figure){ UNKNOWN, xstrdup(why) };
}

struct figure figure_count(const struct saved_audit *audit, int64_t count, int64_t among,
			   const char *missing)
{
	if (count == UNKNOWN)
		return figure_left_out(audit->published ? "not published" : missing);
	return (struct figure){ count, among ? xasprintf("%" PRId64 " of %" PRId64, count, among)
					     : xstrdup(format_count(count).text) };
}

void compare_rows(struct diff *diff, const struct saved_axis *old, const struct saved_axis *new,
		  const char *key, row_comparer *compare)
{
	const cJSON *before = json_array(old->json, key), *after = json_array(new->json, key);

	json_each(row, after) {
		const cJSON *earlier = json_find_id(before, json_id(row));

		if (!earlier && json_first(before) && !old->gap)
			diff_note(diff, "Newly measured: %s.", json_id(row));
		else
			compare(diff, json_id(row), earlier, row);
	}
	json_each(row, before)
		if (!json_find_id(after, json_id(row)))
			compare(diff, json_id(row), row, NULL);
}

struct keyed_finding {
	char *key;
	const struct finding *finding;
};

typedef VEC(struct keyed_finding) keyed_findings;

static void keyed_findings_free(keyed_findings *keyed)
{
	vec_each(entry, keyed)
		free(entry->key);
	vec_free(keyed);
}

static int compare_keyed(const void *left_item, const void *right_item)
{
	const struct keyed_finding *left = left_item, *right = right_item;

	return strcmp(left->key, right->key)
		       ?: compare_values(left->finding->severity, right->finding->severity);
}

static bool all_have_ids(const struct saved_axis *axis)
{
	vec_each(finding, &axis->findings)
		if (!finding->id)
			return false;
	return true;
}

/* Sorted, with only the worst finding under each key. */
static void key_findings(const struct saved_axis *axis, bool by_id, keyed_findings *keyed)
{
	size_t kept = 0;

	vec_each(finding, &axis->findings) {
		const char *item = by_id ? finding->item : finding->text;

		*vec_push(keyed) =
			(struct keyed_finding){ xasprintf("%s%s%s",
							  by_id ? finding->id : axis->name,
							  item ? ":" : "", item ?: ""),
						finding };
	}
	vec_sort(keyed, compare_keyed);
	vec_each(entry, keyed)
		if (kept && streq(keyed->items[kept - 1].key, entry->key))
			free(entry->key);
		else
			keyed->items[kept++] = *entry;
	keyed->count = kept;
}

static const struct finding *find_keyed(const keyed_findings *keyed, char *key)
{
	const struct keyed_finding *found = keyed->count ? bsearch(&key, keyed->items, keyed->count,
								   sizeof(*found), compare_strings)
							 : NULL;

	return found ? found->finding : NULL;
}

static int badness(const struct saved_axis *axis)
{
	return streq(axis->verdict, "partial") + 2 * streq(axis->verdict, "fail");
}

const char *axis_rule_gap(const struct saved_axis *axis, const char *id, const char *item)
{
	const struct rule *rule = rule_find(id);

	json_each(row, json_array(axis->json, "unchecked"))
		if (streq(json_string(row, "id"), id) &&
		    (!item || !json_string(row, "item") ||
		     fnmatch(item, json_string(row, "item"), FNM_CASEFOLD) == 0))
			return json_string(row, "reason") ?: "it was not checked";
	/* The rules about what is granted are those that rest on the search. */
	json_each(row, json_array(axis->json, "not_searched"))
		if (rule && rule->grant && !json_is_true(row, "by_design"))
			return "not all that is shared was searched";
	return axis->gap ?: json_string(axis->json, "undecided");
}

void compare_findings(struct diff *diff, const struct saved_axis *old, const struct saved_axis *new)
{
	scoped(keyed_findings_free) keyed_findings before = { 0 }, after = { 0 };
	bool by_id = all_have_ids(old) && all_have_ids(new), explained = false;

	key_findings(old, by_id, &before);
	key_findings(new, by_id, &after);
	vec_each(entry, &after) {
		const struct finding *now = entry->finding, *was = find_keyed(&before, entry->key);

		if (was && was->severity <= now->severity)
			continue;
		explained = true;
		diff_worse(diff, CHANGE_FINDING, entry->key, "%s, %s: %s", was ? "worse" : "new",
			   severity_names[now->severity], now->text);
	}
	/* What an undecided axis does not list need not be gone. */
	vec_each(entry, &before) {
		const struct finding *was = entry->finding;
		const char *gap = axis_rule_gap(new, was->id, was->item);

		if (new->gap || find_keyed(&after, entry->key))
			continue;
		if (gap)
			diff_unmeasured(diff, 1U << CHANGE_FINDING, entry->key,
					"no longer checked, since %s: %s", gap, was->text);
		else
			diff_better(diff, CHANGE_FINDING, entry->key, "gone: %s", was->text);
	}
	if (!explained && !new->gap && badness(new) > badness(old) && !old->gap)
		diff_worse(diff, CHANGE_FINDING, new->name, "the axis was '%s', and is now '%s'",
			   old->verdict, new->verdict);
}
