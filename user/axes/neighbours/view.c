/* Who reaches whom: a row for each sandbox that does, and a column for each that is reached. */
#include "axes/neighbours/neighbours.h"
#include "page/markup.h"

#define MOST_NAMES 24
#define CELL 26
#define LABEL_WIDTH 170
#define HEAD_HEIGHT 110
#define OVERHANG 90
#define NAME_LENGTH 24

static const char *tenant_name(const struct saved_audit *audit)
{
	return audit->tenant ?: audit->name;
}

static size_t place_of(name_list *names, const char *name)
{
	vec_each(known, names)
		if (streq(*known, name))
			return known - names->items;
	if (names->count < MOST_NAMES) {
		*vec_push(names) = name;
		return names->count - 1;
	}
	return MOST_NAMES;
}

struct mark {
	size_t row, column;
	const struct finding *finding;
};

typedef VEC(struct mark) mark_list;

/* The gravest first, so that they are the ones that fit, and stand for their cell. */
static size_t find_marks(const audit_list *audits, name_list *rows, name_list *columns,
			 mark_list *marks)
{
	size_t left_out = 0;

	for (enum severity severity = 0; severity < SEVERITY_LOW; severity++)
		vec_each(audit, audits)
			vec_each(finding, &saved_axis(*audit, "neighbours")->findings) {
				struct mark mark = { .finding = finding };
				bool taken = false;

				if (finding->severity != severity || !finding->item || !finding->id)
					continue;
				mark.row = place_of(rows, tenant_name(*audit));
				mark.column = mark.row < MOST_NAMES
						      ? place_of(columns, finding->item)
						      : MOST_NAMES;
				vec_each(other, marks)
					taken |= other->row == mark.row &&
						 other->column == mark.column;
				left_out += mark.column == MOST_NAMES;
				if (mark.column < MOST_NAMES && !taken)
					*vec_push(marks) = mark;
			}
	return left_out;
}

static void draw_mark(FILE *out, const struct mark *mark)
{
	static const char *const letters[] = { "S", "F", "N", "U" };
	const struct rule *rule = rule_among(neighbours_rules, mark->finding->id);
	size_t x = LABEL_WIDTH + mark->column * CELL, y = HEAD_HEIGHT + mark->row * CELL;

	markup(out,
	       "<g class=\"heat2 %s\"><title>%s</title><rect x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%d\" rx=\"3\"/>"
	       "<text class=\"middle small\" x=\"%zu\" y=\"%zu\">%s</text></g>\n",
	       mark->finding->severity == SEVERITY_HIGH ? "denied" : "ran", mark->finding->text,
	       x + 1, y + 1, CELL - 2, CELL - 2, x + CELL / 2, y + CELL / 2 + 4,
	       rule ? letters[rule - neighbours_rules] : "?");
}

static void draw(FILE *out, const audit_list *audits)
{
	autovec name_list rows = { 0 }, columns = { 0 };
	autovec mark_list marks = { 0 };
	size_t left_out = find_marks(audits, &rows, &columns, &marks);
	size_t width = LABEL_WIDTH + columns.count * CELL + OVERHANG;

	if (!marks.count)
		return;
	markup(out,
	       "<h2>Who reaches whom</h2>\n<p class=\"lede\">The sandbox of a row reaches that of a column through "
	       "a shared namespace (S), a file (F), a network (N) or their user (U). High findings are outlined.</p>\n"
	       "<figure class=\"card wide\"><div class=\"scroll\" tabindex=\"0\"><svg class=\"heat\" role=\"img\" "
	       "width=\"%zu\" viewBox=\"0 0 %zu %zu\" aria-label=\"Who reaches whom\">\n",
	       width, width, HEAD_HEIGHT + rows.count * CELL);
	for (size_t i = 0; i < columns.count; i++)
		markup(out,
		       "<text class=\"small\" transform=\"translate(%zu %d) rotate(-50)\">%s</text>",
		       LABEL_WIDTH + i * CELL + CELL / 2, HEAD_HEIGHT - 5,
		       clipped(columns.items[i], NAME_LENGTH).text);
	for (size_t i = 0; i < rows.count; i++)
		markup(out,
		       "\n<text y=\"%zu\">%s</text><rect class=\"lane\" x=\"%d\" y=\"%zu\" width=\"%zu\" height=\"%d\" rx=\"3\"/>",
		       HEAD_HEIGHT + i * CELL + CELL / 2 + 4,
		       clipped(rows.items[i], NAME_LENGTH).text, LABEL_WIDTH + 1,
		       HEAD_HEIGHT + i * CELL + 1, columns.count * CELL - 2, CELL - 2);
	vec_each(mark, &marks)
		draw_mark(out, mark);
	fputs("</svg></div>\n", out);
	if (left_out)
		markup(out, "<p class=\"footnote\">%s not drawn.</p>\n",
		       counted(left_out, "more finding is", "more findings are").text);
	fputs("</figure>\n", out);
}

const struct axis_view neighbours_view = { .draw = draw, .draws_all = true };
