/* What the fuzzing of an engine means for an operator. */
#pragma once

#include "audit/assessor.h"

extern const struct axis_assessor fuzzing_assessor;
