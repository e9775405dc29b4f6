/* What an axis, or the analysis of a filter, found wrong. */
#pragma once

#include "base/json_writer.h"

enum severity {
	SEVERITY_HIGH,	 /* a way to the host, or a known hole */
	SEVERITY_MEDIUM, /* a weakness, or something important that could not be measured */
	SEVERITY_LOW,
	SEVERITY_COUNT,
};

extern const char *const severity_names[SEVERITY_COUNT];

/* One kind of finding. People's scripts and policies name its id, so that never changes. */
struct rule {
	const char *id; /* AXIS.RULE in an audit */
	const char *title;
	const char *why;    /* it matters */
	const char *remedy; /* in terms that hold for any product */
};

struct finding {
	char *id; /* its rule's; NULL in a document from before findings had one */
	enum severity severity;
	char *text;	      /* one line that stands alone */
	char *item;	      /* what it is about, spelt the same in every run; or NULL */
	string_list subjects; /* of a filter's finding: the calls or threads concerned */
};

typedef VEC(struct finding) finding_list;

printf_like(5) struct finding *findings_add(finding_list *findings, const struct rule *rule,
					    enum severity severity, const char *item,
					    const char *format, ...);
void findings_free(finding_list *findings);

/* The member `findings` of an axis. A severity that cannot be read counts as high. */
void findings_write(struct json_writer *json, const finding_list *findings);
void findings_read(const cJSON *axis, finding_list *findings);
