/* strace's -e trace=SET. */
#pragma once

#include "model/trace.h"

struct selection_term {
	int32_t nr;
	enum abi abi;
};

struct selection {
	const char *text; /* NULL selects everything */
	bool negated;
	bool everything[ABI_COUNT];
	VEC(struct selection_term) calls; /* sorted */
};

/* Takes "trace=SET" or "SET", and replaces what was parsed before. */
int selection_parse(const char *expression, struct selection *selection);
void selection_free(struct selection *selection);
bool selection_has(const struct selection *selection, enum abi abi, int32_t nr);
/* Drops the other calls from the trace, and notes in it that they were dropped. */
void selection_apply(const struct selection *selection, struct trace *trace);
