/* The distribution's package of an engine. */
#pragma once

#include "host/discover/engine.h"

/*
 * Notes the package. Where the file gave no version and the package is the engine's own, and not
 * one that bundles it, upstream's version is taken from the package's.
 */
void package_record(struct engine_identity *identity, const char *source, const char *name,
		    const char *version);
/* Asks dpkg's database about `path`. It counts only if `fd` has the content that was installed. */
void package_look_up(const char *path, int fd, struct engine_identity *identity);

/* The version of an installed package in the text of dpkg's status file, to be freed, or NULL. */
char *dpkg_status_version(const char *status, const char *package);
