/* The figures of a syscall row that a table can show or sort by, under strace's names. */
#pragma once

#include "model/trace.h"

enum trace_column {
	COLUMN_UNSET,
	COLUMN_NONE, /* for sorting: by number */
	COLUMN_TIME_PERCENT,
	COLUMN_TIME_TOTAL,
	COLUMN_TIME_MIN,
	COLUMN_TIME_MAX,
	COLUMN_TIME_AVERAGE,
	COLUMN_CALLS,
	COLUMN_ERRORS,
	COLUMN_NAME,
};

typedef VEC(enum trace_column) trace_columns;
typedef VEC(const struct syscall_row *) sorted_rows;

int trace_column_parse(const char *name, enum trace_column *column);
/* A list with commas. The name is put last if the list lacks it. */
int trace_columns_parse(const char *names, trace_columns *columns);

static inline bool trace_column_is_time(enum trace_column column)
{
	return column >= COLUMN_TIME_PERCENT && column <= COLUMN_TIME_AVERAGE;
}

/* Times are in nanoseconds. */
uint64_t trace_column_value(const struct syscall_row *row, enum trace_column column);
/* Names rise and figures fall. */
void trace_sort_rows(const struct counts *counts, enum trace_column column, sorted_rows *rows);
