/* One set of counts as tables for a person. */
#pragma once

#include "report/trace/columns.h"

void trace_tables_print(const struct trace *trace, const struct counts *counts,
			enum trace_column order, int indent, FILE *out);
/* The name, with the ABI where that is not the host's own. */
struct short_text trace_call_label(const struct trace *trace, const struct syscall_row *row);
