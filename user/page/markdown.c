#include "base/escape.h"
#include "page/page.h"

static void put(FILE *out, const char *text)
{
	escape_write(out, ESCAPE_MARKDOWN, text);
}

/* At the start of a block, "- ", "1. ", "===" and an indent would be markup too. */
static void put_first(FILE *out, const char *text)
{
	size_t digits;

	text += strspn(text, " ");
	digits = strspn(text, "0123456789");
	if (text[digits] && strchr(digits ? ".)" : "-+=", text[digits])) {
		fprintf(out, "%.*s\\", (int)digits, text);
		text += digits;
	}
	put(out, text);
}

static void heading(FILE *out, int level, const char *text)
{
	fprintf(out, "%.*s ", level, "######");
	put(out, text);
	fputs("\n\n", out);
}

static void paragraph(FILE *out, enum tone tone, const char *text)
{
	fputs(tone == TONE_WARN ? "> " : "", out);
	put_first(out, text);
	fputs("\n\n", out);
}

static void item(FILE *out, size_t number, const char *lead, enum tone tone, const char *text)
{
	(void)tone;
	if (number)
		fprintf(out, "%zu. ", number);
	else
		fputs("- ", out);
	if (lead) {
		fputs("**", out);
		put(out, lead + strspn(lead, " "));
		fputs("** ", out);
	}
	put_first(out, text);
	fputc('\n', out);
}

static void close_list(FILE *out, bool numbered)
{
	(void)numbered;
	fputc('\n', out);
}

static void table(FILE *out, const struct table *cells)
{
	size_t written = 0;

	vec_each(column, &cells->columns) {
		fputs("| ", out);
		put(out, column->heading);
		fputc(' ', out);
	}
	fputs("|\n", out);
	vec_each(column, &cells->columns)
		fputs(column->right_aligned ? "|--:" : "|---", out);
	fputs("|\n", out);
	vec_each(cell, &cells->cells) {
		const char *emphasis = cell->tone == TONE_BAD ? "**" : "";

		fprintf(out, "| %s", emphasis);
		put(out, cell->text);
		fprintf(out, "%s %s", emphasis, ++written % cells->columns.count ? "" : "|\n");
	}
	fputc('\n', out);
}

/* A summary is raw HTML, in which Markdown's escapes mean nothing. */
static void open_fold(FILE *out, const char *title)
{
	fputs("<details><summary>", out);
	escape_write(out, ESCAPE_HTML, title);
	fputs("</summary>\n\n", out);
}

static void close_fold(FILE *out)
{
	fputs("</details>\n\n", out);
}

const struct page_style page_markdown = {
	.heading = heading,
	.paragraph = paragraph,
	.item = item,
	.table = table,
	.open_fold = open_fold,
	.close_list = close_list,
	.close_fold = close_fold,
};
