/* Keeps a trace's document small enough to be read back. */
#pragma once

#include "model/trace.h"

/*
 * If the document would hold more than about `budget` JSON values, fills `folded` with a trace of
 * the same totals in which threads are added up by name, and returns true.
 */
bool trace_fold(const struct trace *trace, size_t budget, struct trace *folded);
