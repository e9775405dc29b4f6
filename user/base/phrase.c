#include "base/phrase.h"

#include "base/buffer.h"
#include "base/terminal.h"

struct phrase name_some(const name_list *names, size_t most)
{
	/* "and 1 more" takes as much room as the name would. */
	size_t shown = names->count <= most + 1 ? names->count : most;
	autobuffer struct buffer text = { 0 };
	struct phrase result;

	for (size_t i = 0; i < shown; i++) {
		if (i)
			buffer_printf(&text, i + 1 == names->count ? " and " : ", ");
		buffer_printf(&text, "%.60s", names->items[i]);
	}
	if (shown < names->count)
		buffer_printf(&text, " and %zu more", names->count - shown);
	snprintf(result.text, sizeof(result.text), "%s", buffer_text(&text));
	return result;
}

struct phrase counted(uint64_t count, const char *one, const char *many)
{
	struct phrase result;

	snprintf(result.text, sizeof(result.text), "%s %s", format_count(count).text,
		 count == 1 ? one : many);
	return result;
}

bool name_list_has(const name_list *names, const char *name)
{
	vec_each(listed, names)
		if (streq(*listed, name))
			return true;
	return false;
}

void say(string_list *sentences, const char *format, ...)
{
	*vec_push(sentences) = formatted(format);
}

char *join(const string_list *parts, const char *separator)
{
	struct buffer text = { 0 };

	vec_each(part, parts)
		buffer_printf(&text, "%s%s", part == parts->items ? "" : separator, *part);
	return text.data ?: xstrdup("");
}

struct phrase thread_role(const char *comm)
{
	size_t length = strlen(comm);
	struct phrase role;

	while (length && strchr("0123456789 -_/:#", comm[length - 1]))
		length--;
	snprintf(role.text, sizeof(role.text), "%.*s", length ? (int)length : 64, comm);
	return role;
}

struct phrase clipped(const char *text, size_t most)
{
	size_t length = 0, kept = 0, characters = 0;
	struct phrase result;

	for (; text[length] && characters <= most; length++)
		if ((text[length] & 0xc0) != 0x80 && ++characters == most)
			kept = length;
	snprintf(result.text, sizeof(result.text), "%.*s%s",
		 (int)(characters > most ? kept : length), text, characters > most ? "…" : "");
	return result;
}
