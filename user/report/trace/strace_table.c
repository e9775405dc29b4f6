#include "report/trace/strace_table.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/latency.h"

static const struct {
	const char *heading;
	int least_width;
} layouts[] = {
	[COLUMN_TIME_PERCENT] = { "% time", 6 },
	[COLUMN_TIME_TOTAL] = { "seconds", 11 },
	[COLUMN_TIME_MIN] = { "shortest", 8 },
	[COLUMN_TIME_MAX] = { "longest", 8 },
	[COLUMN_TIME_AVERAGE] = { "usecs/call", 11 },
	[COLUMN_CALLS] = { "calls", 9 },
	[COLUMN_ERRORS] = { "errors", 9 },
	[COLUMN_NAME] = { "syscall", 16 },
};

static const char *const personalities[ABI_COUNT] = {
	[ABI_X86_64] = "64 bit",  [ABI_I386] = "32 bit", [ABI_X32] = "x32",
	[ABI_AARCH64] = "64 bit", [ABI_ARM] = "32 bit",
};

struct sheet {
	const trace_columns *columns;
	int widths[ARRAY_SIZE(layouts)];
	sorted_rows rows;
	struct syscall_row total;
};

static void sheet_free(struct sheet *sheet)
{
	vec_free(&sheet->rows);
	latency_free(&sheet->total.latency);
}

static struct short_text figure(const struct sheet *sheet, const struct syscall_row *row,
				enum trace_column column)
{
	uint64_t value = trace_column_value(row, column),
		 whole = trace_column_value(&sheet->total, column);
	struct short_text cell = { "" };

	if (column == COLUMN_NAME)
		return row == &sheet->total ? (struct short_text){ "total" }
					    : syscall_label(row->abi, row->nr);
	if (column == COLUMN_TIME_PERCENT)
		snprintf(cell.text, sizeof(cell.text), "%.2f",
			 row == &sheet->total ? 100 : 100 * (double)value / (double)(whole ?: 1));
	else if (column == COLUMN_TIME_AVERAGE)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64, (uint64_t)(value / MICROSECOND));
	else if (trace_column_is_time(column))
		snprintf(cell.text, sizeof(cell.text), "%.6f", (double)value / SECOND);
	else if (value || column == COLUMN_CALLS)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64, value);
	return cell;
}

/* A NULL row gives the headings. */
static void print_line(const struct sheet *sheet, const struct syscall_row *row, FILE *out)
{
	vec_each(column, sheet->columns) {
		bool last = column == sheet->columns->items + sheet->columns->count - 1;
		int width = sheet->widths[*column];

		if (*column == COLUMN_NAME)
			width = last ? 0 : -width;
		fprintf(out, "%*s%c", width,
			row ? figure(sheet, row, *column).text : layouts[*column].heading,
			last ? '\n' : ' ');
	}
}

static void print_rule(const struct sheet *sheet, FILE *out)
{
	vec_each(column, sheet->columns) {
		if (column != sheet->columns->items)
			fputc(' ', out);
		for (int i = 0; i < sheet->widths[*column]; i++)
			fputc('-', out);
	}
	fputc('\n', out);
}

static void widen_for(struct sheet *sheet, const struct syscall_row *row)
{
	vec_each(column, sheet->columns) {
		/* strace leaves a space after the longest name. */
		int width =
			(int)strlen(figure(sheet, row, *column).text) + (*column == COLUMN_NAME);

		if (width < layouts[*column].least_width)
			width = layouts[*column].least_width;
		if (width > sheet->widths[*column])
			sheet->widths[*column] = width;
	}
}

static void print_abi(const struct trace *trace, enum abi abi, const sorted_rows *rows,
		      const trace_columns *columns, FILE *out)
{
	scoped(sheet_free) struct sheet sheet = { .columns = columns };

	vec_each(row, rows) {
		if ((*row)->abi != abi)
			continue;
		*vec_push(&sheet.rows) = *row;
		outcomes_add(&sheet.total.n, &(*row)->n);
		if ((*row)->latency)
			latency_add(row_latency(&sheet.total), (*row)->latency);
	}
	if (!sheet.rows.count)
		return;
	widen_for(&sheet, &sheet.total);
	vec_each(row, &sheet.rows)
		widen_for(&sheet, *row);

	if (abi != trace->native_abi)
		fprintf(out, "System call usage summary for %s mode:\n", personalities[abi]);
	print_line(&sheet, NULL, out);
	print_rule(&sheet, out);
	vec_each(row, &sheet.rows)
		print_line(&sheet, *row, out);
	print_rule(&sheet, out);
	print_line(&sheet, &sheet.total, out);
}

void strace_table_print(const struct trace *trace, const trace_columns *columns,
			enum trace_column order, FILE *out)
{
	bool timed = trace->mode == TRACE_LATENCY;
	autovec trace_columns usual = { 0 };
	autovec sorted_rows rows = { 0 };

	trace_columns_parse(timed ? "time,total-time,avg-time,calls,errors" : "calls", &usual);
	trace_sort_rows(&trace->counts, order ?: timed ? COLUMN_TIME_TOTAL : COLUMN_CALLS, &rows);
	for (int abi = 0; abi < ABI_COUNT; abi++)
		print_abi(trace, abi, &rows, columns->count ? columns : &usual, out);
}
