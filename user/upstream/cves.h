/* The CVE history of engines, and what one version is exposed to. It points into the query. */
#pragma once

#include "upstream/exposure.h"
#include "upstream/query.h"

enum cve_signal {
	SIGNAL_COUNTED,
	SIGNAL_NONE, /* no advisories, which says nothing of the engine */
	SIGNAL_PARTIAL,
	SIGNAL_NOT_COLLECTED,
};

struct cve_row {
	const struct advisory *advisory;
	enum answer in_window;
	struct exposure exposure;
	const struct release *fix; /* the nearest, where it is exposed */
};

struct bug_pattern {
	const char *name;
	size_t in_window;
	id_list ids;
};

struct engine_cves {
	struct history history;
	VEC(struct cve_row) rows;
	enum cve_signal signal;
	size_t rank; /* 0 where it is not ranked */
	size_t count, undated, classes[IMPACT_COUNT];
	VEC(struct bug_pattern) patterns; /* those that recur, commonest first */

	/* Of the installed version, at any age. */
	size_t exposed, exposed_escape, undecided;
	size_t exposed_beneath; /* of `exposed`, through the engine that it runs on */
	size_t lacking; /* advisories that need a device which it lacks, and are in no count */
	const struct release *upgrade_to;
};

struct cves {
	const struct query *query;
	int months;
	day_t from;
	VEC(struct engine_cves) engines;
};

#define autocves scoped(cves_free)

void cves_compute(const struct query *query, int months, struct cves *cves);
void cves_free(struct cves *cves);
const char *cve_signal_name(enum cve_signal signal);

/*
 * Why the gate fails, to be freed, or NULL. It judges the version where one was given and else the
 * window. What is unclassified, undecided or not collected fails it too.
 */
char *cves_gate(const struct cves *cves, unsigned int impacts);
