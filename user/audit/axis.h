/*
 * One axis of an audit is one file that fills in a struct axis and adds it with
 * REGISTRY_ADD(axes, row). Its part of the document has a schema,
 * docs/schemas/axis-NAME.schema.json.
 */
#pragma once

#include "base/json_writer.h"
#include "host/discover/engine.h"
#include "sandbox/sandbox.h"

struct audit_settings {
	struct sandbox_options sandbox;
	string_list axes; /* all if empty */
	uint64_t iterations;
	bool heavy, stack, reveal;
	const char *workload; /* a shell command for the guest */
	const char *engine, *version, *pinned_since, *as_of;
};

/* What is being audited. Complete from measure() on. */
struct subject {
	char *name;   /* "runc", or "runc/hardened" for another variant than the default */
	char *engine; /* an engine id, or NULL */
	enum sandbox_class class;
	char *version;			 /* NULL where it is not known */
	const char *version_source;	 /* for people, such as "--version" */
	char *engine_path;		 /* the engine's binary on this host, or NULL */
	struct engine_identity identity; /* empty unless it is of this engine and version */
};

struct audit {
	const struct audit_settings *settings;
	struct sandbox sandbox;
	struct subject subject;
};

enum axis_verdict {
	AXIS_INCONCLUSIVE,
	AXIS_PASS,
	AXIS_PARTIAL,
	AXIS_FAIL,
	AXIS_SKIPPED,
};

enum severity {
	SEVERITY_HIGH,	 /* a way to the host, or a known hole */
	SEVERITY_MEDIUM, /* a weakness, or something important that could not be measured */
	SEVERITY_LOW,
};

struct axis_finding {
	enum severity severity;
	char *text;
};

/* The frame writes these as `verdict`, `reason`, `headline` and `findings`. */
struct axis_outcome {
	enum axis_verdict verdict;
	char *reason;	/* why it is inconclusive or skipped; else NULL */
	char *headline; /* its line of the summary, such as "6 of 28 facts leak" */
	VEC(struct axis_finding) findings;
};

/*
 * Every hook is optional but judge() and write(). A hook that fails costs only its axis, which is
 * then `inconclusive` with the error as its reason, `measured` false and no members of its own;
 * -ENOTSUP and -EREMOTE make it `skipped` instead. Where part was measured, return 0 and say what
 * is missing in judge(). After Ctrl-C (signals_received()) just return: nothing is written.
 */
struct axis {
	const char *name;
	int position;	   /* surface 10, leakage 20, stackability 30, cves 40, and so on */
	size_t state_size; /* begins zeroed */

	/* Refuses bad settings before anything starts. This failure ends the command. */
	int (*check)(const struct audit_settings *settings);
	/* Before the sandbox starts: the place to set audit->sandbox.observer. */
	int (*prepare)(struct audit *audit, void *state);
	/*
	 * While it runs. The order is stackability, which must see it untouched, then by position.
	 */
	int (*measure)(struct audit *audit, void *state);
	/* After it has gone. Axes that need no sandbox do their work here. */
	int (*conclude)(struct audit *audit, void *state);
	void (*judge)(const void *state, struct axis_outcome *outcome);
	/* Writes members into the axis's open object. */
	void (*write)(const void *state, struct json_writer *json);
	void (*release)(void *state);

	bool measures_first;
};

REGISTRY_DECLARE(axes, struct axis);

/*
 * One line that stands alone, under 100 columns if it can. The worst of all axes are shown first.
 */
printf_like(3) void outcome_add_finding(struct axis_outcome *outcome, enum severity severity,
					const char *format, ...);
void axis_outcome_free(struct axis_outcome *outcome);
/* Shows the step under way, after the subject's name. */
printf_like(2) void audit_progress(const struct audit *audit, const char *format, ...);
const char *axis_verdict_name(enum axis_verdict verdict);
