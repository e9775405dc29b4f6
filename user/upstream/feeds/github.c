/* GitHub's REST API: repository advisories and releases. */
#include "upstream/cvss.h"
#include "upstream/feeds/formats.h"
#include "upstream/feeds/ranges.h"

static const struct engine *repository_engine(const cJSON *json)
{
	return engine_by_url(json_string(json, "html_url"))
		       ?: engine_by_url(json_string(json, "url"));
}

static const struct engine *package_engine(const cJSON *vulnerability)
{
	const char *name = json_string(json_object(vulnerability, "package"), "name");

	return engine_by_name(name) ?: engine_by_url(name);
}

static bool names_package(const cJSON *json, const struct engine *engine)
{
	json_each(vulnerability, json_array(json, "vulnerabilities"))
		if (package_engine(vulnerability) == engine)
			return true;
	return false;
}

static bool concerns(const struct import *import, const cJSON *json, const struct engine *engine)
{
	if (import->asked && import->engine == engine)
		return true;
	if (!json_string(json, "html_url") && !json_string(json, "url") && import->engine == engine)
		return true;
	return repository_engine(json) == engine || names_package(json, engine);
}

static void read_score(const cJSON *cvss, struct record *record)
{
	const char *vector = json_string(cvss, "vector_string");
	int tenths = cvss_tenths(json_member(cvss, "score"));

	/* A score that was never given comes as 0 with no vector. */
	if (vector || tenths > 0)
		record_add_score(record, SOURCE_GITHUB, cvss_vector_version(vector), tenths,
				 vector);
}

/* Beside the engine's own entry, one for a library that it uses has that library's versions. */
static void read_ranges(const cJSON *json, struct record *record)
{
	bool by_name = names_package(json, record->engine), whole = true;

	json_each(vulnerability, json_array(json, "vulnerabilities")) {
		if (by_name && package_engine(vulnerability) != record->engine)
			continue;
		whole &= ranges_add_text(record,
					 json_string(vulnerability, "vulnerable_version_range"));
		ranges_add_fixed(record,
				 json_string(vulnerability, "patched_versions")
					 ?: json_string(vulnerability, "first_patched_version"));
	}
	/* Maintainers often list only the supported versions, one by one. */
	vec_each(range, &record->ranges)
		if (whole && version_compare(&range->from, &range->to) != 0)
			record->otherwise = OTHERWISE_UNAFFECTED;
}

static void fill(const cJSON *json, struct record *record)
{
	const cJSON *severities = json_object(json, "cvss_severities");

	record->published = date_from_iso(json_string(json, "published_at"));
	record->modified = date_seconds_from_iso(json_string(json, "updated_at"));
	record->withdrawn = json_string(json, "withdrawn_at") ||
			    !streq(json_string(json, "state") ?: "published", "published");
	record_add_alias(record, json_string(json, "cve_id"));
	json_each(identifier, json_array(json, "identifiers"))
		record_add_alias(record, json_string(identifier, "value"));
	json_each(cwe, json_array(json, "cwe_ids"))
		record_add_cwe(record, cJSON_GetStringValue(cwe));
	for (const cJSON *cvss = first_member(severities); cvss; cvss = cvss->next)
		read_score(cvss, record);
	if (!record->scores.count)
		read_score(json_object(json, "cvss"), record);
	if (record->engine)
		read_ranges(json, record);
}

int feed_read_github_advisory(struct import *import, const cJSON *json)
{
	static const struct advisory_format format = { SOURCE_GITHUB, concerns, fill };

	return feed_add_records(import, &format, json, json_string(json, "ghsa_id"));
}

int feed_read_github_release(struct import *import, const cJSON *json)
{
	const struct engine *engine = repository_engine(json) ?: import->engine;
	day_t date = date_from_iso(json_string(json, "published_at"))
			     ?: date_from_iso(json_string(json, "created_at"));
	const char *tag;

	TRY(json_need_string(json, "tag_name", &tag));
	if (json_is_true(json, "draft"))
		return 0;
	if (!engine)
		return fail_input(EINVAL,
				  "whose release is %.60s? Give --engine, or put the "
				  "engine's name in the file's",
				  tag);
	if (date == DAY_UNKNOWN)
		return fail_input(EINVAL, "the release %.60s has no date", tag);
	database_add_release(import->database, engine, tag, date);
	return 0;
}
