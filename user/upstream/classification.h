/* What an advisory lets a guest do. That is a judgement, so it is kept in data/ with its source. */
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

struct classification {
	const char *engine, *id;
	enum impact impact;
	const char *qualifier; /* "potential", "limited" or NULL */
	const char *source;    /* "paper" or "model-labelled"; NULL where unclassified */
	const char *pattern;   /* or NULL */
	/* What a VM must have to be open to it: words of a command line, with | between them. */
	const char *device;
};

extern const struct classification no_classification;

/* NULL where nobody has classified it. */
const struct classification *classification_find(const struct engine *engine, const char *id);
/* Sets the bit of a class named in any case, or all of them for "any". */
int impact_parse(const char *name, unsigned int *impacts);
