/*
 * Headings, paragraphs, lists and tables, written once for text, Markdown and HTML. Every string
 * is plain text, and the style escapes it.
 */
#pragma once

#include "page/table.h"

enum format {
	FORMAT_TEXT,
	FORMAT_MARKDOWN,
	FORMAT_HTML,
	FORMAT_JSON,
	FORMAT_JUNIT,
	FORMAT_SARIF,
};

struct page_style {
	void (*heading)(FILE *out, int level, const char *text);
	void (*paragraph)(FILE *out, enum tone tone, const char *text);
	/* `number` is 0 for a bullet. `lead` stands out before the text, and may be NULL. */
	void (*item)(FILE *out, size_t number, const char *lead, enum tone tone, const char *text);
	void (*table)(FILE *out, const struct table *table);
	/* What a reader opens only when they want it. */
	void (*open_fold)(FILE *out, const char *title);
	/* These three are optional. */
	void (*open_list)(FILE *out, bool numbered);
	void (*close_list)(FILE *out, bool numbered);
	void (*close_fold)(FILE *out);
};

extern const struct page_style page_text, page_markdown, page_html;

struct page {
	FILE *out;
	const struct page_style *style;
	bool numbered;
	size_t items;
};

/*
 * The format that --format names, else JSON for --json, else the one that the output's name
 * suggests, else text. `allowed` has a bit for each format that the command writes.
 */
int format_choose(const char *name, bool json, const char *path, unsigned int allowed,
		  enum format *format);

printf_like(3) void page_heading(struct page *page, int level, const char *format, ...);
printf_like(3) void page_paragraph(struct page *page, enum tone tone, const char *format, ...);
void page_open_list(struct page *page, bool numbered);
void page_item(struct page *page, const char *lead, enum tone tone, const char *text);
void page_close_list(struct page *page);
/* Writes nothing for a table with no rows. */
void page_table(struct page *page, const struct table *table);
printf_like(2) void page_open_fold(struct page *page, const char *format, ...);
void page_close_fold(struct page *page);

/* Adds a column for each heading. One that begins with ">" is aligned to the right. */
#define table_columns(table, ...) \
	table_add_columns(table, (const char *const[]){ __VA_ARGS__, NULL })
void table_add_columns(struct table *table, const char *const *headings);
/* A cell that shows "-" for NULL. */
void table_text(struct table *table, enum tone tone, const char *text);
/* A cell that shows "unknown" for a negative count. */
void table_count(struct table *table, int64_t count);
/* How to show a verdict, severity or result from a document. */
enum tone tone_of(const char *word);
