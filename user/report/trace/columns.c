#include "report/trace/columns.h"

/* An underscore may stand for each hyphen. Every time is wall time. */
static const char *const column_names[][8] = {
	[COLUMN_NONE] = { "none", "nothing" },
	[COLUMN_TIME_PERCENT] = { "time", "time-percent" },
	[COLUMN_TIME_TOTAL] = { "total-time", "time-total", "wall-total", "total-wall" },
	[COLUMN_TIME_MIN] = { "min-time", "time-min", "shortest", "wall-min", "min-wall" },
	[COLUMN_TIME_MAX] = { "max-time", "time-max", "longest", "wall-max", "max-wall" },
	[COLUMN_TIME_AVERAGE] = { "avg-time", "time-avg", "wall-avg", "avg-wall" },
	[COLUMN_CALLS] = { "calls", "count" },
	[COLUMN_ERRORS] = { "errors", "error" },
	[COLUMN_NAME] = { "name", "syscall", "syscall-name" },
};

int trace_column_parse(const char *name, enum trace_column *column)
{
	autofree char *hyphenated = xstrdup(name);

	for (char *underscore; (underscore = strchr(hyphenated, '_'));)
		*underscore = '-';
	for (*column = COLUMN_NONE; *column < ARRAY_SIZE(column_names); ++*column)
		array_each(alias, column_names[*column])
			if (streq(*alias, hyphenated))
				return 0;
	return fail_input(
		EINVAL,
		"'%s' is not one of time, total-time, min-time, max-time, avg-time, calls, errors, name",
		name);
}

int trace_columns_parse(const char *names, trace_columns *columns)
{
	autofree char *copy = xstrdup(names);
	unsigned int listed = 0;

	columns->count = 0;
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		enum trace_column column;

		TRY(trace_column_parse(name, &column));
		if (column == COLUMN_NONE || listed >> column & 1)
			return fail_input(EINVAL, "'%s' is %s", name,
					  column == COLUMN_NONE ? "not a column" : "listed twice");
		listed |= 1U << column;
		*vec_push(columns) = column;
	}
	if (!(listed >> COLUMN_NAME & 1))
		*vec_push(columns) = COLUMN_NAME;
	return 0;
}

uint64_t trace_column_value(const struct syscall_row *row, enum trace_column column)
{
	static const struct latency untimed;
	const struct latency *time = row->latency ?: &untimed;
	const uint64_t values[COLUMN_NAME + 1] = {
		[COLUMN_TIME_PERCENT] = time->total_ns,
		[COLUMN_TIME_TOTAL] = time->total_ns,
		[COLUMN_TIME_MIN] = time->min_ns,
		[COLUMN_TIME_MAX] = time->max_ns,
		[COLUMN_TIME_AVERAGE] = time->timed ? time->total_ns / time->timed : 0,
		[COLUMN_CALLS] = row->n.calls,
		[COLUMN_ERRORS] = row->n.errors,
	};

	return values[column];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct syscall_row *a = *(const struct syscall_row *const *)left;
	const struct syscall_row *b = *(const struct syscall_row *const *)right;
	enum trace_column column = *(enum trace_column *)context;
	int order = column == COLUMN_NAME ? strcmp(syscall_label(a->abi, a->nr).text,
						   syscall_label(b->abi, b->nr).text)
					  : compare_values(trace_column_value(b, column),
							   trace_column_value(a, column));

	return order ?: compare_values(a, b);
}

void trace_sort_rows(const struct counts *counts, enum trace_column column, sorted_rows *rows)
{
	vec_each(row, &counts->syscalls)
		if (row->n.calls || row->n.errors)
			*vec_push(rows) = row;
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, &column);
}
