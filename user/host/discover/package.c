#include "host/discover/package.h"

#include <ctype.h>
#include <glob.h>
#include <md5.h>

#include "base/file.h"
#include "host/discover/binary.h"
#include "host/discover/host.h"
#include "host/procfs.h"

#define DPKG_DIRECTORY "/var/lib/dpkg"

static bool is_engines_own(const char *id, const char *package)
{
	const struct engine *engine = engine_by_name(id);

	return engine_by_name(package) == engine ||
	       (engine->split_packages && starts_with(package, id));
}

/*
 * 1:1.1.5+ds1-1 gives 1.1.5, 1.2.0~rc.2-1 gives 1.2.0-rc.2, and 0.0~20221219.0-2 gives 20221219.0.
 */
static void take_upstream_version(struct engine_identity *identity, const char *version)
{
	const char *really = strstr(version, "+really"), *epoch = strchr(version, ':');
	const char *start = really ? really + strlen("+really") : epoch ? epoch + 1 : version;
	const char *rest;
	int preview = 0;

	if (starts_with(start, "0.0~"))
		start += strlen("0.0~");
	rest = start + strspn(start, "0123456789.");
	if (starts_with(rest, "~rc"))
		preview = (int)(strlen("rc") + strspn(rest + strlen("~rc"), "0123456789."));
	/* A snapshot of a branch is no release. */
	if (!isdigit((unsigned char)*start) || strstr(rest, "git"))
		return;
	set_text(identity->version, "%.*s%s%.*s", (int)(rest - start), start, preview ? "-" : "",
		 preview, preview ? rest + 1 : "");
	identity->version_source = VERSION_FROM_PACKAGE;
}

void package_record(struct engine_identity *identity, const char *source, const char *name,
		    const char *version)
{
	identity->package_source = source;
	set_text(identity->package, "%s", name);
	set_text(identity->package_version, "%s", version);
	if (!*identity->version && is_engines_own(identity->engine, name))
		take_upstream_version(identity, version);
}

char *dpkg_status_version(const char *status, const char *package)
{
	autofree char *heading = xasprintf("Package: %s\n", package);

	for (const char *at = status; (at = strstr(at, heading)); at++) {
		autofree char *stanza = NULL, *state = NULL, *version = NULL;
		const char *end = strstr(at, "\n\n");

		if (at != status && at[-1] != '\n')
			continue;
		stanza = end ? xstrndup(at, end - at) : xstrdup(at);
		state = proc_status_field(stanza, "Status");
		version = proc_status_field(stanza, "Version");
		if (state && version && ends_with(state, " installed"))
			return xstrdup(version + strspn(version, " "));
	}
	return NULL;
}

/* The digest is matched with the file's name alone, since /bin and /usr/bin are one directory. */
static bool lists_file(const char *sums, const char *digest, const char *name)
{
	for (const char *at = sums; (at = strstr(at, digest)); at++) {
		autofree char *line = xstrndup(at, strcspn(at, "\n"));

		if (ends_with(line, name))
			return true;
	}
	return false;
}

static char *find_owner(const char *digest, const char *name)
{
	scoped(globfree) glob_t lists = { 0 };

	host_glob(DPKG_DIRECTORY "/info/*.md5sums", &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		autobuffer struct buffer sums = { 0 };
		const char *list = basename(lists.gl_pathv[i]);
		size_t length = strlen(list) - strlen(".md5sums");

		if (file_read(lists.gl_pathv[i], DOCUMENT_SIZE_LIMIT, &sums) == 0 &&
		    lists_file(buffer_text(&sums), digest, name))
			return xstrndup(list, strchr(list, ':') ? strcspn(list, ":") : length);
	}
	return NULL;
}

void package_look_up(const char *path, int fd, struct engine_identity *identity)
{
	autofree char *status_path = host_path(DPKG_DIRECTORY "/status");
	autofree char *name = xasprintf("/%s", basename(path));
	autofree char *owner = NULL, *version = NULL;
	autobuffer struct buffer status = { 0 };
	autofree char *opened = xasprintf("/proc/self/fd/%d", fd);
	char digest[MD5_DIGEST_STRING_LENGTH];

	if (file_read(status_path, DOCUMENT_SIZE_LIMIT, &status) < 0 || !MD5File(opened, digest))
		return;
	owner = find_owner(digest, name);
	version = owner ? dpkg_status_version(buffer_text(&status), owner) : NULL;
	if (version)
		package_record(identity, "dpkg", owner, version);
}
