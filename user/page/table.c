#include "page/table.h"

#include <stdarg.h>

#include "base/escape.h"

#define COLUMN_GAP 2

void table_left_column(struct table *table, const char *heading)
{
	vec_push(&table->columns)->heading = escape_text(ESCAPE_TERMINAL, heading);
}

void table_right_column(struct table *table, const char *heading)
{
	table_left_column(table, heading);
	table->columns.items[table->columns.count - 1].right_aligned = true;
}

void table_cell(struct table *table, enum tone tone, const char *format, ...)
{
	autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	*vec_push(&table->cells) =
		(struct table_cell){ escape_text(ESCAPE_TERMINAL, text ?: "?"), tone };
}

static void print_row(const struct table *table, const struct table_cell *cells, size_t count,
		      const size_t *widths, FILE *out)
{
	/* Padding is held back until text follows it, so that no line ends in spaces. */
	size_t owed = table->indent;

	for (size_t i = 0; i < count; i++) {
		size_t padding = widths[i] - text_width(cells[i].text);
		bool right_aligned = table->columns.items[i].right_aligned;

		owed += right_aligned ? padding : 0;
		if (*cells[i].text) {
			fprintf(out, "%*s", (int)take(owed), "");
			terminal_print(out, cells[i].tone, "%s", cells[i].text);
		}
		owed += (right_aligned ? 0 : padding) + COLUMN_GAP;
	}
	fputc('\n', out);
}

void table_print(const struct table *table, FILE *out)
{
	size_t columns = table->columns.count;
	autofree size_t *widths = xcalloc(columns, sizeof(*widths));
	autofree struct table_cell *headings = xcalloc(columns, sizeof(*headings));
	bool has_headings = false;

	if (!columns)
		return;
	for (size_t i = 0; i < columns; i++) {
		headings[i] = (struct table_cell){ table->columns.items[i].heading, TONE_BOLD };
		widths[i] = text_width(headings[i].text);
		has_headings |= widths[i] > 0;
	}
	for (size_t i = 0; i < table->cells.count; i++) {
		size_t width = text_width(table->cells.items[i].text);

		if (width > widths[i % columns])
			widths[i % columns] = width;
	}
	if (has_headings)
		print_row(table, headings, columns, widths, out);
	for (size_t i = 0; i < table->cells.count; i += columns) {
		size_t left = table->cells.count - i;

		print_row(table, &table->cells.items[i], left < columns ? left : columns, widths,
			  out);
	}
}

void table_free(struct table *table)
{
	vec_each(column, &table->columns)
		free(column->heading);
	vec_each(cell, &table->cells)
		free(cell->text);
	vec_free(&table->columns);
	vec_free(&table->cells);
}
