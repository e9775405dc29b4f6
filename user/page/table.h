/* An aligned table for a terminal. Cells are escaped, and fill the rows from left to right. */
#pragma once

#include "base/terminal.h"

struct table_column {
	char *heading;
	bool right_aligned;
};

struct table_cell {
	char *text;
	enum tone tone;
};

struct table {
	int indent;
	VEC(struct table_column) columns;
	VEC(struct table_cell) cells;
};

#define autotable scoped(table_free)

/* Add every column before the first cell. With all headings empty there is no heading row. */
void table_left_column(struct table *table, const char *heading);
void table_right_column(struct table *table, const char *heading);
printf_like(3) void table_cell(struct table *table, enum tone tone, const char *format, ...);
void table_print(const struct table *table, FILE *out);
void table_free(struct table *table);
