#include "upstream/installation.h"

#include "upstream/package.h"

#define DAYS_A_RELEASE 30
#define RELEASES_AHEAD_LIMIT 9

void installation_init(struct installation *installation, const struct engine *engine,
		       const char *text)
{
	struct version version;

	*installation =
		(struct installation){ .engine = engine, .text = text ? xstrdup(text) : NULL };
	if (!version_parse(engine, text, &version) || version.forked)
		return;
	installation->version = version;
	installation->distribution = distribution_from_version(text);
}

/* 20260521 */
static uint32_t day_number(day_t day)
{
	struct short_text date = date_format(day);

	return strtoul(date.text, NULL, 10) * 10000 + strtoul(date.text + 5, NULL, 10) * 100 +
	       strtoul(date.text + 8, NULL, 10);
}

/* Whether a few more releases could lead from `known` to the version, at its number `place`. */
static bool could_follow(const struct version *known, const struct version *version, int place,
			 uint32_t steps)
{
	for (int i = place + 1; i < VERSION_NUMBERS; i++)
		if (version->numbers[i] > steps)
			return false;
	return version->numbers[place] > known->numbers[place] &&
	       version->numbers[place] - known->numbers[place] <= steps;
}

/*
 * The list of releases ends on some day. Since then a branch may have gone on, or a new one begun,
 * by about a step a month. A development build bears the number of the release to come.
 */
static bool may_be_released(const struct engine *engine, const struct engine_survey *own,
			    const struct version *version)
{
	day_t today = date_today();
	int days = today - own->releases_through, shared = 0;
	uint32_t steps = days > 0 ? 1 + days / DAYS_A_RELEASE : version->stage != STAGE_FINAL;
	const struct version *nearest = NULL;

	if (engine->dated)
		return version->numbers[0] <= day_number(today);
	vec_each(release, &own->releases) {
		while (shared < VERSION_NUMBERS &&
		       version_compare_numbers(&release->version, version, shared + 1) == 0)
			shared++;
		if (version_compare_numbers(&release->version, version, shared) == 0)
			nearest = &release->version;
	}
	if (shared == VERSION_NUMBERS)
		return true;
	if (!own->releases_sparse)
		return nearest &&
		       could_follow(nearest, version, shared,
				    steps < RELEASES_AHEAD_LIMIT ? steps : RELEASES_AHEAD_LIMIT);
	/* Such a list shows neither what a branch holds, nor how fast a single line moves. */
	if (engine->branch_numbers)
		return shared >= engine->branch_numbers ||
		       (nearest && could_follow(nearest, version, shared, steps));
	return nearest && shared &&
	       (version_compare(version, nearest) < 0 ||
		could_follow(nearest, version, shared, steps * DAYS_A_RELEASE));
}

void installation_check_released(struct installation *installation, const struct database *database)
{
	for (; installation; installation = installation->beneath) {
		const struct engine_survey *own;

		if (!version_is_set(&installation->version))
			continue;
		own = &database->engines[engine_index(installation->engine)];
		if (!own->releases_through || !own->releases.count ||
		    version_compare(&installation->version, &own->releases.items[0].version) < 0 ||
		    may_be_released(installation->engine, own, &installation->version))
			continue;
		installation->version = no_version;
		installation->unreleased = true;
	}
}

const struct installation *installation_of(const struct installation *installation,
					   const struct engine *engine)
{
	static const struct installation unknown;

	if (installation->engine == engine)
		return installation;
	return installation->beneath ?: &unknown;
}

const char *installation_obstacle(const struct installation *installation)
{
	if (installation->unreleased)
		return "no known release has this version; if it is a new one, run `sandgauge update`";
	return installation->text ? "the version cannot be placed among upstream's"
				  : "the version is unknown";
}

int installation_check_text(const struct engine *engine, const char *text)
{
	static const char *const unplaced[] = { "unknown", "latest", "nightly",
						"main",	   "master", "head" };
	size_t hex_digits = strspn(text, "0123456789abcdef");
	struct version version;

	if (version_parse(engine, text, &version) || (hex_digits >= 7 && !text[hex_digits]))
		return 0;
	array_each(word, unplaced)
		if (strcasecmp(text, *word) == 0)
			return 0;
	return fail_input(EINVAL,
			  "'%.60s' is not a version of %s; write it like %s, or give 'unknown'",
			  text, engine->title,
			  engine->dated			? "release-20240325.0"
			  : engine->branch_numbers == 1 ? "44.0"
							: "1.2.3");
}

int installation_load_changelog(struct installation *installation, const struct engine *engine,
				const char *path)
{
	if (!version_is_set(&installation->version))
		return fail_input(EINVAL, "a changelog needs the package's version beside it");
	TRY(changelog_load(path, engine, installation->text, &installation->backports));
	installation->has_changelog = true;
	return 0;
}

void installation_find_changelog(struct installation *installation, const struct engine *engine,
				 const char *package)
{
	autobuffer struct buffer text = { 0 };
	autofree char *path = NULL;

	if (!package || !installation->version.packaged || strchr(package, '/'))
		return;
	if (package_version_is_rpm(installation->text)) {
		installation->has_changelog =
			changelog_of_rpm(package, &text) == 0 &&
			changelog_backports(text.data, engine, installation->text,
					    &installation->backports) == 0;
		return;
	}
	path = xasprintf("/usr/share/doc/%s/changelog.Debian.gz", package);
	/* Without one the answer is by upstream version, and says so. */
	installation_load_changelog(installation, engine, path);
}

/* NOLINTNEXTLINE(misc-no-recursion): an engine runs on at most one other. */
void installation_free(struct installation *installation)
{
	if (installation->beneath)
		installation_free(installation->beneath);
	free(installation->beneath);
	free(installation->devices);
	free(installation->text);
	free(installation->distribution);
	string_list_free(&installation->backports);
	*installation = (struct installation){ 0 };
}
