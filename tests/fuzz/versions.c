/* The small parsers of the public record: versions, ranges, dates, vectors, changelogs and pins. */
#include "axes/kernel/bugs.h"
#include "upstream/cvss.h"
#include "upstream/feeds/ranges.h"
#include "upstream/package.h"
#include "upstream/pin_pattern.h"

static void check_order(const struct engine *engine, const char *first, const char *second)
{
	struct version left, right, again;

	if (!version_parse(engine, first, &left))
		return;
	if (!version_parse(engine, version_format(engine, &left).text, &again) ||
	    version_compare(&left, &again) != 0)
		abort();
	version_parse(engine, second, &right);
	if (version_compare(&left, &right) != -version_compare(&right, &left))
		abort();
}

static void read_as_prose(const struct engine *engine, const char *first, const char *second)
{
	static struct pin_pattern pattern;
	scoped(string_list_free) string_list ids = { 0 };
	autofree char *changelog = xstrdup(second), *pinned = NULL;

	changelog_backports(changelog, engine, first, &ids);
	if (!pattern.compiled)
		pin_pattern_init(&pattern, engine, NULL);
	pin_pattern_find(&pattern, second, &pinned);
	free(distribution_from_version(first));
	free(distribution_from_ecosystem(first));
}

static void read_as_kernel(const char *release, const char *banner)
{
	static const struct kernel_bug bug = { "CVE-2025-1", .introduced = "5.1",
					       .fixed = "6.1.7 6.2" };
	struct kernel_build build;

	kernel_build_identify(release, banner, strlen(banner) % 2 ? banner : NULL, &build);
	build.changelog = xstrdup(banner);
	kernel_bug_state(&bug, &build);
	kernel_build_free(&build);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = xstrndup((const char *)data, size);
	char *rest = text;
	const char *first = strsep(&rest, "\n"), *second = rest ?: "";
	day_t day;

	engine_each(engine) {
		autorecord struct record record = { .engine = engine };

		check_order(engine, first, second);
		ranges_add_text(&record, first);
		ranges_add_fixed(&record, second);
	}
	if (compare_values(package_version_compare(first, second), 0) !=
	    -compare_values(package_version_compare(second, first), 0))
		abort();
	if (date_parse(second, &day) == 0 && date_from_iso(date_format(day).text) != day)
		abort();
	if (cvss_base_score(first) > 100)
		abort();
	read_as_prose(engine_by_name("runc"), first, second);
	read_as_kernel(first, second);
	return 0;
}
