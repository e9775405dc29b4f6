/* A trace in the layout of strace -c, for the scripts that parse it. */
#pragma once

#include "report/trace/columns.h"

/* With no columns or no order given, strace's defaults apply as far as the mode measured them. */
void strace_table_print(const struct trace *trace, const trace_columns *columns,
			enum trace_column order, FILE *out);
