#include "page/icons.h"
#include "base/memory.h"
#include "page/markup.h"

#define ICON_SIZE 16

/* Drawn in the current colour, and cut out in the page's. */
#define SOLID " fill=\"currentColor\"/>"
#define OUTLINE " fill=\"var(--card)\" stroke=\"currentColor\" stroke-width=\"1.5\"/>"
#define STROKE(colour)                                                                       \
	" fill=\"none\" stroke=\"" colour "\" stroke-width=\"1.8\" stroke-linecap=\"round\"" \
	" stroke-linejoin=\"round\"/>"
#define CUT STROKE("var(--card)")
#define DISC(radius) "<circle cx=\"8\" cy=\"8\" r=\"" radius "\""
#define DIAMOND "<path d=\"M8 1.2 14.8 8 8 14.8 1.2 8z\""

static const struct icon {
	const char *shape, *tone, *drawing;
} icons[] = {
	{ "qualifies", "good", DISC("7.5") SOLID "<path d=\"m4.7 8.3 2.3 2.3 4.3-4.8\"" CUT },
	{ "caveats", "warn",
	  "<path d=\"M7 1.5a1.15 1.15 0 0 1 2 0l6.7 11.8a1.15 1.15 0 0 1-1 1.7H1.3a1.15 1.15 0 0 1"
	  "-1-1.7z\"" SOLID "<path d=\"M8 5.8v3.5m0 2.8v.1\"" CUT },
	{ "fails", "bad",
	  "<rect x=\"1\" y=\"1\" width=\"14\" height=\"14\" rx=\"2.5\"" SOLID
	  "<path d=\"m5.3 5.3 5.4 5.4m0-5.4-5.4 5.4\"" CUT },
	{ "unknown", "dim",
	  "<path d=\"M5.2 5.6a2.8 2.6 0 1 1 4.2 2.3c-.9.5-1.4.9-1.4 1.9m0 3v.1\"" STROKE(
		  "currentColor") },
	{ "open-on-host", "bad",
	  "<rect x=\"2\" y=\"2\" width=\"12\" height=\"12\" rx=\"2\"" SOLID },
	{ "open", "accent", DISC("5") SOLID },
	{ "blocked", "plain", "<path d=\"m4.5 4.5 7 7m0-7-7 7\"" STROKE("currentColor") },
	{ "absent", "dim", DISC("4") OUTLINE },
	{ "leak", "bad", "<rect x=\"2\" y=\"2\" width=\"12\" height=\"12\" rx=\"2\"" SOLID },
	{ "virtualized", "good", DISC("4") OUTLINE },
	{ "unreadable", "good", "<path d=\"M4.5 8h7\"" STROKE("currentColor") },
	{ "unlisted", "dim", DISC("1.5") SOLID },
	{ "escape-open", "bad", DIAMOND SOLID },
	{ "escape", "plain", DIAMOND OUTLINE },
	{ "advisory-open", "bad", DISC("5") SOLID },
	{ "advisory", "plain", DISC("4.3") OUTLINE },
	{ "release", "dim", "<path d=\"M8 2v12\"" STROKE("currentColor") },
	{ "used", "accent", "<rect y=\"5\" width=\"16\" height=\"6\" rx=\"1\"" SOLID },
	{ "allowed", "dim", "<rect x=\"1\" y=\"3\" width=\"14\" height=\"10\" rx=\"2\"" OUTLINE },
	{ "unfiltered", "bad",
	  "<rect x=\"1\" y=\"3\" width=\"14\" height=\"10\" rx=\"2\" fill=\"url(#hatch)\""
	  " stroke=\"currentColor\"/>" },
	{ "denied", "bad",
	  "<rect x=\"2\" y=\"2\" width=\"12\" height=\"12\" rx=\"2\" fill=\"none\""
	  " stroke=\"currentColor\" stroke-width=\"2.5\"/>" },
	{ "intercepted", "plain",
	  "<rect x=\"2\" y=\"2\" width=\"12\" height=\"12\" rx=\"2\" fill=\"none\""
	  " stroke=\"currentColor\" stroke-dasharray=\"2 2\"/>" },
};

void icons_define(FILE *out)
{
	fputs("<svg class=\"shapes\" aria-hidden=\"true\"><defs>\n"
	      "<pattern id=\"hatch\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\""
	      " patternTransform=\"rotate(45)\"><path d=\"M1 0v5\" class=\"hatch\"/></pattern>\n",
	      out);
	array_each(icon, icons)
		fprintf(out, "<g id=\"%s\" style=\"color:var(--%s)\">%s</g>\n", icon->shape,
			icon->tone, icon->drawing);
	fputs("</defs></svg>\n", out);
}

void icon_inline(FILE *out, const char *shape)
{
	markup(out,
	       "<svg class=\"icon\" viewBox=\"0 0 %d %d\" aria-hidden=\"true\"><use href=\"#%s\"/></svg>",
	       ICON_SIZE, ICON_SIZE, shape);
}

void icon_at(FILE *out, const char *shape, double x, double y)
{
	markup(out, "<use href=\"#%s\" x=\"%.1f\" y=\"%.1f\"/>", shape, x - ICON_SIZE / 2.0,
	       y - ICON_SIZE / 2.0);
}

void legend_write(FILE *out, const char *const *pairs)
{
	fputs("<ul class=\"legend\">", out);
	for (; *pairs; pairs += 2) {
		fputs("<li>", out);
		icon_inline(out, pairs[0]);
		markup(out, "%s</li>", pairs[1]);
	}
	fputs("</ul>\n", out);
}
