#include "base/json.h"

#include <ctype.h>

#include "base/file.h"

#define LARGEST_EXACT_DOUBLE 9007199254740991.0

void json_free(cJSON **json)
{
	cJSON_Delete(*json);
	*json = NULL;
}

static int fail_at(const char *text, const char *at, const char *problem)
{
	const char *line_start = text;
	size_t line = 1;

	for (const char *c = text; c < at; c++)
		if (*c == '\n') {
			line++;
			line_start = c + 1;
		}
	return fail_input(EINVAL, "line %zu, column %zu: %s", line, (size_t)(at - line_start) + 1,
			  problem);
}

/* Returns the closing quote of the string that opens at `at`, or the end of the text. */
static const char *string_end(const char *at, bool *holds_nul)
{
	for (at++; *at && *at != '"'; at++)
		if (*at == '\\' && at[1] && *++at == 'u' && starts_with(at, "u0000"))
			*holds_nul = true;
	return at;
}

/* Refuses what is past our limits before cJSON allocates for it. */
static int check_limits(const char *text, bool *cut_short)
{
	size_t values = 0;
	long depth = 0;

	for (const char *at = text; *at; at++) {
		bool holds_nul = false;

		if (*at == '"' && !*(at = string_end(at, &holds_nul))) {
			depth++;
			break;
		}
		if (holds_nul)
			return fail_at(text, at, "a string holds a NUL character");
		depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
		values += *at == ',' || *at == '[' || *at == '{';
		if (depth > JSON_DEPTH_LIMIT)
			return fail_at(text, at, "nested deeper than the limit of 64");
		if (values > JSON_VALUE_LIMIT)
			return fail_input(EFBIG, "more than the limit of %d JSON values",
					  JSON_VALUE_LIMIT);
	}
	*cut_short = depth > 0;
	return 0;
}

static int check_unique_keys(const cJSON *object)
{
	autovec VEC(const char *) keys = { 0 };

	for (const cJSON *member = object->child; member; member = member->next)
		*vec_push(&keys) = member->string;
	vec_sort(&keys, compare_strings);
	for (size_t i = 1; i < keys.count; i++)
		if (streq(keys.items[i - 1], keys.items[i]))
			return fail_input(EINVAL, "the key \"%.80s\" appears twice in one object",
					  keys.items[i]);
	return 0;
}

/* Returns the length of the next number in the text, and moves *cursor to its start. */
static size_t next_number(const char **cursor)
{
	bool holds_nul;

	for (; **cursor && **cursor != '-' && !isdigit((unsigned char)**cursor); ++*cursor)
		if (**cursor == '"')
			*cursor = string_end(*cursor, &holds_nul);
	return strspn(*cursor, "+-.0123456789eE");
}

/* Walks the tree and the text in step, and keeps the digits of numbers that a double rounds. */
static int finish_tree(cJSON *node, const char **cursor)
{
	if (cJSON_IsNumber(node)) {
		size_t length = next_number(cursor);

		if (node->valuedouble > LARGEST_EXACT_DOUBLE)
			node->valuestring = xstrndup(*cursor, length);
		*cursor += length;
	} else if (cJSON_IsObject(node)) {
		TRY(check_unique_keys(node));
	}
	for (cJSON *child = node->child; child; child = child->next)
		TRY(finish_tree(child, cursor));
	return 0;
}

/* What people add to JSON, if the text has any of it. Sets *at to the first. */
static const char *foreign_syntax(const char *text, const char **at)
{
	bool holds_nul;

	for (const char *c = text; *c; c++) {
		const char *next = *c == ',' ? c + 1 + strspn(c + 1, " \t\r\n") : "";
		const char *problem = NULL;

		if (*c == '"' && !*(c = string_end(c, &holds_nul)))
			break;
		if (*c == '#' || starts_with(c, "//") || starts_with(c, "/*"))
			problem = "a comment, which JSON does not allow; take it out";
		else if (*next == ']' || *next == '}')
			problem = "a comma after the last item, which JSON does not allow";
		else if (*c == '\'' || starts_with(c, "\u201c"))
			problem = "JSON takes only straight double quotes";
		if (problem && c <= *at) {
			*at = c;
			return problem;
		}
	}
	return NULL;
}

static int fail_syntax(const char *text, const char *at, const char *otherwise)
{
	const char *problem = foreign_syntax(text, &at);

	return fail_at(text, at, problem ?: otherwise);
}

int json_parse(const char *text, size_t size, cJSON **json)
{
	autojson cJSON *parsed = NULL;
	const char *end = text, *cursor = text;
	bool cut_short = false;

	if (strlen(text) != size)
		return fail_input(EINVAL, "not JSON: byte %zu is NUL", strlen(text));
	if (!text[strspn(text, " \t\r\n")])
		return fail_input(EINVAL, "empty, where JSON was expected");
	TRY(check_limits(text, &cut_short));
	parsed = cJSON_ParseWithLengthOpts(text, size + 1, &end, false);
	if (!parsed)
		return fail_syntax(text, end,
				   cut_short ? "the JSON is truncated or malformed"
					     : "not valid JSON");
	end += strspn(end, " \t\r\n");
	if (*end)
		return fail_syntax(text, end, "more text follows the JSON document");
	TRY(finish_tree(parsed, &cursor));
	*json = take(parsed);
	return 0;
}

int json_load(const char *path, cJSON **json)
{
	autobuffer struct buffer text = { 0 };
	int rc;

	TRY(input_read_text(path, &text));
	rc = json_parse(buffer_text(&text), text.size, json);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}

const cJSON *json_member(const cJSON *object, const char *key)
{
	return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const cJSON *json_object(const cJSON *object, const char *key)
{
	const cJSON *member = json_member(object, key);

	return cJSON_IsObject(member) ? member : NULL;
}

const cJSON *json_array(const cJSON *object, const char *key)
{
	const cJSON *member = json_member(object, key);

	return cJSON_IsArray(member) ? member : NULL;
}

const char *json_string(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_member(object, key));
}

bool json_is_true(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(json_member(object, key));
}

const cJSON *json_path(const cJSON *object, const char *path)
{
	autofree char *copy = xstrdup(path);
	char *rest = copy;

	while (object && rest)
		object = json_member(object, strsep(&rest, "."));
	return object;
}

bool json_as_u64(const cJSON *number, uint64_t *value)
{
	char *end;

	if (!number || !cJSON_IsNumber(number) || number->valuedouble < 0)
		return false;
	if (number->valuedouble <= LARGEST_EXACT_DOUBLE) {
		*value = (uint64_t)number->valuedouble;
		return (double)*value == number->valuedouble;
	}
	if (!number->valuestring)
		return false;
	errno = 0;
	*value = strtoull(number->valuestring, &end, 10);
	return !errno && !*end;
}

static int fail_member(const cJSON *object, const char *key, const char *expected)
{
	if (!json_member(object, key))
		return fail_input(EINVAL, "\"%s\" is missing", key);
	return fail_input(EINVAL, "\"%s\" is not %s", key, expected);
}

int json_need_string(const cJSON *object, const char *key, const char **value)
{
	*value = json_string(object, key);
	return *value ? 0 : fail_member(object, key, "a string");
}

int json_need_u64(const cJSON *object, const char *key, uint64_t *value)
{
	if (json_as_u64(json_member(object, key), value))
		return 0;
	return fail_member(object, key, "a whole number from 0 to 2^64 - 1");
}

int json_need_array(const cJSON *object, const char *key, const cJSON **value)
{
	*value = json_array(object, key);
	return *value ? 0 : fail_member(object, key, "a list");
}

int json_need_object(const cJSON *object, const char *key, const cJSON **value)
{
	*value = json_object(object, key);
	return *value ? 0 : fail_member(object, key, "an object");
}

static void *allocate(size_t size)
{
	return xrealloc(NULL, size, 1);
}

void json_use_checked_allocation(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){ allocate, free });
}
