#include "watch/canvas.h"

#include <stdarg.h>
#include <unistr.h>

#include "base/escape.h"

static const char *const tone_codes[] = {
	[TONE_PLAIN] = "",   [TONE_BOLD] = ";1",   [TONE_DIM] = ";2",	  [TONE_GOOD] = ";32",
	[TONE_WARN] = ";33", [TONE_BAD] = ";1;31", [TONE_ACCENT] = ";36",
};

/* Line by line, since some terminals save a cleared screen in their history. */
void canvas_clear(struct canvas *canvas)
{
	for (int row = 1; row <= canvas->rows; row++)
		buffer_printf(canvas->out, "\033[%dH\033[K", row);
}

void canvas_move(struct canvas *canvas, int row, int column)
{
	canvas->row = row;
	canvas->column = column;
}

static void cut_to_width(char *text, int width)
{
	uint8_t *start = (uint8_t *)text, *end = start + strlen(text);
	ucs4_t last;

	while (text_width(text) > (size_t)width && (end = (uint8_t *)u8_prev(&last, end, start)))
		*end = '\0';
}

void canvas_field(struct canvas *canvas, int width, enum tone tone, const char *format, ...)
{
	int column = canvas->column, room = canvas->columns - column, padding;
	bool to_right = width < 0;
	autofree char *text = NULL;
	va_list arguments;
	char raw[512];

	width = abs(width);
	canvas->column += width + 1;
	/* Half a number would mislead. */
	if (canvas->row >= canvas->rows || room <= 0 || (to_right && width > room))
		return;
	width = width < room ? width : room;
	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	text = escape_text(ESCAPE_TERMINAL, raw);
	cut_to_width(text, width);
	padding = width - (int)text_width(text);
	buffer_printf(canvas->out, "\033[%d;%dH\033[0%s%sm%*s%s%*s\033[0m", canvas->row + 1,
		      column + 1, canvas->inverse ? ";7" : "",
		      canvas->colour && !canvas->inverse ? tone_codes[tone] : "",
		      to_right ? padding : 0, "", text, (to_right ? 0 : padding) + (width < room),
		      "");
}
