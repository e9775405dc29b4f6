/* One engine's records merged by alias, as they stood on a given day. It points into the database.
 */
#pragma once

#include "upstream/classification.h"
#include "upstream/database.h"

typedef VEC(const struct record *) record_list;

struct advisory {
	const struct engine *engine;
	const char *id; /* the CVE, where it has one */
	id_list aliases, cwes;
	record_list records;
	const struct classification *classification;
	day_t disclosed; /* the earliest that any source gives */
	enum source disclosed_by;
	VEC(const struct score *) scores; /* the one to believe, then those that differ from it */
	release_list fixes;		  /* the first on each branch, lowest first */
	bool predates_releases;		  /* mended before the first release, so it has no lag */
	bool credits_fuzzer;
};

enum coverage_status {
	COVERAGE_COMPLETE,
	COVERAGE_PARTIAL,
	COVERAGE_NOT_COLLECTED,
};

struct coverage {
	enum coverage_status status;
	day_t through;
	bool stale;
	bool searched_only; /* its newer part was not surveyed in full */
	id_list missing;
};

struct history {
	const struct engine *engine;
	day_t as_of;
	struct coverage coverage;
	VEC(struct advisory) advisories; /* newest first, after those with no date */
	release_list releases;		 /* lowest version first */
	day_t releases_through;
};

#define autohistory scoped(history_free)

/* With the advisories of the engine that it runs on, if any. */
void history_build(const struct database *database, const struct engine *engine, day_t as_of,
		   struct history *history);
void history_free(struct history *history);
day_t history_first_release(const struct history *history);
const char *coverage_status_name(enum coverage_status status);
/* Why the record should not be taken as whole, to be freed; or NULL. */
char *coverage_warning(const struct history *history);

/* Of the fixes above a version (any, if it is not set): the nearest, and the first to come out. */
const struct release *advisory_nearest_fix(const struct advisory *advisory,
					   const struct version *version);
const struct release *advisory_earliest_fix(const struct advisory *advisory,
					    const struct version *version);
