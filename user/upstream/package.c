#include "upstream/package.h"

#include <ctype.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"

#define DIGITS "0123456789"

static char *distribution_name(const char *family, const char *release)
{
	int length = release ? strspn(release, streq(family, "rhel") ? DIGITS : DIGITS ".") : 0;

	return length ? xasprintf("%s:%.*s", family, length, release) : xstrdup(family);
}

/* Of two spellings that begin alike, the longer comes first. */
static const struct family {
	const char *spelling, *name, *ecosystem;
} families[] = {
	{ "debian", "debian", "Debian" },     { "ubuntu", "ubuntu", "Ubuntu" },
	{ "alpine", "alpine", "Alpine" },     { "red hat:enterprise_linux", "rhel", "Red Hat" },
	{ "red hat", "rhel", "Red Hat" },     { "redhat", "rhel", "Red Hat" },
	{ "rhel", "rhel", "Red Hat" },	      { "centos", "rhel", "Red Hat" },
	{ "oracle", "rhel", "Red Hat" },      { "ol", "rhel", "Red Hat" },
	{ "almalinux", "rhel", "AlmaLinux" }, { "rocky linux", "rhel", "Rocky Linux" },
	{ "rocky", "rhel", "Rocky Linux" },
};

static const struct family *find_family(const char *text)
{
	array_each(family, families)
		if (text && strncasecmp(text, family->spelling, strlen(family->spelling)) == 0 &&
		    !isalpha((unsigned char)text[strlen(family->spelling)]))
			return family;
	return NULL;
}

const char *distribution_ecosystem(const char *name)
{
	return find_family(name) ? find_family(name)->ecosystem : NULL;
}

/* OSV writes "Ubuntu:24.04:LTS", "Alpine:v3.20" and "Red Hat:enterprise_linux:9::appstream". */
char *distribution_from_ecosystem(const char *ecosystem)
{
	const struct family *family = find_family(ecosystem);
	const char *rest = family ? ecosystem + strlen(family->spelling) : NULL;

	if (!rest || !*rest)
		return rest ? xstrdup(family->name) : NULL;
	if (!isdigit((unsigned char)*rest))
		rest += 1 + (rest[1] == 'v');
	/* "Ubuntu:Pro:24.04" is another archive, with packages of its own. */
	return isdigit((unsigned char)*rest) && strlen(rest) < 32
		       ? distribution_name(family->name, rest)
		       : NULL;
}

char *distribution_from_version(const char *package_version)
{
	const char *ubuntu = strstr(package_version, "ubuntu");
	const char *debian = strstr(package_version, "+deb") ?: strstr(package_version, "~deb");

	if (package_version_is_rpm(package_version)) {
		const char *el = strstr(package_version, ".el") ?: strstr(package_version, "+el") ?: strstr(package_version, "_el");

		return el ? distribution_name("rhel", el + strlen(".el")) : NULL;
	}
	if (!ubuntu)
		return debian ? distribution_name("debian", debian + strlen("+deb")) : NULL;
	/* 1.3.3-0ubuntu1~24.04.2 names its release; 1.1.12-0ubuntu3 does not. */
	for (const char *at = ubuntu; (at = strpbrk(at + 1, "~."));)
		if (strspn(at + 1, DIGITS) == 2 &&
		    (starts_with(at + 3, ".04") || starts_with(at + 3, ".10")))
			return xasprintf("ubuntu:%.5s", at + 1);
	return xstrdup("ubuntu");
}

char *distribution_of_host(void)
{
	autobuffer struct buffer text = { 0 };
	const char *family = NULL, *release = NULL;

	if (file_read("/etc/os-release", 1 << 16, &text) < 0)
		return NULL;
	for (char *rest = text.data; rest;) {
		char *value = strsep(&rest, "\n");
		const char *key = strsep(&value, "=");

		if (value && streq(key, "ID"))
			family = strtok_r(value, "\"'", &value);
		else if (value && streq(key, "VERSION_ID"))
			release = strtok_r(value, "\"'", &value);
	}
	if (find_family(family))
		family = find_family(family)->name;
	return family ? distribution_name(family, release) : NULL;
}

/* The version at the end of "* Tue May 18 2021 Packager <address> - 1.0.0-71.rc92". */
static char *rpm_entry_version(char *line)
{
	size_t length = strlen(line);

	while (length && strchr(" \t\r]", line[length - 1]))
		line[--length] = '\0';
	while (length && !strchr(" >[", line[length - 1]))
		length--;
	return line + length + (line[length] == '-');
}

/* The version in "runc (1.1.5+ds1-1) unstable; urgency=medium", or NULL for any other line. */
static char *entry_version(char *line)
{
	char *open = strstr(line, " ("), *close = open ? strchr(open, ')') : NULL;

	if (*line == '*')
		return rpm_entry_version(line);
	if (!isalnum((unsigned char)*line) || !close)
		return NULL;
	*close = '\0';
	return open + strlen(" (");
}

/* A changelog is prose. Any sign that a fix is not whole keeps the advisory open. */
static bool casts_doubt(const char *item)
{
	static const char *const signs[] = {
		"not fix",     "n't fix",    "not yet",	    "no fix",	  "unfixed",
		"not address", "not includ", "not patch",   "unpatched",  "not backport",
		"not appl",    "revert",     "back out",    "backed out", "partial",
		"incomplete",  "postpone",   "defer",	    "still ",	  "remain",
		"prepar",      "prereq",     "re-introduc", "reintroduc", "reopen",
		"drop",	       "disable",    "ignored",
	};

	array_each(sign, signs)
		if (strcasestr(item, *sign))
			return true;
	return false;
}

/* Entries come newest first, so the first item that names an id has the last word. */
static void read_item(struct buffer *item, string_list *seen, string_list *mended)
{
	bool doubtful = casts_doubt(buffer_text(item));

	for (const char *at = buffer_text(item); (at = strstr(at, "CVE-")); at++) {
		size_t length = strlen("CVE-YYYY-");
		autofree char *id = NULL;

		if (strspn(at + 4, DIGITS) != 4 || at[8] != '-' || seen->count > 4096)
			continue;
		id = xstrndup(at, length + strspn(at + length, DIGITS));
		if (string_list_has(seen, id))
			continue;
		string_list_add(seen, id);
		if (!doubtful)
			string_list_add(mended, id);
	}
	buffer_free(item);
}

static bool begins_item(const char *line)
{
	return *line == '-' || line[strspn(line, " \t")] == '*';
}

/* A Debian rebuild adds "+b3" and has no entry of its own. An RPM's entry lacks the ".el9". */
static bool is_same_build(const char *entry, const char *version)
{
	const char *plus = strrchr(version, '+');
	bool rebuilt = plus && plus[1] == 'b' && !plus[2 + strspn(plus + 2, DIGITS)];
	autofree char *source =
		xstrndup(version, rebuilt ? (size_t)(plus - version) : strlen(version));
	const char *ours = version_after_epoch(version), *listed = version_after_epoch(entry);

	if (package_version_is_rpm(version) && strchr(listed, '-') && starts_with(ours, listed) &&
	    ours[strlen(listed)] == '.' && isalpha((unsigned char)ours[strlen(listed) + 1]))
		return true;
	return package_version_compare(entry, source) == 0 ||
	       package_version_compare(entry, version) == 0;
}

int changelog_backports(char *text, const struct engine *engine, const char *version,
			string_list *ids)
{
	scoped(string_list_free) string_list seen = { 0 };
	autobuffer struct buffer item = { 0 };
	struct version installed, packaged;
	bool found = false;

	version_parse(engine, version, &installed);
	while (text) {
		char *line = strsep(&text, "\n");
		const char *entry = entry_version(line);

		if (entry || begins_item(line))
			read_item(&item, &seen, ids);
		if (!entry && found)
			buffer_printf(&item, " %s", line + strspn(line, " \t"));
		else if (entry && !found)
			found = is_same_build(entry, version);
		else if (entry && (!version_parse(engine, entry, &packaged) ||
				   version_compare(&packaged, &installed) != 0))
			break;
	}
	read_item(&item, &seen, ids);
	return found ? 0 : fail_input(ESTALE, "it has no entry for %.100s", version);
}

/* A kernel's changelog is megabytes of one-line items, newest first. */
bool changelog_mends(const char *text, const char *id)
{
	for (const char *at = text; (at = strstr(at, id)); at++) {
		const char *start = memrchr(text, '\n', at - text) ?: text;
		autofree char *line = xstrndup(start, strchrnul(at, '\n') - start);

		if (!isdigit((unsigned char)at[strlen(id)]))
			return !casts_doubt(line);
	}
	return false;
}

int changelog_of_rpm(const char *package, struct buffer *text)
{
	const struct child_spec rpm = { .argv = ARGV("rpm", "-q", "--changelog", "--", package),
					.timeout = 10 * SECOND,
					.output_limit = DOCUMENT_SIZE_LIMIT };
	scoped(child_result_free) struct child_result result = { 0 };

	TRY(child_run_checked(&rpm, &result));
	*text = take(result.out);
	return 0;
}

int changelog_load(const char *path, const struct engine *engine, const char *version,
		   string_list *ids)
{
	autobuffer struct buffer text = { 0 };
	int rc;

	TRY(input_read_text(path, &text));
	rc = changelog_backports(text.data, engine, version, ids);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}
