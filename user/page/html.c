#include "page/markup.h"
#include "page/page.h"

static void heading(FILE *out, int level, const char *text)
{
	markup(out, "<h%d>%s</h%d>\n", level, text, level);
}

static void paragraph(FILE *out, enum tone tone, const char *text)
{
	markup(out, "<p class=\"%s\">%s</p>\n", tone_class(tone), text);
}

static void open_list(FILE *out, bool numbered)
{
	fputs(numbered ? "<ol class=\"steps\">\n" : "<ul class=\"notes\">\n", out);
}

static void item(FILE *out, size_t number, const char *lead, enum tone tone, const char *text)
{
	(void)number;
	markup(out, "<li class=\"is-%s\">", tone_class(tone));
	if (lead)
		markup(out, "<b>%s</b> ", lead);
	markup(out, "<span>%s</span></li>\n", text);
}

static void close_list(FILE *out, bool numbered)
{
	fputs(numbered ? "</ol>\n" : "</ul>\n", out);
}

static void table(FILE *out, const struct table *cells)
{
	size_t columns = cells->columns.count;

	fputs("<div class=\"scroll\" tabindex=\"0\"><table class=\"data\"><thead><tr>", out);
	vec_each(column, &cells->columns)
		markup(out, "<th scope=\"col\" class=\"%s\">%s</th>",
		       column->right_aligned ? "number" : "plain", column->heading);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; columns && i < cells->cells.count; i++) {
		const struct table_cell *cell = &cells->cells.items[i];

		if (i % columns == 0)
			fputs("<tr>", out);
		markup(out, "<td class=\"%s%s\">%s</td>", tone_class(cell->tone),
		       cells->columns.items[i % columns].right_aligned ? " number" : "",
		       cell->text);
		if ((i + 1) % columns == 0)
			fputs("</tr>\n", out);
	}
	fputs("</tbody></table></div>\n", out);
}

static void open_fold(FILE *out, const char *title)
{
	markup(out, "<details><summary>%s</summary><div class=\"folded\">\n", title);
}

static void close_fold(FILE *out)
{
	fputs("</div></details>\n", out);
}

const struct page_style page_html = {
	.heading = heading,
	.paragraph = paragraph,
	.item = item,
	.table = table,
	.open_fold = open_fold,
	.open_list = open_list,
	.close_list = close_list,
	.close_fold = close_fold,
};
