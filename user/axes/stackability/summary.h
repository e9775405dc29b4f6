/* What a saved audit says of hardening layers. */
#pragma once

#include "audit/assessor.h"

struct layer_summary {
	int64_t tried;
	name_list applied, addable, not_exposed, blocked, skipped;
	bool untried; /* some are addable only on the adapter's word */
};

static inline const struct layer_summary *layers_of(const struct saved_audit *audit)
{
	return saved_axis(audit, "stackability")->summary;
}
