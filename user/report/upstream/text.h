/* The public record, for a terminal. */
#pragma once

#include "upstream/cadence.h"
#include "upstream/cves.h"
#include "upstream/feeds/update.h"
#include "upstream/fuzzing/posture.h"

void cves_print(FILE *out, const struct cves *cves);
void cadence_print(FILE *out, const struct cadence *cadence);
void fuzzing_print(FILE *out, const posture_list *postures);
void update_print(FILE *out, const struct update *update);
