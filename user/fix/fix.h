/*
 * --fix: starts the sandbox again with the changes that should close its findings, audits it, runs
 * the workload, and keeps only the changes that closed something and broke nothing.
 */
#pragma once

#include "audit/plan.h"
#include "fix/change.h"
#include "verdict/qualification.h"

enum attempt_state {
	ATTEMPT_PENDING,
	ATTEMPT_KEPT,
	ATTEMPT_BROKE,
	ATTEMPT_USELESS,
};

struct attempt {
	struct edit edit;
	enum attempt_state state;
	string_list targets; /* the findings that it was to close, as finding_key() gives them */
	char *error;	     /* what it broke */
};

/* One audit of one set-up. */
struct fix_trial {
	cJSON *document;
	struct saved_audit audit;
	finding_list findings; /* the high and medium ones of all axes, each about one thing */
	struct qualification qualification;
};

struct fix {
	const char *terms; /* how to use `paste` */
	char *paste;	   /* NULL if nothing could be changed */
	char *concealed;   /* the same, without the values of variables */
	bool workload_tested;
	size_t trials;
	VEC(struct attempt) attempts;
	struct fix_trial before, after;
};

/* Refuses, before anything starts, a sandbox that has no editor. */
int fix_check(const struct planned_audit *planned);
/* Fails if the sandbox or the workload fails with nothing changed, or with -EINTR. */
int fix_run(const struct audit_settings *settings, const struct planned_audit *planned,
	    struct fix *fix);
void fix_free(struct fix *fix);

/* To be freed. */
char *finding_key(const struct finding *finding);
/* Whether the last audit, which decided every axis that the first did, lacks the finding. */
bool fix_closed(const struct fix *fix, const char *key);
/* Whether a finding of the last audit came with the changes. */
bool fix_opened(const struct fix *fix, const struct finding *finding);
/* Why a finding of the last audit stands, to be freed. */
char *fix_why_left(const struct fix *fix, const struct finding *finding);
