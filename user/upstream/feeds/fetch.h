/* Fetching the public record from OSV, NVD, GitHub and CVE Services. */
#pragma once

#include "upstream/feeds/feed.h"
#include "upstream/feeds/remote.h"

struct fetch_plan {
	struct remote_settings services;
	unsigned int skipped;	  /* a bit for each service that is not asked */
	const char *distribution; /* whose OSV records to add, as OSV spells it; or NULL */
};

/*
 * Fetches for import->engine, or for all. `known` is what we held before. An engine counts as
 * surveyed only if every service was asked and they did not all come back strangely empty.
 * An engine that fails adds nothing but a line to `failures`. It is an error only if all fail.
 */
int fetch_all(const struct fetch_plan *plan, const struct database *known, struct import *import,
	      string_list *failures);
