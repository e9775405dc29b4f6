/* Whether a checkout's CI builds or runs a fuzzer, in a step or in a script that a step reaches. */
#pragma once

#include "upstream/fuzzing/checkout.h"
#include "upstream/fuzzing/posture.h"

void fuzz_scan_ci(const struct checkout *checkout, struct posture *posture);
