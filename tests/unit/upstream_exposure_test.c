/* Records are written here with ' for ", one a line. */
#include "base/buffer.h"
#include "tests/lib/unit.h"
#include "upstream/document.h"
#include "upstream/feeds/feed.h"
#include "upstream/store.h"

#define CVE(id, product)               \
	"{'cveMetadata':{'cveId':'" id \
	"'},'containers':{'cna':{'affected':[{'product':'runc'," product "}]}}}\n"
#define AFFECTED(text) "{'status':'affected','version':'" text "'}"
#define UNAFFECTED(text) "{'status':'unaffected','version':'" text "'}"
#define OSV(id, more, type, events)                                                                \
	"{'id':'" id "'," more "'affected':[{'package':{'name':'github.com/opencontainers/runc'}," \
	"'ranges':[{'type':'" type "','events':[" events "]}]}]}\n"
#define GITHUB(range, patched)                                               \
	"{'ghsa_id':'GHSA-1','vulnerabilities':[{'package':{'name':'runc'}," \
	"'vulnerable_version_range':'" range "','patched_versions':'" patched "'}]}\n"

static void read_records(const char *quoted, struct database *database)
{
	autofree char *text = xstrdup(quoted);
	struct import import = { database };

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	assert_ok(feed_read_text(&import, text, strlen(text)));
	database_settle(database);
}

static void build(const char *records, struct database *database, struct history *history)
{
	read_records(records, database);
	history_build(database, engine_by_name("runc"), date_from_iso("2026-01-01"), history);
}

/* `expected` has words such as "1.2.3=y", with y, n or ? for each version. */
static void check(const char *records, const char *expected)
{
	autodatabase struct database database = { 0 };
	autohistory struct history history = { 0 };
	autofree char *words = xstrdup(expected);

	build(records, &database, &history);
	if (history.advisories.count != 1)
		unit_fail(records, "is not one advisory", __FILE__, __LINE__);
	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		const char *text = strsep(&word, "=");
		struct version version;

		assert_true(version_parse(history.engine, text, &version));
		if (!word ||
		    "?ny"[exposure_upstream(history.advisories.items, &version).affected] != *word)
			unit_fail(text, records, __FILE__, __LINE__);
	}
}

static void ranges_on_several_branches(void **state)
{
	check(CVE("CVE-1-1", "'versions':[" AFFECTED(">=v1.0.0-rc3, < 1.2.8") "," AFFECTED(
				     ">= 1.3.0-rc.1, < 1.3.3") "]"),
	      "1.0.0-rc2=n 1.0.0-rc10=y 1.2.7=y 1.2.8=n 1.2.9=n 1.3.0-rc.1=y 1.3.2=y 1.3.3=n 2.0=n");
	check(OSV("GO-1", "", "SEMVER",
		  "{'fixed':'1.3.3'},{'introduced':'1.3.0'},{'introduced':'0'},{'last_affected':'1.2.7'}"),
	      "0.1=y 1.2.7=y 1.2.8=n 1.3.2=y 1.3.3=n");
	check(OSV("GO-1", "", "SEMVER", "{'introduced':'1.1.0'}"), "1.0.0=n 99.0=y");
}

static void overlapping_upper_bounds_do_not_hide_an_older_branchs_fix(void **state)
{
	static const char expected[] = "1.1.15=y 1.2.7=y 1.2.8=n 1.2.9=n 1.3.0=y 1.3.3=n 1.4.0=n";

	check(CVE("CVE-1-1", "'versions':[" AFFECTED("<= 1.2.7, < 1.2.8") "," AFFECTED(
				     "<= 1.3.2, < 1.3.3") "]"),
	      expected);
	check(GITHUB("<=1.2.7, <=1.3.2", "1.2.8, 1.3.3"), expected);
	check(GITHUB(">= 1.0.0", "1.2.8, 1.3.3"), expected);
}

static void a_regression_is_not_cleared_by_the_first_fix(void **state)
{
	check(OSV("GO-1", "", "SEMVER",
		  "{'introduced':'0'},{'fixed':'1.1.2'},{'introduced':'1.1.4'},{'fixed':'1.2.1'}"),
	      "1.1.1=y 1.1.3=n 1.1.5=y 1.2.1=n");
}

static void only_the_maintainers_may_narrow_another_sources_range(void **state)
{
	check(CVE("CVE-1-1", "'versions':[" AFFECTED("< 1.0.3") "]")
		      OSV("GO-1", "'aliases':['CVE-1-1'],", "SEMVER",
			  "{'introduced':'1.0.1'},{'fixed':'1.1.0'}"),
	      "1.0.0=y 1.0.3=n");
	check(CVE("CVE-1-1", "'versions':[" AFFECTED("< 1.1.0") "]")
		      OSV("GO-1", "'aliases':['CVE-1-1'],", "SEMVER",
			  "{'introduced':'0'},{'fixed':'1.0.3'}"),
	      "1.0.3=y 1.1.0=n");
}

static void a_list_of_unaffected_versions_clears_only_what_follows_them(void **state)
{
	check(CVE("CVE-1-1", "'defaultStatus':'unaffected','versions':[" UNAFFECTED(
				     "1.13.2") "," UNAFFECTED("1.14.1") "]"),
	      "1.12.1=? 1.13.1=y 1.13.2=n 1.13.3=n 1.14.0=y 1.14.1=n 1.15.0=n 1.15.0-dev=?");
}

static void what_cannot_be_read_clears_nothing(void **state)
{
	static const char *const records[] = {
		CVE("CVE-1-1",
		    "'defaultStatus':'unaffected','versions':[{'status':'affected','version':'0b983ff8','lessThan':'6a112c60','versionType':'git'}]"),
		CVE("CVE-1-1",
		    "'versions':[" AFFECTED("Affects v1.4.3 and prior, Fixed in v1.4.4") "]"),
		CVE("CVE-1-1", "'versions':[" AFFECTED("n/a") "]"),
		CVE("CVE-1-1", "'versions':[" AFFECTED("1.4.3") "]"),
		CVE("CVE-1-1", "'defaultStatus':'unaffected'"),
		CVE("CVE-1-1", "'versions':[" AFFECTED(">= 3.0, < 2.0") "]"),
		CVE("CVE-1-1",
		    "'versions':[" AFFECTED("< 1.0") "," AFFECTED("the next branch") "]"),
		OSV("GO-1", "", "GIT", "{'introduced':'0'},{'fixed':'6a112c60'}"),
		OSV("GO-1", "", "SEMVER", ""),
		GITHUB("all of them", "none"),
		GITHUB("1.4.3", ""),
		"{'id':'CVE-1-1','vulnStatus':'Analyzed','configurations':[{'nodes':[{'cpeMatch':[{'vulnerable':true,'criteria':'cpe:2.3:a:linuxfoundation:runc:-:*'}]}]}]}",
	};

	array_each(record, records)
		check(*record, "1.4.2=? 1.4.4=?");
}

static void changes_wildcards_and_defaults_of_cve_json(void **state)
{
	check(CVE("CVE-1-1",
		  "'defaultStatus':'unaffected','versions':[{'status':'affected','version':'1.0','lessThan':'2.*','changes':[{'at':'2.1','status':'affected'},{'at':'1.5','status':'unaffected'}]}]"),
	      "0.9=n 1.4=y 1.5=n 2.0=n 2.1=y 2.99.9=y 3.0=n");
	check(CVE("CVE-1-1",
		  "'defaultStatus':'affected','versions':[{'status':'unaffected','version':'1.5','lessThan':'*'}]"),
	      "1.4=y 1.5=n 9.0=n");
	check(CVE("CVE-1-1", "'versions':[" AFFECTED(">= 1.4.0, < 1.4.3") "]"),
	      "1.3.9=n 1.4.0-rc.2=? 1.4.0=y");
}

static void two_cves_stay_two_whatever_their_aliases_say(void **state)
{
	autodatabase struct database database = { 0 };
	autohistory struct history history = { 0 };

	build(OSV("GO-1", "'aliases':['CVE-1-1','CVE-1-2','GHSA-1'],", "SEMVER",
		  "{'introduced':'0'}"),
	      &database, &history);
	assert_int_equal(history.advisories.count, 2);
	vec_each(advisory, &history.advisories)
		assert_int_equal(advisory->records.count, 1);
}

static void the_newest_edition_stands_in_either_order(void **state)
{
#define OLD                                                         \
	OSV("GO-1", "'modified':'2025-01-01T08:00:00Z',", "SEMVER", \
	    "{'introduced':'0'},{'fixed':'1.1'}")
#define NEW                                                         \
	OSV("GO-1", "'modified':'2025-01-01T09:00:00Z',", "SEMVER", \
	    "{'introduced':'0'},{'fixed':'1.0'}")
#define GONE "{'id':'GO-1','modified':'2025-01-01T08:30:00Z','withdrawn':'2025-01-01T08:30:00Z'}\n"
	autodatabase struct database database = { 0 };
	autohistory struct history history = { 0 };

	check(OLD NEW, "1.0=n");
	check(NEW GONE OLD, "0.9=y 1.0=n");
	build(GONE OLD, &database, &history);
	assert_int_equal(history.advisories.count, 0);
}

static void a_withdrawn_duplicate_leaves_the_cve(void **state)
{
	check(CVE("CVE-1-1", "'versions':[" AFFECTED("< 1.0") "]")
		      OSV("GHSA-1", "'aliases':['CVE-1-1'],'withdrawn':'2025-01-01T00:00:00Z',",
			  "SEMVER", "{'introduced':'0'}"),
	      "0.9=y 1.0=n");
}

/* Against the rule in OSV's specification, on whole numbers. */
static void random_osv_ranges_agree_with_a_plain_walk(void **state)
{
	uint64_t seed = 45;

	for (int round = 0; round < 300; round++) {
		autobuffer struct buffer events = { 0 }, expected = { 0 };
		autofree char *record = NULL;
		bool open = false;

		for (int at = 0; at < 24; at++) {
			if (at == 3 || !random_below(&seed, 4)) {
				open = !open;
				buffer_printf(&events, "%s{'%s':'1.%d.%d'}", events.size ? "," : "",
					      open ? "introduced" : "fixed", at / 4, at % 4);
			}
			buffer_printf(&expected, "%s1.%d.%d=%c", at ? " " : "", at / 4, at % 4,
				      open ? 'y' : 'n');
		}
		record = xasprintf(OSV("GO-1", "", "SEMVER", "%s"), events.data);
		check(record, expected.data);
	}
}

/* Each fix that we name must be a release that we would call safe, and each advisory judged. */
static void the_built_in_facts_hang_together(void **state)
{
	autodatabase struct database database = { 0 };

	assert_ok(store_read_built_in(&database));
	database_settle(&database);
	engine_each(engine) {
		autohistory struct history history = { 0 };

		history_build(&database, engine, date_from_iso("2026-08-22"), &history);
		vec_each(advisory, &history.advisories) {
			/* A changelog names the fix, and not where the flaw began. */
			if (advisory->engine != engine ||
			    advisory->disclosed_by == SOURCE_CHANGELOG)
				continue;
			if (!advisory->disclosed || !advisory->fixes.count)
				unit_fail(advisory->id, "lacks a date or a fix", __FILE__,
					  __LINE__);
			vec_each(fix, &advisory->fixes)
				assert_true(fix->date ||
					    database.engines[engine_index(engine)].releases_sparse);
			vec_each(release, &history.releases)
				if (release->version.stage == STAGE_FINAL &&
				    exposure_upstream(advisory, &release->version).affected ==
					    ANSWER_UNKNOWN)
					unit_fail(advisory->id,
						  version_format(engine, &release->version).text,
						  __FILE__, __LINE__);
		}
	}
	assert_string_equal(date_format(store_built_in_date()).text, "2026-12-17");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_on_several_branches),
		cmocka_unit_test(overlapping_upper_bounds_do_not_hide_an_older_branchs_fix),
		cmocka_unit_test(a_regression_is_not_cleared_by_the_first_fix),
		cmocka_unit_test(only_the_maintainers_may_narrow_another_sources_range),
		cmocka_unit_test(a_list_of_unaffected_versions_clears_only_what_follows_them),
		cmocka_unit_test(what_cannot_be_read_clears_nothing),
		cmocka_unit_test(changes_wildcards_and_defaults_of_cve_json),
		cmocka_unit_test(two_cves_stay_two_whatever_their_aliases_say),
		cmocka_unit_test(the_newest_edition_stands_in_either_order),
		cmocka_unit_test(a_withdrawn_duplicate_leaves_the_cve),
		cmocka_unit_test(random_osv_ranges_agree_with_a_plain_walk),
		cmocka_unit_test(the_built_in_facts_hang_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
