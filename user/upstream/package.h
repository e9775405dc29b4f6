/* A distribution's build of an engine, which may hold fixes that its upstream version lacks. */
#pragma once

#include "upstream/database.h"

/* These give "debian:12" or "ubuntu", to be freed, or NULL. */
char *distribution_from_ecosystem(const char *ecosystem);
char *distribution_from_version(const char *package_version);
char *distribution_of_host(void);

/* The ids that a Debian changelog says were mended since `version` was first packaged. */
int changelog_backports(char *text, const struct engine *engine, const char *version,
			string_list *ids);
/* The same from a file. Fails if the changelog has no entry for that build. */
int changelog_load(const char *path, const struct engine *engine, const char *version,
		   string_list *ids);
