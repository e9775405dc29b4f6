/* A grid of leak probes by subjects, cut into panels that wrap on a narrow page. */
#include "audit/view.h"
#include "axes/leakage/leakage.h"
#include "base/escape.h"
#include "page/icons.h"
#include "page/json_table.h"
#include "page/markup.h"

#define LABEL_WIDTH 150
#define ROW_HEIGHT 22
#define PANEL_ROWS 14
#define PANEL_COLUMNS 9
#define GRID_WIDTH 186
#define MOST_PROBES 100
#define NAME_LENGTH 20
/* Of bold text in the widest of the usual fonts. */
#define CHARACTER_WIDTH 7.6

struct panel {
	const char *key, *title;
	const char *const *probes;
	size_t rows;
	const struct saved_audit *const *subjects;
	size_t columns;
};

static const cJSON *probes_of(const struct saved_audit *audit, const char *key)
{
	return json_array(saved_axis(audit, "leakage")->json, key);
}

static const char *shape_of(const struct saved_audit *audit, const char *key, const char *id)
{
	enum leak_result result = leak_result_read(json_find_id(probes_of(audit, key), id));

	if (result != LEAK_INCONCLUSIVE)
		return leak_result_name(result);
	return audit->published && streq(key, "probes") ? "unlisted" : "unknown";
}

static double column_centre(const struct panel *panel, size_t column)
{
	return LABEL_WIDTH + GRID_WIDTH * ((double)column + 0.5) / (double)panel->columns;
}

/* Names lie flat where they fit their columns, and else stand upright. Returns their height. */
static int heading_height(const struct panel *panel, bool *upright)
{
	size_t longest = 0;

	for (size_t column = 0; column < panel->columns; column++) {
		autofree char *shown = escape_text(
			ESCAPE_TERMINAL, clipped(panel->subjects[column]->name, NAME_LENGTH).text);
		size_t length = text_width(shown);

		longest = length > longest ? length : longest;
	}
	*upright = (double)(longest * panel->columns) * CHARACTER_WIDTH > GRID_WIDTH;
	return *upright ? (int)((double)longest * CHARACTER_WIDTH) + 10 : 20;
}

static void draw_row(FILE *out, const struct panel *panel, size_t row, double y)
{
	const char *id = panel->probes[row];

	if (row % 2 == 0)
		markup(out,
		       "<rect class=\"lane\" y=\"%.0f\" width=\"100%%\" height=\"%d\" rx=\"4\"/>",
		       y - ROW_HEIGHT / 2.0, ROW_HEIGHT);
	markup(out, "<text x=\"6\" y=\"%.0f\">%s</text>", y + 4, clipped(id, 24).text);
	for (size_t column = 0; column < panel->columns; column++) {
		const char *shape = shape_of(panel->subjects[column], panel->key, id);

		markup(out, "<g><title>%s, %s: %s</title>", panel->subjects[column]->name, id,
		       shape);
		icon_at(out, shape, column_centre(panel, column), y);
		fputs("</g>", out);
	}
	fputc('\n', out);
}

static void draw_panel(FILE *out, const struct panel *panel)
{
	bool upright;
	int top = heading_height(panel, &upright);

	markup(out,
	       "<figure class=\"card\"><p class=\"eyebrow\">%s</p><svg class=\"fitted\" role=\"img\""
	       " viewBox=\"0 0 %d %zu\" aria-label=\"Leaks by probe and subject\">\n",
	       panel->title, LABEL_WIDTH + GRID_WIDTH, top + panel->rows * ROW_HEIGHT);
	for (size_t column = 0; column < panel->columns; column++)
		markup(out,
		       "<text class=\"strong %s\" transform=\"translate(%.0f %d)%s\">%s</text>\n",
		       upright ? "plain" : "middle",
		       column_centre(panel, column) + (upright ? 4 : 0), top - 7,
		       upright ? " rotate(-90)" : "",
		       clipped(panel->subjects[column]->name, NAME_LENGTH).text);
	for (size_t row = 0; row < panel->rows; row++)
		draw_row(out, panel, row, top + ((double)row + 0.5) * ROW_HEIGHT);
	fputs("</svg></figure>\n", out);
}

static size_t at_most(size_t count, size_t limit)
{
	return count < limit ? count : limit;
}

static void draw_panels(FILE *out, const audit_list *audits, const char *key, const char *title)
{
	autovec audit_list subjects = { 0 };
	autovec name_list ids = { 0 };

	vec_each(subject, audits) {
		if (probes_of(*subject, key))
			*vec_push(&subjects) = *subject;
		json_each(probe, probes_of(*subject, key))
			if (ids.count < MOST_PROBES && !name_list_has(&ids, json_id(probe)))
				*vec_push(&ids) = json_id(probe);
	}
	for (size_t column = 0; column < subjects.count; column += PANEL_COLUMNS)
		for (size_t row = 0; row < ids.count; row += PANEL_ROWS)
			draw_panel(out, &(struct panel){
						key, title, &ids.items[row],
						at_most(ids.count - row, PANEL_ROWS),
						&subjects.items[column],
						at_most(subjects.count - column, PANEL_COLUMNS) });
}

static void draw(FILE *out, const audit_list *audits)
{
	bool any = false;

	vec_each(subject, audits)
		any |= json_first(probes_of(*subject, "probes")) != NULL;
	if (!any)
		return;
	fputs("<h2>What the guest learns of the host</h2>\n<p class=\"lede\">The guest read each fact, "
	      "and the host compared the answer with its own.</p>\n",
	      out);
	legend(out, "leak", "leaks", "virtualized", "virtualized", "unreadable", "unreadable",
	       "unknown", "inconclusive",
	       audits->items[audits->count - 1]->published ? "unlisted" : NULL,
	       "not among the paper's leaks");
	fputs("<div class=\"cards\">\n", out);
	draw_panels(out, audits, "probes", "Among the 28");
	draw_panels(out, audits, "extra", "Outside the count");
	fputs("</div>\n", out);
}

static void show_leakage(struct page *page, const struct saved_audit *audit, const cJSON *axis)
{
	(void)audit;
	page_json_rows(page, json_array(axis, "probes"),
		       FIELDS({ "Probe", "id" }, { "Result", "result" }, { "Why", "detail" },
			      { "Evidence", "evidence" }));
	page_json_rows(page, json_array(axis, "extra"),
		       FIELDS({ "Extra probe", "id" }, { "Result", "result" }, { "Why", "detail" },
			      { "Evidence", "evidence" }));
}

const struct axis_view leakage_view = { .evidence = show_leakage, .draw = draw };
