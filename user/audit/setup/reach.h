#pragma once

#include "model/finding.h"

/* Whether the guest can do a thing. It is unknown while it has no basis. */
struct reach {
	bool open;
	enum finding_basis basis;
	const char *detour; /* the call that worked where the usual one was refused, or NULL */
};

static inline struct reach reach_observed(bool open)
{
	return (struct reach){ open, FINDING_OBSERVED };
}

static inline struct reach reach_measured(bool open)
{
	return (struct reach){ open, FINDING_MEASURED };
}

static inline void reach_write(struct json_writer *json, const char *key, struct reach reach)
{
	if (reach.basis)
		json_put_bool(json, key, reach.open);
	else
		json_put_null(json, key);
}
