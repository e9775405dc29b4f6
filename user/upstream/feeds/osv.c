/* The OSV format: upstream's records, and those of distributions about their own packages. */
#include "upstream/cvss.h"
#include "upstream/feeds/formats.h"
#include "upstream/feeds/ranges.h"
#include "upstream/package.h"

struct event {
	struct version at;
	const char *kind, *text;
};

static const char *ecosystem_of(const cJSON *affected)
{
	return json_string(json_object(affected, "package"), "ecosystem");
}

static const char *name_of(const cJSON *affected)
{
	return json_string(json_object(affected, "package"), "name");
}

static bool is_upstream(const cJSON *affected, const struct engine *engine)
{
	const char *ecosystem = ecosystem_of(affected), *name = name_of(affected);

	if (engine_by_url(name) == engine ||
	    (name && streq(ecosystem, engine->ecosystem) && streq(name, engine->package)))
		return true;
	if (streq(ecosystem, "crates.io") || streq(ecosystem, "OSS-Fuzz"))
		return engine_by_name(name) == engine;
	json_each(range, json_array(affected, "ranges"))
		if (engine_by_url(json_string(range, "repo")) == engine)
			return true;
	return false;
}

static bool concerns(const struct import *import, const cJSON *json, const struct engine *engine)
{
	bool by_repository = false, other_repository = false;

	(void)import;
	json_each(affected, json_array(json, "affected")) {
		if (is_upstream(affected, engine) && name_of(affected))
			return true;
		by_repository |= is_upstream(affected, engine);
		json_each(range, json_array(affected, "ranges"))
			other_repository |= json_string(range, "repo") &&
					    engine_by_url(json_string(range, "repo")) != engine;
	}
	/* Records made from a CVE's links list every repository that it happens to link to. */
	return by_repository && !other_repository;
}

/* At one version, a range ends before the next begins, and that before it ends there too. */
static int event_rank(const struct event *event)
{
	return streq(event->kind, "fixed") ? 0 : streq(event->kind, "introduced") ? 1 : 2;
}

static int compare_events(const void *left_event, const void *right_event)
{
	const struct event *left = left_event, *right = right_event;

	return version_compare(&left->at, &right->at) ?: event_rank(left) - event_rank(right);
}

static bool read_events(const cJSON *list, struct record *record)
{
	autovec VEC(struct event) events = { 0 };
	const char *from = NULL;
	bool whole = true;

	for (const cJSON *item = json_first(list); item; item = item->next) {
		static const char *const kinds[] = { "introduced", "fixed", "last_affected" };

		array_each(kind, kinds) {
			struct event event = { .kind = *kind, .text = json_string(item, *kind) };

			if (!event.text)
				continue;
			if (!streq(event.text, "0") &&
			    !version_parse(record->engine, event.text, &event.at))
				return false;
			*vec_push(&events) = event;
		}
	}
	vec_sort(&events, compare_events);
	vec_each(event, &events)
		if (streq(event->kind, "introduced"))
			from = from ?: event->text;
		else
			whole &= ranges_add(record, take(from), event->text,
					    !streq(event->kind, "fixed"), false);
	return (!from || ranges_add(record, from, NULL, false, false)) && whole && events.count;
}

/* A range of commits cannot be placed, but the versions that it came from may stand beside it. */
static bool read_affected(const cJSON *affected, struct record *record)
{
	bool whole = true, any = false;

	json_each(range, json_array(affected, "ranges")) {
		const cJSON *events = json_array(range, "events");
		const cJSON *details = json_object(range, "database_specific");

		if (streq(json_string(range, "type"), "GIT"))
			events = json_array(details, "extracted_events")
					 ?: json_array(details, "versions");
		if (events) {
			whole &= read_events(events, record);
			any = true;
		}
	}
	if (!any)
		json_each(version, json_array(affected, "versions"))
			if (cJSON_IsString(version))
				ranges_add_text(record, version->valuestring);
	return whole && any;
}

static void fill(const cJSON *json, struct record *record)
{
	const cJSON *details = json_object(json, "database_specific");
	int64_t withdrawn = date_seconds_from_iso(json_string(json, "withdrawn"));
	bool whole = true;

	record->published = earlier_day(date_from_iso(json_string(json, "published")),
					date_from_iso(json_string(details, "nvd_published_at")));
	record->modified = date_seconds_from_iso(json_string(json, "modified"));
	record->withdrawn = json_string(json, "withdrawn");
	if (withdrawn > record->modified)
		record->modified = withdrawn;
	record->credits_fuzzer = feed_credits_fuzzer(json);
	json_each(alias, json_array(json, "aliases"))
		record_add_alias(record, cJSON_GetStringValue(alias));
	json_each(cwe, json_array(details, "cwe_ids"))
		record_add_cwe(record, cJSON_GetStringValue(cwe));
	json_each(severity, json_array(json, "severity")) {
		const char *vector = json_string(severity, "score");

		if (starts_with(json_string(severity, "type") ?: "", "CVSS_"))
			record_add_score(record, SOURCE_OSV, cvss_vector_version(vector),
					 cvss_base_score(vector), vector);
	}
	if (!record->engine)
		return;
	json_each(affected, json_array(json, "affected"))
		if (is_upstream(affected, record->engine))
			whole &= read_affected(affected, record);
	record->otherwise = whole ? OTHERWISE_UNAFFECTED : OTHERWISE_UNKNOWN;
}

/*
 * OSV has no field for this, so each distribution says it in words of its own. Debian's
 * "unimportant" is a rating, and no refusal.
 */
static bool says_declined(const cJSON *affected)
{
	static const char *const places[] = { "ecosystem_specific", "database_specific" };
	static const char *const words[] = { "ignored",	 "end-of-life", "wontfix",
					     "wont-fix", "won't fix",	"will not fix" };

	array_each(place, places)
		for (const cJSON *member = first_member(json_object(affected, *place)); member;
		     member = member->next)
			array_each(word, words)
				if (cJSON_IsString(member) &&
				    strncasecmp(member->valuestring, *word, strlen(*word)) == 0)
					return true;
	return false;
}

/* Ubuntu's source package `runc` builds only a library. The program comes from `runc-app`. */
static bool builds_program(const cJSON *affected, const struct engine *engine)
{
	const cJSON *binaries = json_array(json_object(affected, "ecosystem_specific"), "binaries");

	json_each(binary, binaries) {
		const char *name = json_string(binary, "binary_name");

		if (!name || engine_by_name(name) == engine || starts_with(name, engine->id))
			return true;
	}
	return !json_first(binaries);
}

static void add_package_record(struct import *import, const cJSON *json, const cJSON *affected,
			       const char *id)
{
	autorecord struct record record = {
		.engine = engine_by_name(name_of(affected)),
		.source = SOURCE_OSV,
		.distribution = distribution_from_ecosystem(ecosystem_of(affected)),
		.modified = date_seconds_from_iso(json_string(json, "modified")),
		.withdrawn = json_string(json, "withdrawn"),
	};
	const char *fixed = NULL;
	struct version version;

	if (!record.engine || !record.distribution || !id_is_valid(id) || !id_is_cve(id) ||
	    !builds_program(affected, record.engine))
		return;
	json_each(range, json_array(affected, "ranges"))
		json_each(event, json_array(range, "events"))
			fixed = json_string(event, "fixed") ?: fixed;
	record.id = xstrdup(id);
	if (package_word_is_valid(fixed) && version_parse(record.engine, fixed, &version))
		record.package_fixed = xstrdup(fixed);
	record.declined = !fixed && says_declined(affected);
	database_add_record(import->database, &record);
}

/* A bulletin covers several flaws, so its ids must never be merged as aliases. */
static void add_package_records(struct import *import, const cJSON *json, const cJSON *affected)
{
	const char *own = strstr(json_string(json, "id") ?: "", "CVE-");
	/* AlmaLinux's errata list what they mend as related. */
	const cJSON *aliases =
		json_array(json, starts_with(json_id(json), "ALSA-") ? "related" : "aliases");

	if (!engine_by_name(name_of(affected)))
		return;
	if (own) {
		add_package_record(import, json, affected, own);
		return;
	}
	json_each(id, json_array(json, "upstream") ?: aliases)
		add_package_record(import, json, affected, cJSON_GetStringValue(id));
}

int feed_read_osv(struct import *import, const cJSON *json)
{
	static const struct advisory_format format = { SOURCE_OSV, concerns, fill };
	const cJSON *list = json_member(json, "affected");

	if (list && !cJSON_IsArray(list) && !cJSON_IsNull(list))
		return fail_input(EINVAL, "\"affected\" is not a list");
	TRY(feed_add_records(import, &format, json, json_string(json, "id")));
	json_each(affected, json_array(json, "affected"))
		add_package_records(import, json, affected);
	return 0;
}
