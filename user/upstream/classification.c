#include "upstream/classification.h"

const char *const impact_names[IMPACT_COUNT] = {
	[IMPACT_ESCAPE] = "Escape",
	[IMPACT_HOST_LEAK] = "HostLeak",
	[IMPACT_HOST_DOS] = "HostDoS",
	[IMPACT_PEER_DOS] = "PeerDoS",
	[IMPACT_INTERNAL_ESC] = "InternalEsc",
	[IMPACT_UNCLASSIFIED] = "unclassified",
};

const struct classification no_classification = { .impact = IMPACT_UNCLASSIFIED };

static const struct classification classifications[] = {
#include "data/upstream/classes.inc"
};

const struct classification *classification_find(const struct engine *engine, const char *id)
{
	array_each(classification, classifications)
		if (streq(classification->id, id) && streq(classification->engine, engine->id))
			return classification;
	return NULL;
}

int impact_parse(const char *name, unsigned int *impacts)
{
	unsigned int named = 0;

	for (int impact = 0; impact < IMPACT_COUNT; impact++)
		if (strcasecmp(name, impact_names[impact]) == 0 || strcasecmp(name, "any") == 0)
			named |= 1U << impact;
	if (!named)
		return fail_input(
			EINVAL,
			"unknown class '%.40s'; the classes are Escape, HostLeak, HostDoS, "
			"PeerDoS, InternalEsc, unclassified and any",
			name);
	*impacts |= named;
	return 0;
}
