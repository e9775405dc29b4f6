#include "tests/lib/unit.h"
#include "upstream/cvss.h"
#include "upstream/package.h"

static struct version parsed(const char *engine, const char *text)
{
	struct version version;

	if (!version_parse(engine_by_name(engine), text, &version))
		unit_fail(text, "is not read as a version", __FILE__, __LINE__);
	return version;
}

static int order(const char *engine, const char *left, const char *right)
{
	struct version first = parsed(engine, left), second = parsed(engine, right);

	return version_compare(&first, &second);
}

static void assert_rising(const char *engine, const char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < count; j++)
			if (order(engine, texts[i], texts[j]) != compare_values(i, j))
				unit_fail(texts[i], texts[j], __FILE__, __LINE__);
}

static void each_scheme_is_ordered(void **state)
{
	static const char *const runc[] = {
		"0.0.2",
		"0.0.2.1",
		"v0.1.1",
		"1.0.0-rc2",
		"1.0.0-rc8",
		"1.0.0-rc8.0.20190930145003-cad42f6e0932",
		"1.0.0-rc9",
		"1.0.0-rc10",
		"1.0.0-rc95",
		"1.0.0",
		"1.0.1-0.20211012131345-9c444070ec7b",
		"1.0.1",
		"1.1.5+ds1",
		"1.1.5+dev",
		"1.1.5-3-g1a2b3c4",
		"1.1.12",
		"1.2.0-dev",
		"1.2.0-beta.1",
		"1.2.0-rc.1",
		"1.2.0",
	};
	static const char *const gvisor[] = {
		"2018-08-23",
		"release-20190304.1",
		"0.0~20221219.0",
		"20240325.0",
		"v0.0.0-20240325101500-1a2b3c4d5e6f",
		"release-20240325.1",
		"Release 20241028.0",
	};
	static const char *const hypervisor[] = { "v0.14.1", "v9.0", "v15.0", "v44.0", "50.1" };

	assert_rising("runc", runc, ARRAY_SIZE(runc));
	assert_rising("gvisor", gvisor, ARRAY_SIZE(gvisor));
	assert_rising("cloud-hypervisor", hypervisor, ARRAY_SIZE(hypervisor));
}

static void spellings_of_one_version_are_equal(void **state)
{
	static const char *const pairs[][3] = {
		{ "runc", "V1.2.3", " 1.2.3\n" },
		{ "runc", "1.2.0-rc-1", "1.2.0~rc1+ds1-2" },
		{ "runc", "1.1.12", "4:1.1.12-1.el9_3" },
		{ "runc", "1.0.0-rc92", "1.0.0-70.rc92.module+el8" },
		{ "runc", "1.0.0-dev", "1.0.0-104.dev.gitc1485a1.fc31" },
		{ "codex", "0.39.0", "rust-v0.39.0" },
		{ "runc", "1.1.5", "1.1.5+ds1-1+deb12u1" },
		{ "cloud-hypervisor", "44", "v44.0.0" },
		{ "gvisor", "release-20221219.0", "0.0~20221219.0-2+b3" },
		{ "qemu", "7.2.0", "1:7.2+dfsg-7+deb12u18" },
	};

	array_each(pair, pairs)
		assert_int_equal(order((*pair)[0], (*pair)[1], (*pair)[2]), 0);
}

static void forks_and_nonsense_are_not_placed(void **state)
{
	static const char *const nonsense[] = {
		"",	      "v",	 "latest",    "1.",
		"1..2",	      "1.2.x",	 "1.2.3.4.5", "6a112c60a257",
		"2018-08-23", "1234567", "1.2 3"
	};
	struct version version;

	array_each(text, nonsense)
		assert_false(version_parse(engine_by_name("runc"), *text, &version));
	assert_false(version_parse(engine_by_name("gvisor"), "1.2.3", &version));
	assert_true(parsed("firecracker", "v1.14.1_458ca91").forked);
	assert_true(parsed("firecracker", "1.14.1-458ca91").forked);
	assert_true(parsed("runc", "1.3.0-acme").forked);
	assert_true(parsed("runc", "1.0.0-84.rhaos4.6.git7116f03.el8").forked);
	assert_true(parsed("runc", "1.3.3-1+really1.1.5").forked);
	assert_true(parsed("libkrun", "0.1.32").forked);
	assert_false(parsed("libkrun", "0.1.8").forked);
	assert_false(parsed("runc", "1.1.12-0ubuntu3").forked);
}

static void formatting_round_trips_and_keeps_the_order(void **state)
{
	const struct engine *engine = engine_by_name("runc");
	struct version previous = parsed("runc", "1");
	uint64_t seed = 6;

	for (int round = 0; round < 20000; round++) {
		struct version version = { .count = 1 + random_below(&seed, VERSION_NUMBERS),
					   .stage = 1 + random_below(&seed, STAGE_FINAL),
					   .dotted_stage = random_below(&seed, 2),
					   .after = random_below(&seed, 3) };
		struct version again;

		for (int i = 0; i < version.count; i++)
			version.numbers[i] = random_below(&seed, 12);
		if (version.stage != STAGE_FINAL)
			version.stage_number = random_below(&seed, 100);
		again = parsed("runc", version_format(engine, &version).text);
		assert_int_equal(version_compare(&version, &again), 0);
		assert_int_equal(version_compare(&again, &previous),
				 -version_compare(&previous, &version));
		previous = version;
	}
}

static void package_versions_follow_debians_order(void **state)
{
	static const char *const rising[] = { "1.0~rc1-1",	"1.0",		"1.0-1~bpo1",
					      "1.0-1",		"1.0-1ubuntu1", "1.0-1+deb12u2",
					      "1.0-1+deb12u10", "1.0-2",	"1.0+ds1-1" };

	for (size_t i = 0; i < ARRAY_SIZE(rising); i++)
		for (size_t j = 0; j < ARRAY_SIZE(rising); j++)
			assert_int_equal(
				compare_values(package_version_compare(rising[i], rising[j]), 0),
				compare_values(i, j));
}

static void a_version_names_its_distribution(void **state)
{
	static const char *const cases[][2] = {
		{ "1.1.5+ds1-1+deb12u1", "debian:12" },
		{ "1.3.3-0ubuntu1~24.04.2", "ubuntu:24.04" },
		{ "1.1.12-0ubuntu3.1", "ubuntu" },
		{ "1.1.5", "" },
	};

	array_each(pair, cases) {
		autofree char *found = distribution_from_version((*pair)[0]);

		assert_string_equal(found ?: "", (*pair)[1]);
	}
}

static void dates_are_read_in_utc_and_never_guessed(void **state)
{
	static const char *const same[] = { "2026-05-20",   "2026/05/20",
					    "20260520",	    "20 May 2026",
					    "May 20, 2026", "2026-05-21T01:30:00.5+02:00" };
	day_t day;

	array_each(text, same) {
		assert_ok(date_parse(*text, &day));
		assert_string_equal(date_format(day).text, "2026-05-20");
	}
	assert_fails_with(date_parse("03/04/2026", &day), "ambiguous");
	assert_fails_with(date_parse("03-04-26", &day), "ambiguous");
	assert_fails_with(date_parse("2026-02-30", &day), "not a date");
	assert_int_equal(date_from_iso("0001-01-01T00:00:00Z"), DAY_UNKNOWN);
	assert_string_equal(date_format(date_months_before(date_from_iso("2024-03-31"), 1)).text,
			    "2024-02-29");
}

static void version_3_vectors_are_scored(void **state)
{
	assert_int_equal(cvss_base_score("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"), 98);
	assert_int_equal(cvss_base_score("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H"), 100);
	assert_int_equal(cvss_base_score("CVSS:3.1/AV:L/AC:L/PR:N/UI:R/S:C/C:N/I:L/A:N"), 36);
	assert_int_equal(cvss_base_score("CVSS:3.1/AV:L/AC:H/PR:H/UI:N/S:C/C:H/I:H/A:H"), 75);
	assert_int_equal(cvss_base_score("CVSS:3.1/AV:L/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N"), 0);
	assert_int_equal(cvss_base_score("CVSS:3.1/AV:L/S:U/C:N/I:N/A:N"), SCORE_UNKNOWN);
	assert_int_equal(cvss_base_score("CVSS:4.0/AV:N"), SCORE_UNKNOWN);
}

static void rpm_versions_rise_by_rpms_rules(void **state)
{
	static const char *const rising[] = { "1.0~rc1-1.el9", "1.0-1.el9",   "1.0-1.el9_2",
					      "1.0-1.el9.10",  "1.0-1.1.el9", "1.0-10.el9",
					      "1.0^1-1.el9",   "1.0a-1.el9",  "1.0.1-1.el9" };

	for (size_t i = 0; i < ARRAY_SIZE(rising); i++)
		for (size_t j = 0; j < ARRAY_SIZE(rising); j++)
			assert_int_equal(
				compare_values(package_version_compare(rising[i], rising[j]), 0),
				compare_values(i, j));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rpm_versions_rise_by_rpms_rules),
		cmocka_unit_test(each_scheme_is_ordered),
		cmocka_unit_test(spellings_of_one_version_are_equal),
		cmocka_unit_test(forks_and_nonsense_are_not_placed),
		cmocka_unit_test(formatting_round_trips_and_keeps_the_order),
		cmocka_unit_test(package_versions_follow_debians_order),
		cmocka_unit_test(a_version_names_its_distribution),
		cmocka_unit_test(dates_are_read_in_utc_and_never_guessed),
		cmocka_unit_test(version_3_vectors_are_scored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
