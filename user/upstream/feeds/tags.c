/* A table of git tags and their dates, with or without a header line. */
#include "upstream/feeds/formats.h"

#define COLUMN_LIMIT 32
#define TAG_PREFIX "refs/tags/"

struct row {
	const char *cells[COLUMN_LIMIT];
	size_t count;
};

struct layout {
	char separator;
	size_t tag, date;
};

static char *trimmed(char *cell)
{
	char *end = cell + strlen(cell);

	while (end > cell && strchr(" \"\r", end[-1]))
		*--end = '\0';
	return cell + strspn(cell, " \"");
}

/* With no better separator the first blank divides, since a date may hold more of them. */
static struct row split(char *line, char separator)
{
	struct row row = { 0 };

	if (separator == ' ')
		line = trimmed(line);
	while (line && row.count < COLUMN_LIMIT) {
		bool last = separator == ' ' && row.count == 1;

		row.cells[row.count++] =
			trimmed(strsep(&line, last ? "" : (char[]){ separator, 0 }));
	}
	return row;
}

static char separator_of(const char *line)
{
	return strchr(line, '\t') ? '\t' : strchr(line, ';') ? ';' : strchr(line, ',') ? ',' : ' ';
}

static bool read_header(const char *line, struct layout *layout)
{
	autofree char *copy = xstrdup(line);
	struct layout found = { separator_of(line), COLUMN_LIMIT, COLUMN_LIMIT };
	struct row row = split(copy, found.separator);

	for (size_t i = 0; i < row.count; i++)
		if (strcasecmp(row.cells[i], "tag") == 0 ||
		    strcasecmp(row.cells[i], "version") == 0)
			found.tag = i;
		else if (strcasecmp(row.cells[i], "date") == 0)
			found.date = i;
	if (found.tag == COLUMN_LIMIT || found.date == COLUMN_LIMIT)
		return false;
	*layout = found;
	return true;
}

static int read_row(struct import *import, char *line, const struct layout *layout, size_t *added)
{
	struct row row = split(line, layout->separator);
	const char *tag;
	day_t date;

	if (row.count <= layout->tag || row.count <= layout->date)
		return fail_input(EINVAL, "neither JSON nor a tag and its date");
	tag = row.cells[layout->tag];
	if (starts_with(tag, TAG_PREFIX))
		tag += strlen(TAG_PREFIX);
	if (date_parse(row.cells[layout->date], &date) < 0)
		return fail_context(-EINVAL, "neither JSON nor a tag and its date");
	if (!import->engine)
		return fail_input(EINVAL,
				  "whose tags are these? Give --engine, or put the engine's "
				  "name in the file's");
	*added += database_add_release(import->database, import->engine, tag, date);
	return 0;
}

int feed_read_tags(struct import *import, char *text)
{
	struct layout layout = { .date = 1 };
	size_t added = 0;

	for (size_t number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		int rc;

		if (!line[strspn(line, " \t\r,;\"")] || *line == '#')
			continue;
		if (!layout.separator && read_header(line, &layout))
			continue;
		layout.separator = layout.separator ?: separator_of(line);
		rc = read_row(import, line, &layout, &added);
		if (rc < 0)
			return fail_context(rc, "line %zu", number);
	}
	return added ? 0 : fail_input(EINVAL, "no line holds a release's tag and date");
}
