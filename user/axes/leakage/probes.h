/* The leak probes: where each looks, and what in the text there means something. */
#pragma once

#include "base/memory.h"

#define LEAK_PROBE_COUNT 28 /* the paper's; the extra ones follow them */
#define LEAK_RULE_COUNT 36
#define FACT_AMOUNTS 4

/* One thing that a source tells. Two are the same thing if their keys are equal. */
struct fact {
	char *key;
	double amounts[FACT_AMOUNTS]; /* what moves with time */
	int amount_count;
};

typedef VEC(struct fact) fact_list;

struct leak_rule {
	const char *id;
	const char *source; /* as probes/sources.c names it */
	const char *shown;  /* the same for people */
	/* Adds the facts on one line that is not empty. */
	void (*extract)(const char *line, fact_list *facts);
	/* Whether the guest's amounts are the host's. By default they must lie between the two. */
	bool (*amounts_match)(const struct fact *guest, const struct fact *before,
			      const struct fact *after);

	/* Shell patterns, separated by |, for keys whose match proves nothing... */
	const char *commonplace;       /* ...in any guest */
	const char *commonplace_in_vm; /* ...in one that runs a kernel of its own */

	bool per_kernel;	/* every kernel makes its own, so in a VM a match is chance */
	bool kernel_wide;	/* on the host's kernel, whatever is read is the host's */
	bool differs_by_design; /* so a difference proves nothing */
};

extern const struct leak_rule leak_rules[LEAK_RULE_COUNT];

/* Appends the facts in a source's text. */
void facts_extract(const struct leak_rule *rule, const char *text, fact_list *facts);
void facts_free(fact_list *facts);
bool amounts_between(const struct fact *guest, const struct fact *before, const struct fact *after);
