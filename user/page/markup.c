#include "page/markup.h"

#include <stdarg.h>

#include "base/escape.h"

void markup(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (;;) {
		size_t plain = strcspn(format, "%");

		fwrite(format, 1, plain, out);
		format += plain;
		if (!*format++)
			break;
		if (*format == 's')
			escape_write(out, ESCAPE_HTML, va_arg(arguments, const char *));
		else if (*format == 'd')
			fprintf(out, "%d", va_arg(arguments, int));
		else if (*format == 'z')
			fprintf(out, "%zu", va_arg(arguments, size_t));
		else if (*format == '.')
			fprintf(out, "%.*f", format[1] - '0', va_arg(arguments, double));
		else
			fputc('%', out);
		format += strcspn(format, "sduf%") + 1;
	}
	va_end(arguments);
}

const char *tone_class(enum tone tone)
{
	static const char *const classes[] = {
		[TONE_PLAIN] = "plain",	  [TONE_BOLD] = "bold", [TONE_DIM] = "dim",
		[TONE_GOOD] = "good",	  [TONE_WARN] = "warn", [TONE_BAD] = "bad",
		[TONE_ACCENT] = "accent",
	};

	return classes[tone];
}
