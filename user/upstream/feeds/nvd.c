/* The `cve` object of NVD's CVE API 2.0. */
#include "upstream/cvss.h"
#include "upstream/feeds/formats.h"
#include "upstream/feeds/ranges.h"

#define CPE_PREFIX "cpe:2.3:a:"

typedef VEC(const cJSON *) match_list;

/* The part of the CPE after the product, or NULL if it is another product's. */
static const char *after_product(const cJSON *match, const struct engine *engine)
{
	const char *cpe = json_string(match, "criteria");

	if (!cpe || !engine->cpe || !starts_with(cpe, CPE_PREFIX))
		return NULL;
	cpe += strlen(CPE_PREFIX);
	if (!starts_with(cpe, engine->cpe) || cpe[strlen(engine->cpe)] != ':')
		return NULL;
	return cpe + strlen(engine->cpe) + 1;
}

/* A match that is not vulnerable is only the platform that some other product runs on. */
static void find_matches(const cJSON *json, const struct engine *engine, match_list *matches)
{
	json_each(configuration, json_array(json, "configurations"))
		json_each(node, json_array(configuration, "nodes"))
			json_each(match, json_array(node, "cpeMatch"))
				if (json_is_true(match, "vulnerable") &&
				    !json_is_true(node, "negate") && after_product(match, engine))
					*vec_push(matches) = match;
}

static bool concerns(const struct import *import, const cJSON *json, const struct engine *engine)
{
	bool names_product = json_first(json_array(json, "configurations"));
	autovec match_list matches = { 0 };

	(void)import;
	find_matches(json, engine, &matches);
	json_each(relayed, json_array(json, "affected")) {
		if (cve_products_include(json_array(relayed, "affectedData"), engine))
			return true;
		names_product |= cve_products_name_any(json_array(relayed, "affectedData"));
	}
	return matches.count || (!names_product && feed_describes(json, engine));
}

static bool read_match(const cJSON *match, struct record *record)
{
	const char *before = json_string(match, "versionEndExcluding");
	const char *to = before ?: json_string(match, "versionEndIncluding");
	/* An excluded start is read as included, which errs towards exposure. */
	const char *from = json_string(match, "versionStartIncluding")
				   ?: json_string(match, "versionStartExcluding");
	autofree char *fields = xstrdup(after_product(match, record->engine)), *exact = NULL;
	char *rest = fields;
	const char *version = strsep(&rest, ":"), *update = strsep(&rest, ":") ?: "*";

	if (from || to)
		return ranges_add(record, from, to, !before, false);
	/* NVD writes "*" or "-" where it knows no versions, not only where all are affected. */
	if (streq(version, "*") || streq(version, "-"))
		return false;
	exact = strchr("*-", *update) ? xstrdup(version) : xasprintf("%s-%s", version, update);
	return ranges_add(record, exact, exact, true, false);
}

static void read_ranges(const cJSON *json, struct record *record)
{
	autovec match_list matches = { 0 };
	bool whole = true;

	find_matches(json, record->engine, &matches);
	vec_each(match, &matches)
		whole &= read_match(*match, record);
	if (matches.count) {
		record->otherwise = whole ? OTHERWISE_UNAFFECTED : OTHERWISE_UNKNOWN;
		return;
	}
	json_each(relayed, json_array(json, "affected"))
		if (streq(json_string(relayed, "source"), json_string(json, "sourceIdentifier")))
			cve_products_read(json_array(relayed, "affectedData"), record);
}

/* NVD relays the scores that CVE.org holds, and says whose they are. */
static enum source score_author(const cJSON *json, const cJSON *metric)
{
	const char *author = json_string(metric, "source");

	if (!author || streq(author, "nvd@nist.gov"))
		return SOURCE_NVD;
	return streq(author, json_string(json, "sourceIdentifier")) ? SOURCE_CVE : SOURCE_CVE_ADP;
}

static void fill(const cJSON *json, struct record *record)
{
	const cJSON *metrics = json_object(json, "metrics");

	record->published = date_from_iso(json_string(json, "published"));
	record->modified = date_seconds_from_iso(json_string(json, "lastModified"));
	record->withdrawn = streq(json_string(json, "vulnStatus"), "Rejected");
	record->credits_fuzzer = feed_credits_fuzzer(json);
	json_each(weakness, json_array(json, "weaknesses"))
		json_each(description, json_array(weakness, "description"))
			record_add_cwe(record, json_string(description, "value"));
	for (const cJSON *list = first_member(metrics); list; list = list->next)
		for (const cJSON *metric = list->child; metric; metric = metric->next) {
			const cJSON *data = json_object(metric, "cvssData");

			record_add_score(record, score_author(json, metric),
					 cvss_version(json_string(data, "version")),
					 cvss_tenths(json_member(data, "baseScore")),
					 json_string(data, "vectorString"));
		}
	if (record->engine)
		read_ranges(json, record);
}

int feed_read_nvd(struct import *import, const cJSON *json)
{
	static const struct advisory_format format = { SOURCE_NVD, concerns, fill };

	return feed_add_records(import, &format, json, json_string(json, "id"));
}
