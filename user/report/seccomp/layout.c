#include "report/seccomp/layout.h"

#include "base/buffer.h"
#include "base/phrase.h"

#define LABEL_WIDTH 22
#define NARROWEST_TEXT 30

static size_t line_length(const char *text, size_t width)
{
	const char *space;

	if (strnlen(text, width + 1) <= width)
		return strlen(text);
	space = memrchr(text, ' ', width + 1);
	return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

void print_labelled(FILE *out, enum tone tone, const char *label, const char *text)
{
	size_t columns = terminal_columns(out), indent = LABEL_WIDTH + 3;
	size_t width = columns > indent + NARROWEST_TEXT ? columns - indent : NARROWEST_TEXT;
	int padding = strlen(label) < LABEL_WIDTH ? LABEL_WIDTH + 1 - strlen(label) : 1;

	terminal_print(out, tone, "  %s", label);
	do {
		size_t length = line_length(text, width);

		terminal_print(out, TONE_PLAIN, "%*s%.*s\n", padding, "", (int)length, text);
		text += length + (text[length] == ' ');
		padding = indent;
	} while (*text);
}

void print_names(FILE *out, enum tone tone, const char *label, const string_list *names)
{
	autofree char *counted = xasprintf("%s (%zu)", label, names->count);
	autofree char *text = join_some(names, " ", 0);

	if (names->count)
		print_labelled(out, tone, counted, text);
}
