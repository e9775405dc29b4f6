#include "base/escape.h"

#include <ctype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/buffer.h"

struct range {
	uint32_t first, last;
};

/* Controls, and the characters that hide or reorder text. */
static const struct range invisible[] = {
	{ 0x00, 0x1f },	    { 0x7f, 0x9f },	{ 0xad, 0xad },	    { 0x61c, 0x61c },
	{ 0x200b, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x206f }, { 0xfeff, 0xfeff },
	{ 0xfff9, 0xfffb }, { 0xfffe, 0xffff },
};

/* The ASCII characters that mean something in each style. */
static const char *const special[] = {
	[ESCAPE_TERMINAL] = "",	      [ESCAPE_JSON] = "\"\\",
	[ESCAPE_HTML] = "&<>\"'",     [ESCAPE_MARKDOWN] = "\\`*_[]<>|&~#$@",
	[ESCAPE_PROMETHEUS] = "\"\\",
};

static bool is_invisible(ucs4_t code)
{
	array_each(range, invisible)
		if (code >= range->first && code <= range->last)
			return true;
	return false;
}

/* An underscore inside a word is no emphasis, and syscall names are full of them. */
static bool is_special(enum escape_style style, const unsigned char *at, const char *start)
{
	if (*at == '_' && (const char *)at > start && isalnum(at[-1]) && isalnum(at[1]))
		return false;
	return !isalnum(*at) && strchr(special[style], *at);
}

/* Writes the replacement for the character at `at`, if it needs one, and returns its length. */
static size_t replace(enum escape_style style, const unsigned char *at, const char *start,
		      char replacement[16])
{
	const char *backslash = strchr(special[style], '\\') ? "\\\\" : "\\";
	ucs4_t code;
	int length = u8_strmbtouc(&code, at);

	replacement[0] = '\0';
	if (length < 0) {
		snprintf(replacement, 16, "%sx%02x", backslash, *at);
		return 1;
	}
	if (code >= 0x20 && code < 0x7f) {
		if (is_special(style, at, start))
			snprintf(replacement, 16, style == ESCAPE_HTML ? "&#%d;" : "\\%c", *at);
	} else if (is_invisible(code)) {
		if (style == ESCAPE_JSON)
			snprintf(replacement, 16, "\\u%04x", code);
		else
			snprintf(replacement, 16, code < 0x80 ? "%sx%02x" : "%su%04x", backslash,
				 code);
	}
	return length;
}

static void escape(enum escape_style style, const char *text,
		   void (*put)(void *, const void *, size_t), void *sink)
{
	const char *plain = text, *at = text;

	while (*at) {
		char replacement[16];
		size_t length;

		/* Most text is of these, which no style changes. */
		if ((unsigned int)((*at | 0x20) - 'a') < 26 ||
		    (*at >= '(' && *at <= ';' && *at != '*')) {
			at++;
			continue;
		}
		length = replace(style, (const unsigned char *)at, text, replacement);
		if (replacement[0]) {
			put(sink, plain, at - plain);
			put(sink, replacement, strlen(replacement));
			plain = at + length;
		}
		at += length;
	}
	put(sink, plain, at - plain);
}

static void put_stream(void *stream, const void *data, size_t size)
{
	fwrite(data, 1, size, stream);
}

static void put_buffer(void *buffer, const void *data, size_t size)
{
	buffer_append(buffer, data, size);
}

void escape_write(FILE *out, enum escape_style style, const char *text)
{
	escape(style, text, put_stream, out);
}

char *escape_text(enum escape_style style, const char *text)
{
	struct buffer escaped = { 0 };

	escape(style, text, put_buffer, &escaped);
	return escaped.data;
}

size_t text_width(const char *escaped)
{
	return u8_strwidth((const uint8_t *)escaped, "UTF-8");
}
