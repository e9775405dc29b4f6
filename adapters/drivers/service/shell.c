#include "adapters/drivers/service/shell.h"

#include <ctype.h>

#define QUOTED_SIZE 200

/* It needs no file in the guest. $0 is the separator. */
static const char script[] = "{ errors=$(\"$@\" </dev/null 2>&1 >&3 3>&-); status=$?; } 3>&1; "
			     "printf \"%s=%d;%s\" \"$0\" \"$status\" \"$errors\"";

/* No backslash: some servers split the line by rules of their own before any shell sees it. */
static void append_quoted(struct buffer *line, const char *word)
{
	buffer_printf(line, " '");
	for (; *word; word++)
		if (*word == '\'')
			buffer_printf(line, "'\"'\"'");
		else
			buffer_append(line, word, 1);
	buffer_printf(line, "'");
}

char *shell_wrap(const char *const *argv, const char *separator)
{
	struct buffer line = { 0 };

	buffer_printf(&line, "/bin/sh -c");
	append_quoted(&line, script);
	append_quoted(&line, separator);
	for (; *argv; argv++)
		append_quoted(&line, *argv);
	return line.data;
}

/* Gives what follows "=STATUS;", or NULL. */
static const char *read_status(const char *text, int *status)
{
	char *end;
	long number;

	if (text[0] != '=' || !isdigit((unsigned char)text[1]))
		return NULL;
	number = strtol(text + 1, &end, 10);
	if (*end != ';' || number > 255)
		return NULL;
	*status = number;
	return end + 1;
}

int shell_unwrap(const char *text, const char *separator, size_t output_limit,
		 struct child_result *result)
{
	const char *found = strstr(text, separator), *errors = NULL;

	result->status = -1;
	while (found && !(errors = read_status(found + strlen(separator), &result->status)))
		found = strstr(found + 1, separator);
	if (!found)
		return fail_host(EPROTO, "the command gave no exit status%s%.*s",
				 *text ? " after printing: " : "", QUOTED_SIZE, text);
	if ((size_t)(found - text) > output_limit || strlen(errors) > output_limit)
		return fail_host(EFBIG, "the command printed more than the limit of %zu KiB",
				 output_limit >> 10);
	buffer_append(&result->out, text, found - text);
	buffer_append(&result->err, errors, strlen(errors));
	return 0;
}

size_t shell_reply_limit(size_t output_limit)
{
	return 2 * output_limit * strlen("\\u0000") + 4096;
}
