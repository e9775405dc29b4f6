/* How an axis shows its part of a saved audit, beyond its findings. Every member is optional. */
#pragma once

#include "audit/saved.h"
#include "page/page.h"

/* A trace document, a seccomp document, or both. */
struct embedded_trace {
	const char *workload;
	const cJSON *trace, *seccomp;
};

typedef VEC(struct embedded_trace) embedded_traces;

struct axis_view {
	/* The rows behind its verdict, in Markdown and HTML. Called only if it was measured. */
	void (*evidence)(struct page *page, const struct saved_audit *audit, const cJSON *axis);
	/* Its picture in the HTML report, of all subjects. It writes nothing if it has nothing. */
	void (*draw)(FILE *out, const audit_list *audits);
	bool draws_all; /* in one picture, so none may be folded away */
	/* Adds sentences for the first screen, on what the user asked by name. */
	void (*note)(const cJSON *axis, string_list *notes);
	/* What --verbose prints of it, after the list of axes. */
	void (*summarise)(FILE *out, const struct saved_audit *audit, const cJSON *axis);
	/* The traces in it, which a report shows as it shows those that stand alone. */
	void (*traces)(const cJSON *axis, embedded_traces *traces);
};
