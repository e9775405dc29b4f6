#include "page/page.h"

#include "base/buffer.h"
#include "base/json_lookup.h"
#include "base/phrase.h"

static const struct {
	const char *name, *extension;
} formats[] = {
	[FORMAT_TEXT] = { "text", ".txt" },   [FORMAT_MARKDOWN] = { "markdown", ".md" },
	[FORMAT_HTML] = { "html", ".html" },  [FORMAT_JSON] = { "json", ".json" },
	[FORMAT_JUNIT] = { "junit", ".xml" }, [FORMAT_SARIF] = { "sarif", ".sarif" },
};

int format_choose(const char *name, bool json, const char *path, unsigned int allowed,
		  enum format *format)
{
	autobuffer struct buffer known = { 0 };

	*format = json ? FORMAT_JSON : FORMAT_TEXT;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!(allowed & 1U << i))
			continue;
		buffer_printf(&known, "%s%s", known.size ? ", " : "", formats[i].name);
		if (name ? strcasecmp(name, formats[i].name) != 0
			 : json || !path || !ends_with(path, formats[i].extension))
			continue;
		if (json && i != FORMAT_JSON && i != FORMAT_SARIF)
			return fail_input(
				EINVAL, "--format %s contradicts --json, or an output named .json",
				name);
		*format = i;
		return 0;
	}
	if (name)
		return fail_input(EINVAL, "--format: unknown format '%s'; choose from %s", name,
				  buffer_text(&known));
	return 0;
}

void page_heading(struct page *page, int level, const char *format, ...)
{
	autofree char *text = formatted(format);

	page->style->heading(page->out, level, text);
}

void page_paragraph(struct page *page, enum tone tone, const char *format, ...)
{
	autofree char *text = formatted(format);

	page->style->paragraph(page->out, tone, text);
}

void page_open_list(struct page *page, bool numbered)
{
	page->numbered = numbered;
	page->items = 0;
}

void page_item(struct page *page, const char *lead, enum tone tone, const char *text)
{
	if (!page->items++ && page->style->open_list)
		page->style->open_list(page->out, page->numbered);
	page->style->item(page->out, page->numbered ? page->items : 0, lead, tone, text);
}

void page_close_list(struct page *page)
{
	if (page->items && page->style->close_list)
		page->style->close_list(page->out, page->numbered);
}

void page_table(struct page *page, const struct table *table)
{
	if (table->cells.count)
		page->style->table(page->out, table);
}

void page_open_fold(struct page *page, const char *format, ...)
{
	autofree char *title = formatted(format);

	page->style->open_fold(page->out, title);
}

void page_close_fold(struct page *page)
{
	if (page->style->close_fold)
		page->style->close_fold(page->out);
}

void table_add_columns(struct table *table, const char *const *headings)
{
	for (; *headings; headings++) {
		if (**headings == '>')
			table_right_column(table, *headings + 1);
		else
			table_left_column(table, *headings);
	}
}

void table_text(struct table *table, enum tone tone, const char *text)
{
	table_cell(table, text ? tone : TONE_DIM, "%s", text ?: "-");
}

void table_count(struct table *table, int64_t count)
{
	if (count < 0)
		table_text(table, TONE_DIM, "unknown");
	else
		table_text(table, TONE_PLAIN, format_count(count).text);
}

enum tone tone_of(const char *word)
{
	if (is_one_of(word, "fail", "fails", "high", "leak", "host-kernel", "not-exposed",
		      "engine-blocks", "Escape"))
		return TONE_BAD;
	if (is_one_of(word, "partial", "caveats", "medium", "inconclusive", "unknown",
		      "unclassified"))
		return TONE_WARN;
	if (is_one_of(word, "pass", "qualifies"))
		return TONE_GOOD;
	return streq(word, "skipped") ? TONE_DIM : TONE_PLAIN;
}
