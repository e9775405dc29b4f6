/* A trace for a person. */
#pragma once

#include "report/trace/columns.h"

/* With `by_thread`, each group of like-named threads gets tables of its own. */
void trace_text_print(const struct trace *trace, enum trace_column order, bool by_thread,
		      FILE *out);
/* What was lost and what would help, to be freed; NULL for a complete trace. */
char *trace_loss_warning(const struct trace *trace);
