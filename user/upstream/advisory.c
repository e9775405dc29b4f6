#include "upstream/advisory.h"

#include "base/buffer.h"
#include "upstream/aliases.h"
#include "upstream/exposure.h"

static void advisory_free(struct advisory *advisory)
{
	vec_free(&advisory->aliases);
	vec_free(&advisory->cwes);
	vec_free(&advisory->records);
	vec_free(&advisory->scores);
	vec_free(&advisory->fixes);
}

/* CVE.org rejects a flaw. Elsewhere a withdrawal may only retire a duplicate of a live record. */
static bool is_rejected(const struct grouped_record *first, const struct grouped_record *end)
{
	bool rejected_by_nvd = false;

	for (const struct grouped_record *item = first; item < end; item++) {
		const struct record *record = item->record;

		if (!streq(record->id, item->group))
			continue;
		if (record->source == SOURCE_CVE && (record->withdrawn || record->modified))
			return record->withdrawn;
		rejected_by_nvd |= record->source == SOURCE_NVD && record->withdrawn;
	}
	return rejected_by_nvd;
}

static void merge_record(struct advisory *advisory, const struct record *record)
{
	autovec id_list ids = { 0 };

	*vec_push(&advisory->records) = record;
	record_list_ids(record, &ids);
	vec_each(id, &ids)
		if (!streq(*id, advisory->id) && !id_is_cve(*id))
			*vec_push(&advisory->aliases) = *id;
	vec_each(cwe, &record->cwes)
		*vec_push(&advisory->cwes) = *cwe;
	vec_each(score, &record->scores)
		*vec_push(&advisory->scores) = score;
	if (record->published &&
	    (!advisory->disclosed || record->published < advisory->disclosed)) {
		advisory->disclosed = record->published;
		advisory->disclosed_by = record->source;
	}
	advisory->credits_fuzzer |= record->credits_fuzzer;
}

static int compare_scores(const void *left_score, const void *right_score)
{
	const struct score *left = *(const struct score *const *)left_score;
	const struct score *right = *(const struct score *const *)right_score;

	return compare_values(left->tenths == SCORE_UNKNOWN, right->tenths == SCORE_UNKNOWN) ?:
	       compare_values(left->by, right->by) ?:
	       compare_values(right->version, left->version) ?:
	       compare_values(right->tenths, left->tenths) ?:
	       strcmp(right->vector ?: "", left->vector ?: "");
}

/* Keeps each source's score in its newest CVSS version, where it differs from the winner's. */
static void settle_scores(struct advisory *advisory)
{
	unsigned int heard = 0;
	size_t kept = 0;

	vec_sort(&advisory->scores, compare_scores);
	vec_each(item, &advisory->scores) {
		const struct score *score = *item;

		if (!kept || (!(heard & 1U << score->by) && score->tenths != SCORE_UNKNOWN &&
			      score->tenths != advisory->scores.items[0]->tenths))
			advisory->scores.items[kept++] = score;
		heard |= 1U << score->by;
	}
	advisory->scores.count = kept;
}

/* Where no record names a fix, it is the release that follows the last affected one. */
static void list_candidate_fixes(const struct advisory *advisory, const release_list *releases,
				 version_list *candidates)
{
	vec_each(record, &advisory->records)
		record_list_fixes(*record, candidates);
	if (candidates->count)
		return;
	vec_each(record, &advisory->records)
		vec_each(range, &(*record)->ranges) {
			struct version past = range->to;
			const struct release *next;

			past.after++;
			next = release_from(releases, &past);
			if (next && range->includes_to && !range->unaffected &&
			    version_is_set(&range->to))
				*vec_push(candidates) = next->version;
		}
}

/* A fix named by its commit or its date shipped in the next release. */
static struct release shipped_in(struct advisory *advisory, const release_list *releases,
				 const struct version *fix)
{
	const struct release *next = release_from(releases, fix);
	bool exact = next && version_compare(&next->version, fix) == 0;

	if (!exact &&
	    !(next && (fix->after || fix->stage == STAGE_PSEUDO || advisory->engine->dated)))
		return (struct release){ *fix, DAY_UNKNOWN };
	advisory->predates_releases |= !exact && next == releases->items;
	return *next;
}

static void find_fixes(struct advisory *advisory, const release_list *releases, day_t as_of)
{
	autovec version_list candidates = { 0 };
	const struct release *last = NULL;

	list_candidate_fixes(advisory, releases, &candidates);
	vec_sort(&candidates, version_order);
	vec_each(candidate, &candidates) {
		struct release fix = shipped_in(advisory, releases, candidate);

		if (fix.date > as_of ||
		    exposure_upstream(advisory, &fix.version).affected != ANSWER_NO)
			continue;
		if (last && version_compare_numbers(&last->version, &fix.version,
						    advisory->engine->branch_numbers) == 0)
			continue;
		*vec_push(&advisory->fixes) = fix;
		last = &advisory->fixes.items[advisory->fixes.count - 1];
	}
}

static void add_advisory(struct history *history, const release_list *releases,
			 const struct grouped_record *first, const struct grouped_record *end)
{
	scoped(advisory_free) struct advisory advisory = { .engine = history->engine,
							   .id = first->group };

	if (is_rejected(first, end))
		return;
	for (const struct grouped_record *item = first; item < end; item++)
		if (!item->record->withdrawn)
			merge_record(&advisory, item->record);
	if (advisory.disclosed > history->as_of)
		return;
	id_list_settle(&advisory.aliases);
	id_list_settle(&advisory.cwes);
	settle_scores(&advisory);
	advisory.classification = classification_find(history->engine, advisory.id);
	vec_each(alias, &advisory.aliases)
		advisory.classification =
			advisory.classification ?: classification_find(history->engine, *alias);
	advisory.classification = advisory.classification ?: &no_classification;
	find_fixes(&advisory, releases, history->as_of);
	*vec_push(&history->advisories) = take(advisory);
}

static int compare_advisories(const void *left_advisory, const void *right_advisory)
{
	const struct advisory *left = left_advisory, *right = right_advisory;

	return compare_values(right->disclosed ?: INT32_MAX, left->disclosed ?: INT32_MAX)
		       ?: strverscmp(left->id, right->id);
}

static void find_coverage(const struct database *database, const grouped_records *grouped,
			  struct history *history)
{
	const struct engine_survey *own = &database->engines[engine_index(history->engine)];
	struct coverage *coverage = &history->coverage;

	coverage->through = own->searched > own->surveyed ? own->searched : own->surveyed;
	coverage->stale = is_stale(coverage->through, history->as_of);
	coverage->searched_only =
		own->searched > own->surveyed && is_stale(own->surveyed, history->as_of);
	vec_each(id, &own->missing) {
		bool found = false;

		vec_each(item, grouped)
			found |= streq(item->group, *id);
		if (!found)
			*vec_push(&coverage->missing) = *id;
	}
	if (!coverage->through && !grouped->count && !database->only_files)
		coverage->status = COVERAGE_NOT_COLLECTED;
	else if (!own->surveyed || coverage->missing.count || coverage->searched_only)
		coverage->status = COVERAGE_PARTIAL;
}

static void build_own(const struct database *database, const struct engine *engine, day_t as_of,
		      struct history *history)
{
	const struct engine_survey *own = &database->engines[engine_index(engine)];
	autovec grouped_records grouped = { 0 };

	*history = (struct history){ .engine = engine,
				     .as_of = as_of,
				     .releases_through = own->releases_through };
	vec_each(release, &own->releases)
		if (release->date <= as_of)
			*vec_push(&history->releases) = *release;
	aliases_group(database, engine, &grouped);
	for (size_t first = 0, end = 0; first < grouped.count; first = end) {
		while (end < grouped.count &&
		       streq(grouped.items[end].group, grouped.items[first].group))
			end++;
		add_advisory(history, &own->releases, &grouped.items[first], &grouped.items[end]);
	}
	vec_sort(&history->advisories, compare_advisories);
	find_coverage(database, &grouped, history);
}

/* The record of a layered engine is no more whole or fresh than that of either layer. */
static void carry_over(struct history *history, struct history *beneath)
{
	struct coverage *coverage = &history->coverage;

	vec_each(advisory, &beneath->advisories)
		*vec_push(&history->advisories) = take(*advisory);
	vec_sort(&history->advisories, compare_advisories);
	vec_each(id, &beneath->coverage.missing)
		*vec_push(&coverage->missing) = *id;
	if (coverage->status != beneath->coverage.status)
		coverage->status = COVERAGE_PARTIAL;
	if (beneath->coverage.through < coverage->through)
		coverage->through = beneath->coverage.through;
	coverage->stale |= beneath->coverage.stale;
	coverage->searched_only |= beneath->coverage.searched_only;
}

void history_build(const struct database *database, const struct engine *engine, day_t as_of,
		   struct history *history)
{
	autohistory struct history beneath = { 0 };

	build_own(database, engine, as_of, history);
	if (!engine->runs_on)
		return;
	build_own(database, engine_by_name(engine->runs_on), as_of, &beneath);
	carry_over(history, &beneath);
}

void history_free(struct history *history)
{
	vec_each(advisory, &history->advisories)
		advisory_free(advisory);
	vec_free(&history->advisories);
	vec_free(&history->releases);
	vec_free(&history->coverage.missing);
}

day_t history_first_release(const struct history *history)
{
	day_t first = DAY_UNKNOWN;

	vec_each(release, &history->releases)
		first = earlier_day(first, release->date);
	return first;
}

const char *coverage_status_name(enum coverage_status status)
{
	static const char *const names[] = { [COVERAGE_COMPLETE] = "complete",
					     [COVERAGE_PARTIAL] = "partial",
					     [COVERAGE_NOT_COLLECTED] = "not-collected" };

	return names[status];
}

char *coverage_warning(const struct history *history)
{
	const struct coverage *coverage = &history->coverage;
	autobuffer struct buffer text = { 0 };

	if (coverage->status == COVERAGE_NOT_COLLECTED)
		return xstrdup("advisories not collected; `sandgauge update` fetches them");
	if (!coverage->through)
		return xstrdup("partial record, from imported files alone");
	if (coverage->searched_only)
		buffer_printf(&text, "partial record, from only some of the sources");
	if (coverage->missing.count)
		buffer_printf(&text, "%s, without", text.size ? "" : "partial record");
	vec_each(id, &coverage->missing)
		buffer_printf(&text, "%s %s", id == coverage->missing.items ? "" : ",", *id);
	if (coverage->stale)
		buffer_printf(&text, "%sstale facts, last surveyed on %s; run `sandgauge update`",
			      text.size ? "; " : "", date_format(coverage->through).text);
	else if (coverage->searched_only)
		buffer_printf(&text, "; run `sandgauge update`");
	return take(text.data);
}

const struct release *advisory_nearest_fix(const struct advisory *advisory,
					   const struct version *version)
{
	vec_each(fix, &advisory->fixes)
		if (version_compare(&fix->version, version) > 0)
			return fix;
	return NULL;
}

const struct release *advisory_earliest_fix(const struct advisory *advisory,
					    const struct version *version)
{
	const struct release *earliest = NULL;

	vec_each(fix, &advisory->fixes)
		if (version_compare(&fix->version, version) > 0 &&
		    (!earliest || (fix->date && (!earliest->date || fix->date < earliest->date))))
			earliest = fix;
	return earliest;
}
