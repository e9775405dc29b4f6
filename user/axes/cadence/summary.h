/* What a saved audit says of the pinned version. */
#pragma once

#include "axes/cves/summary.h"

struct pin_summary {
	const cJSON *engine; /* its entry in the cadence axis */
	const char *verdict, *model, *since, *latest;
	int64_t days, releases_behind;
	bool stale;
};

extern const struct axis_assessor cadence_assessor;
extern const struct axis_view cadence_view;

static inline const struct pin_summary *pin_of(const struct saved_audit *audit)
{
	return saved_axis(audit, "cadence")->summary;
}
