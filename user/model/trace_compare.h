/* Which calls two trace documents made at all. Counts, ids and times play no part. */
#pragma once

#include "model/changes.h"

/* `workload` names the traces' place in two audits, and is NULL for traces that stand alone. */
int compare_traces(struct diff *diff, const cJSON *old, const cJSON *new, const char *workload);
