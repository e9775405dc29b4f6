/* What two seccomp documents let through. */
#pragma once

#include "model/changes.h"

int compare_ceilings(struct diff *diff, const cJSON *old, const cJSON *new);
