/* Text at given places of a screen, escaped and cut to fit. */
#pragma once

#include "base/buffer.h"
#include "base/terminal.h"

struct canvas {
	struct buffer *out;
	int rows, columns;
	bool colour;
	int row, column; /* where the next field goes, from 0 */
	bool inverse;
};

void canvas_clear(struct canvas *canvas);
void canvas_move(struct canvas *canvas, int row, int column);
/* Fills `width` columns and moves past them and a gap. A negative width aligns to the right. */
printf_like(4) void canvas_field(struct canvas *canvas, int width, enum tone tone,
				 const char *format, ...);
