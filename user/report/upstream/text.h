/* The public record, for a terminal. */
#pragma once

#include "upstream/document.h"

void cves_print(FILE *out, const struct cves *cves);
void cadence_print(FILE *out, const struct cadence *cadence);
void fuzzing_print(FILE *out, const posture_list *postures);
void update_print(FILE *out, const struct update *update);
