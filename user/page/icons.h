/* The shapes that carry a meaning in HTML, so that no colour has to. icons.c has their names. */
#pragma once

#include <stdio.h>

void icon_inline(FILE *out, const char *shape);
/* Inside an SVG, centred on the point. */
void icon_at(FILE *out, const char *shape, double x, double y);
/* Takes a shape and its meaning, then another, and so on. */
#define legend(out, ...) legend_write(out, (const char *const[]){ __VA_ARGS__, NULL })
void legend_write(FILE *out, const char *const *pairs);
void icons_define(FILE *out);
