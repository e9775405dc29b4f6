/* Writing HTML, SVG and XML. */
#pragma once

#include "base/terminal.h"

/*
 * printf in which the format is markup and every %s is escaped as text. It knows %s, %d, %zu,
 * %.Nf and %%.
 */
printf_like(2) void markup(FILE *out, const char *format, ...);

/* The CSS class that shows a tone. */
const char *tone_class(enum tone tone);
