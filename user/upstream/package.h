/* A distribution's build of an engine, which may hold fixes that its upstream version lacks. */
#pragma once

#include "base/buffer.h"
#include "upstream/database.h"
#include "upstream/package_version.h"

#define DISTRIBUTION_NAMES "debian, ubuntu, alpine, rhel, almalinux, rocky, centos or oracle"

/* What OSV calls the distribution that is named, or NULL. */
const char *distribution_ecosystem(const char *name);
/* These give "debian:12" or "ubuntu", to be freed, or NULL. RHEL's rebuilds are all "rhel". */
char *distribution_from_ecosystem(const char *ecosystem);
char *distribution_from_version(const char *package_version);
char *distribution_of_host(void);

/* Whether the newest line that names the id says that it was mended. */
bool changelog_mends(const char *text, const char *id);
/* What `rpm` prints as the changelog of an installed package. */
int changelog_of_rpm(const char *package, struct buffer *text);
/* The ids that a Debian or RPM changelog says were mended since `version` was first packaged. */
int changelog_backports(char *text, const struct engine *engine, const char *version,
			string_list *ids);
/* The same from a file. Fails if the changelog has no entry for that build. */
int changelog_load(const char *path, const struct engine *engine, const char *version,
		   string_list *ids);
