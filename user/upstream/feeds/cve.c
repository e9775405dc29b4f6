/* CVE JSON 5. */
#include "upstream/cvss.h"
#include "upstream/feeds/formats.h"
#include "upstream/feeds/ranges.h"

static bool is_stated(const char *text)
{
	return text && *text && strcasecmp(text, "n/a") != 0 &&
	       strcasecmp(text, "unspecified") != 0;
}

static const char *product_name(const cJSON *product)
{
	const char *name = json_string(product, "product");

	/* Beside a product, a package name is only something that the product ships. */
	return is_stated(name) ? name : json_string(product, "packageName");
}

static bool product_is(const cJSON *product, const struct engine *engine)
{
	const char *name = product_name(product);
	autofree char *on_github = xasprintf("github.com/%s", name ?: "");

	return (name && engine_by_name(name) == engine &&
		!(engine->shared_id && !strcasecmp(name, engine->id))) ||
	       engine_by_url(name) == engine || engine_by_url(on_github) == engine ||
	       engine_by_url(json_string(product, "repo")) == engine;
}

bool cve_products_name_any(const cJSON *products)
{
	for (const cJSON *product = json_first(products); product; product = product->next)
		if (is_stated(product_name(product)))
			return true;
	return false;
}

bool cve_products_include(const cJSON *products, const struct engine *engine)
{
	for (const cJSON *product = json_first(products); product; product = product->next)
		if (product_is(product, engine))
			return true;
	return false;
}

static bool add_span(struct record *record, const char *from, const char *to, bool includes_to,
		     const char *status)
{
	bool unaffected = streq(status, "unaffected");

	return (unaffected || streq(status, "affected")) &&
	       ranges_add(record, is_stated(from) ? from : NULL, to, includes_to, unaffected);
}

/* The change that comes next after `from`. The format leaves their order free. */
static const cJSON *next_change(const cJSON *entry, const struct engine *engine,
				struct version *from, bool *readable)
{
	struct version lowest = { 0 }, at;
	const cJSON *next = NULL;

	json_each(change, json_array(entry, "changes")) {
		*readable &= version_parse(engine, json_string(change, "at"), &at);
		if (version_compare(&at, from) > 0 &&
		    (!next || version_compare(&at, &lowest) < 0)) {
			lowest = at;
			next = change;
		}
	}
	*from = lowest;
	return next;
}

static bool read_span(const cJSON *entry, struct record *record)
{
	const char *from = json_string(entry, "version"), *status = json_string(entry, "status");
	const char *before = json_string(entry, "lessThan");
	struct version reached = { 0 };
	const cJSON *change;
	bool whole = true;

	while ((change = next_change(entry, record->engine, &reached, &whole))) {
		if (!whole || !add_span(record, from, json_string(change, "at"), false, status))
			return false;
		from = json_string(change, "at");
		status = json_string(change, "status");
	}
	return whole && add_span(record, from, before ?: json_string(entry, "lessThanOrEqual"),
				 !before, status);
}

static bool read_entry(const cJSON *entry, struct record *record)
{
	const char *version = json_string(entry, "version"), *status = json_string(entry, "status");

	if (streq(json_string(entry, "versionType"), "git"))
		return false;
	if (json_string(entry, "lessThan") || json_string(entry, "lessThanOrEqual"))
		return read_span(entry, record);
	/* GitHub puts a whole range where the format has one version. */
	if (streq(status, "affected"))
		return ranges_add_text(record, version);
	return streq(status, "unaffected") && ranges_add_fixed(record, version);
}

/*
 * "Unaffected by default" beside nothing but unaffected versions would clear every version, and
 * authorities do write that. Silence about the default clears the rest only beside a real range.
 */
static enum otherwise read_default(const cJSON *product, const struct record *record)
{
	const char *status = json_string(product, "defaultStatus");

	if (streq(status, "affected"))
		return OTHERWISE_AFFECTED;
	vec_each(range, &record->ranges)
		if (!range->unaffected &&
		    (streq(status, "unaffected") ||
		     (!status && version_compare(&range->from, &range->to) != 0)))
			return OTHERWISE_UNAFFECTED;
	return OTHERWISE_UNKNOWN;
}

void cve_products_read(const cJSON *products, struct record *record)
{
	bool whole = true, first = true;

	for (const cJSON *product = json_first(products); product; product = product->next) {
		enum otherwise otherwise;

		if (!record->engine || !product_is(product, record->engine))
			continue;
		json_each(entry, json_array(product, "versions"))
			whole &= read_entry(entry, record);
		otherwise = read_default(product, record);
		whole &= first || otherwise == record->otherwise;
		record->otherwise = whole ? otherwise : OTHERWISE_UNKNOWN;
		first = false;
	}
}

static bool concerns(const struct import *import, const cJSON *json, const struct engine *engine)
{
	const cJSON *containers = json_object(json, "containers");
	const cJSON *authority = json_object(containers, "cna");

	(void)import;
	if (cve_products_name_any(json_array(authority, "affected")))
		return cve_products_include(json_array(authority, "affected"), engine);
	json_each(addition, json_array(containers, "adp"))
		if (cve_products_include(json_array(addition, "affected"), engine))
			return true;
	return feed_describes(authority, engine);
}

static void read_scores(const cJSON *container, enum source by, struct record *record)
{
	json_each(metric, json_array(container, "metrics"))
		for (const cJSON *data = metric->child; data; data = data->next) {
			const char *vector = json_string(data, "vectorString");

			if (data->string && starts_with(data->string, "cvssV"))
				record_add_score(record, by,
						 cvss_version(json_string(data, "version"))
							 ?: cvss_vector_version(vector),
						 cvss_tenths(json_member(data, "baseScore")),
						 vector);
		}
}

static void fill(const cJSON *json, struct record *record)
{
	const cJSON *metadata = json_object(json, "cveMetadata");
	const cJSON *containers = json_object(json, "containers");
	const cJSON *authority = json_object(containers, "cna");
	const char *advisory = json_string(json_object(authority, "source"), "advisory");

	record->published = earlier_day(date_from_iso(json_string(metadata, "datePublished")),
					date_from_iso(json_string(authority, "datePublic")));
	record->modified = date_seconds_from_iso(json_string(metadata, "dateUpdated"));
	record->withdrawn = streq(json_string(metadata, "state"), "REJECTED");
	record->credits_fuzzer = feed_credits_fuzzer(authority);
	/* Other authorities name a bulletin here, which may cover many flaws. */
	if (advisory && starts_with(advisory, "GHSA-"))
		record_add_alias(record, advisory);
	json_each(problem, json_array(authority, "problemTypes"))
		json_each(description, json_array(problem, "descriptions"))
			record_add_cwe(record, json_string(description, "cweId"));
	read_scores(authority, SOURCE_CVE, record);
	json_each(addition, json_array(containers, "adp"))
		read_scores(addition, SOURCE_CVE_ADP, record);
	cve_products_read(json_array(authority, "affected"), record);
}

int feed_read_cve(struct import *import, const cJSON *json)
{
	static const struct advisory_format format = { SOURCE_CVE, concerns, fill };
	const cJSON *metadata = json_object(json, "cveMetadata");

	if (streq(json_string(metadata, "state"), "PUBLISHED") &&
	    !json_object(json_object(json, "containers"), "cna"))
		return fail_input(EINVAL, "a published CVE record with no \"containers.cna\"");
	return feed_add_records(import, &format, json, json_string(metadata, "cveId"));
}
