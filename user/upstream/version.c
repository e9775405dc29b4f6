#include "upstream/version.h"

#include <ctype.h>
#include <inttypes.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define SUFFIX_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyz.+~-_^"
#define TEXT_LIMIT 100
#define TIMESTAMP_DIGITS 14
#define COMMIT_DIGITS 7

const struct version no_version;

static const char *const stage_names[] = {
	[STAGE_DEV] = "dev",
	[STAGE_ALPHA] = "alpha",
	[STAGE_BETA] = "beta",
	[STAGE_RC] = "rc",
};

static bool skip(const char **text, const char *prefix)
{
	if (!starts_with(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

static bool read_number(const char **text, size_t most_digits, uint64_t *number)
{
	size_t digits = strspn(*text, DIGITS);

	if (!digits || digits > most_digits)
		return false;
	*number = strtoull(*text, NULL, 10);
	*text += digits;
	return true;
}

const char *version_after_epoch(const char *text)
{
	size_t digits = strspn(text, DIGITS);

	return digits && text[digits] == ':' ? text + digits + 1 : text;
}

static bool read_numbers(const char **text, struct version *version)
{
	do {
		uint64_t number;

		if (version->count == VERSION_NUMBERS || !read_number(text, 9, &number))
			return false;
		version->numbers[version->count++] = number;
	} while (**text == '.' && isdigit((unsigned char)(*text)[1]) && skip(text, "."));
	return true;
}

/* The time and commit that end a Go pseudo-version. */
static bool read_pseudo(const char **text, const char *prefix, uint64_t *timestamp)
{
	const char *rest = *text;

	if (!skip(&rest, prefix) || strspn(rest, DIGITS) != TIMESTAMP_DIGITS ||
	    !read_number(&rest, TIMESTAMP_DIGITS, timestamp))
		return false;
	if (skip(&rest, "-"))
		rest += strspn(rest, HEX_DIGITS);
	*text = rest;
	return true;
}

/* 20240325.0, Debian's 0.0~20221219.0, Go's 0.0.0-20240325..., and NVD's 2018-08-23. */
static bool read_dated(const char **text, struct version *version)
{
	const char *rest = *text;
	uint64_t year, month, day, timestamp;

	version->count = 2;
	if (read_pseudo(text, "0.0.0-", &timestamp)) {
		/* A tag may lack a commit of its own day, so this sorts after that day's tags. */
		version->numbers[0] = timestamp / 1000000;
		version->after = 1;
	} else if (read_number(&rest, 4, &year) && skip(&rest, "-") &&
		   read_number(&rest, 2, &month) && skip(&rest, "-") &&
		   read_number(&rest, 2, &day)) {
		version->numbers[0] = year * 10000 + month * 100 + day;
		*text = rest;
	} else {
		version->count = 0;
		version->packaged = skip(text, "0.0~") || skip(text, "0~");
		if (!read_numbers(text, version) || version->count > 2)
			return false;
	}
	return version->numbers[0] >= 20000101 && version->numbers[0] <= 29991231;
}

static void read_stage(const char **text, struct version *version)
{
	const char *rest = *text + (**text && strchr("-~._", **text));

	if (read_pseudo(text, "-0.", &version->stage_number)) {
		version->stage = STAGE_PSEUDO;
		return;
	}
	for (enum version_stage stage = STAGE_DEV; stage < STAGE_FINAL; stage++) {
		if (!skip(&rest, stage_names[stage]))
			continue;
		version->stage = stage;
		version->dotted_stage =
			*rest && strchr(".-", *rest) && isdigit((unsigned char)rest[1]);
		rest += version->dotted_stage;
		read_number(&rest, 9, &version->stage_number);
		*text = rest;
		return;
	}
}

/* A commit after a tag: Go's pseudo-version, "+dev", or what `git describe` prints. */
static void read_after(const char **text, struct version *version)
{
	const char *rest = *text;
	uint64_t commits;

	if (read_pseudo(text, ".0.", &version->after))
		return;
	if (skip(text, "+dev")) {
		version->after = 1;
		if (skip(text, "."))
			read_number(text, TIMESTAMP_DIGITS, &version->after);
	} else if (skip(&rest, "-") && read_number(&rest, 9, &commits) && skip(&rest, "-g") &&
		   strspn(rest, HEX_DIGITS) >= 4) {
		version->after = commits;
		*text = rest + strspn(rest, HEX_DIGITS);
	}
}

static bool names_commit(const char *text)
{
	return strspn(text, HEX_DIGITS) >= COMMIT_DIGITS && !text[strspn(text, HEX_DIGITS)];
}

/*
 * An RPM may number a pre-release as its final version, and name the stage in the release field:
 * 1.0.0-70.rc92.el8. Returns false for a snapshot that names only a commit.
 */
static bool read_release_field(const char *text, struct version *version)
{
	for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
		struct version staged = *version;
		const char *rest = dot;

		read_stage(&rest, &staged);
		if (rest != dot && !isalpha((unsigned char)*rest)) {
			*version = staged;
			return true;
		}
	}
	return !strstr(text, ".git");
}

/* A package's revision leaves the upstream code as numbered. Any other label may not. */
static bool read_suffix(const char *text, struct version *version)
{
	static const char *const repacked[] = { "+ds", "+dfsg", "~ds", "~dfsg", ".dfsg", "-r" };
	bool revision;

	if (!*text || streq(text, "+incompatible"))
		return true;
	if (!strchr("+~-_.^", *text) || !isalnum((unsigned char)text[1]) ||
	    text[strspn(text, SUFFIX_CHARACTERS)] || streq(text, ".x"))
		return false;
	revision = *text == '-' && isdigit((unsigned char)text[1]) && !names_commit(text + 1);
	if (revision && version->stage == STAGE_FINAL)
		revision = read_release_field(text, version);
	array_each(prefix, repacked)
		revision |= starts_with(text, *prefix) &&
			    !isalpha((unsigned char)text[strlen(*prefix)]);
	/* Debian's "2.0+really1.9" holds 1.9. */
	revision &= !strstr(text, "really");
	version->packaged |= revision;
	version->forked = !revision;
	return true;
}

static bool parse_lowered(const struct engine *engine, const char *text, struct version *version)
{
	*version = (struct version){ .stage = STAGE_FINAL };
	text = version_after_epoch(text);
	skip(&text, engine->tag_prefix ?: "");
	if (!skip(&text, "release-") && !skip(&text, "release "))
		skip(&text, "v");
	if (engine->dated ? !read_dated(&text, version) : !read_numbers(&text, version))
		return false;
	/* A date, or a commit id that happens to be all digits. */
	if (!engine->dated && version->numbers[0] >= 1000)
		return false;
	if (!engine->dated)
		read_stage(&text, version);
	read_after(&text, version);
	return read_suffix(text, version);
}

static bool has_fork_numbers(const struct engine *engine, const struct version *version)
{
	struct version first, end;

	return engine->fork_versions[0] &&
	       parse_lowered(engine, engine->fork_versions[0], &first) &&
	       parse_lowered(engine, engine->fork_versions[1], &end) &&
	       version_compare(version, &first) >= 0 && version_compare(version, &end) < 0;
}

bool version_parse(const struct engine *engine, const char *text, struct version *version)
{
	char lowered[TEXT_LIMIT + 1] = { 0 };
	struct version parsed;
	size_t length;

	*version = (struct version){ 0 };
	if (!text)
		return false;
	text += strspn(text, " \t");
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	if (length > TEXT_LIMIT)
		return false;
	for (size_t i = 0; i < length; i++)
		lowered[i] = tolower((unsigned char)text[i]);
	if (!parse_lowered(engine, lowered, &parsed))
		return false;
	parsed.forked |= has_fork_numbers(engine, &parsed);
	*version = parsed;
	return true;
}

struct short_text version_format(const struct engine *engine, const struct version *version)
{
	struct short_text formatted = { 0 };
	char *at = formatted.text;

	/* The longest spelling takes 75 bytes. */
	for (int i = 0; i < version->count; i++)
		at += sprintf(at, "%s%" PRIu32, i ? "." : (engine->dated ? "release-" : ""),
			      version->numbers[i]);
	if (version->stage == STAGE_PSEUDO)
		at += sprintf(at, "-0.%014" PRIu64, version->stage_number);
	else if (version->stage >= STAGE_DEV && version->stage < STAGE_FINAL)
		at += sprintf(at, "-%s%s%" PRIu64, stage_names[version->stage],
			      version->dotted_stage ? "." : "", version->stage_number);
	if (version->after)
		sprintf(at, "+dev.%" PRIu64, version->after);
	return formatted;
}

int version_compare_numbers(const struct version *left, const struct version *right, int count)
{
	for (int i = 0; i < count; i++)
		if (left->numbers[i] != right->numbers[i])
			return compare_values(left->numbers[i], right->numbers[i]);
	return 0;
}

int version_compare(const struct version *left, const struct version *right)
{
	return version_compare_numbers(left, right, VERSION_NUMBERS) ?:
	       compare_values(left->stage, right->stage) ?:
	       compare_values(left->stage_number, right->stage_number) ?:
	       compare_values(left->after, right->after);
}

int version_order(const void *left, const void *right)
{
	return version_compare(left, right);
}
