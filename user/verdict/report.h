/* The documents of one report, read and judged. */
#pragma once

#include "model/trace.h"
#include "verdict/qualification.h"
#include "verdict/scenario.h"

/* In one report or diff, where each is compared with every other. */
#define AUDIT_LIMIT 1000

struct assessed {
	struct saved_audit audit;
	struct qualification qualification;
	scenario_list scenarios;
};

/* A trace, a seccomp document, or the two for the same threads. */
struct recording {
	char *name;
	const char *workload; /* in an audit; else NULL */
	bool secondary;	      /* an audit's second or later workload, under the same ceilings */
	bool traced;
	struct trace trace;
	const cJSON *seccomp;
	int64_t subject; /* the index of the audit that holds it, or UNKNOWN */
};

/* Zero-initialised it is empty. */
struct report {
	VEC(struct assessed) subjects;
	VEC(struct recording) recordings;
	const char *paper_credit; /* NULL without the paper's rows */
	VEC(cJSON *) documents;
};

#define autoreport scoped(report_free)
void report_free(struct report *report);

/* Takes the document, even on failure. `path` names what has no name of its own. */
int report_add_document(struct report *report, const char *path, cJSON *document);
/*
 * Judges an audit, which it borrows, and leaves its traces out. `origin` tells it from an earlier
 * subject of the same name, and may be NULL.
 */
const struct saved_audit *report_add_subject(struct report *report, const char *origin,
					     const cJSON *audit, bool published);
/* Add these last, so that an audit keeps its name where one of them shares it. */
int report_add_paper(struct report *report);

bool report_has_audits(const struct report *report);
/* Names on standard error each required verdict of an audit that is `fails` or `unknown`. */
enum exit_status report_require(const struct report *report, unsigned int required);

/* The list of audits in the document of a run with several adapters, or NULL. */
const cJSON *document_audits(const cJSON *document);
