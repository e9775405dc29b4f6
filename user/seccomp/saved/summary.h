/* What a seccomp document says about threads and their ceilings. */
#pragma once

#include "base/json_lookup.h"

struct filter_summary {
	int64_t threads, unfiltered;
	int64_t ceiling; /* of them all; UNKNOWN unless every thread has filters that were read */
};

struct filter_summary filters_summarise(const cJSON *seccomp);
/* False too where the document does not say. */
bool thread_is_filtered(const cJSON *thread);
/* How many calls pass it, always or at times, or are delegated. UNKNOWN for no ceiling. */
int64_t ceiling_size(const cJSON *ceiling);
