/* What an advisory lets a guest do. That is a judgement, kept in data/ with its source. */
#pragma once

#include "model/engine.h"

enum impact {
	IMPACT_ESCAPE,
	IMPACT_HOST_LEAK,
	IMPACT_HOST_DOS,
	IMPACT_PEER_DOS,
	IMPACT_INTERNAL_ESC,
	IMPACT_UNCLASSIFIED,
	IMPACT_COUNT,
};

extern const char *const impact_names[IMPACT_COUNT];

struct judgement {
	const char *engine, *id;
	enum impact impact;
	const char *qualifier; /* "potential", "limited" or NULL */
	const char *source;    /* "paper" or "model-labelled"; NULL where unclassified */
	const char *pattern;   /* or NULL */
};

extern const struct judgement no_judgement;

/* NULL where nobody has judged it. */
const struct judgement *judgement_find(const struct engine *engine, const char *id);
/* Sets the bit of a class named in any case, or all of them for "any". */
int impact_parse(const char *name, unsigned int *impacts);
