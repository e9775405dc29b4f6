#include "base/yaml.h"

#include <ctype.h>
#include <inttypes.h>
#include <yaml.h>

#include "base/file.h"
#include "base/json_lookup.h"

/* With aliases expanded, so that a small file cannot stand for a huge tree. */
#define VALUE_LIMIT 500000
#define EXPANDED_TEXT_LIMIT (4 * YAML_SIZE_LIMIT)
#define ANCHOR_LIMIT 256

struct anchor {
	char *name;
	const cJSON *node;
};

struct reader {
	yaml_parser_t parser;
	size_t values, text_size;
	VEC(struct anchor) anchors;
};

static void reader_free(struct reader *reader)
{
	yaml_parser_delete(&reader->parser);
	vec_each(anchor, &reader->anchors)
		free(anchor->name);
	vec_free(&reader->anchors);
}

static int event_line(const yaml_event_t *event)
{
	return (int)event->start_mark.line + 1;
}

static int next_event(struct reader *reader, yaml_event_t *event)
{
	const yaml_parser_t *parser = &reader->parser;
	size_t line = 1;

	yaml_event_delete(event);
	if (yaml_parser_parse(&reader->parser, event))
		return 0;
	if (parser->error == YAML_READER_ERROR) {
		for (size_t at = 0; at < parser->problem_offset; at++)
			line += parser->input.string.start[at] == '\n';
		return fail_input(EINVAL, "line %zu: %s", line, parser->problem);
	}
	return fail_input(EINVAL, "line %zu, column %zu: %s%s%s", parser->problem_mark.line + 1,
			  parser->problem_mark.column + 1, parser->problem ?: "out of memory",
			  parser->context ? " " : "", parser->context ?: "");
}

/* Counts a node and all below it against the limits. */
static int account(struct reader *reader, const cJSON *node, int depth, int line)
{
	reader->text_size += strlen(node->valuestring ?: "") + strlen(node->string ?: "");
	if (depth > JSON_DEPTH_LIMIT)
		return fail_input(EINVAL, "line %d: nested deeper than the limit of %d", line,
				  JSON_DEPTH_LIMIT);
	if (++reader->values > VALUE_LIMIT || reader->text_size > EXPANDED_TEXT_LIMIT)
		return fail_input(EFBIG, "line %d: past the limit of %d values or %zu MiB of text",
				  line, VALUE_LIMIT, EXPANDED_TEXT_LIMIT >> 20);
	for (const cJSON *child = node->child; child; child = child->next)
		TRY(account(reader, child, depth + 1, line));
	return 0;
}

/* NULL for anything else. A leading zero means octal in YAML 1.1 and decimal in 1.2. */
static cJSON *number_from(const char *text)
{
	const char *digits = text + (*text == '-' || *text == '+');
	bool is_hex = starts_with(text, "0x");
	const char *allowed = is_hex ? "0123456789abcdefABCDEF" : "0123456789.eE+-";
	cJSON *number;
	uint64_t whole;
	double value;
	char *end;

	if (!isdigit((unsigned char)*digits) ||
	    (*digits == '0' && isdigit((unsigned char)digits[1])) ||
	    digits[2 * (size_t)is_hex + strspn(digits + 2 * (size_t)is_hex, allowed)])
		return NULL;
	value = strtod(text, &end);
	if (*end)
		return NULL;
	number = cJSON_CreateNumber(value);
	/* For json_as_u64(), since a double rounds. */
	errno = 0;
	whole = strtoull(digits, &end, is_hex ? 16 : 10);
	if (!errno && !*end)
		number->valuestring = xasprintf("%" PRIu64, whole);
	return number;
}

static cJSON *scalar_from(const yaml_event_t *event)
{
	const char *text = (const char *)event->data.scalar.value;

	if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
		return cJSON_CreateString(text);
	if (is_one_of(text, "", "~", "null", "Null", "NULL"))
		return cJSON_CreateNull();
	if (is_one_of(text, "true", "True", "TRUE", "false", "False", "FALSE"))
		return cJSON_CreateBool(tolower(*text) == 't');
	return number_from(text) ?: cJSON_CreateString(text);
}

static int check_scalar(const yaml_event_t *event)
{
	if (strlen((const char *)event->data.scalar.value) != event->data.scalar.length)
		return fail_input(EINVAL, "line %d: a string holds a NUL character",
				  event_line(event));
	return 0;
}

static int expand_alias(struct reader *reader, const yaml_event_t *event, int depth, cJSON **node)
{
	const char *name = (const char *)event->data.alias.anchor;
	const cJSON *found = NULL;

	vec_each(anchor, &reader->anchors)
		if (streq(anchor->name, name))
			found = anchor->node;
	if (!found)
		return fail_input(EINVAL,
				  "line %d: *%.60s names no anchor; if it is text, quote it",
				  event_line(event), name);
	TRY(account(reader, found, depth, event_line(event)));
	*node = cJSON_Duplicate(found, true);
	free(take((*node)->string));
	(*node)->valueint = event_line(event);
	return 0;
}

static int compare_members(const void *left_item, const void *right_item)
{
	const cJSON *left = *(const cJSON *const *)left_item,
		    *right = *(const cJSON *const *)right_item;

	return strcmp(left->string, right->string)
		       ?: compare_values(yaml_line(left), yaml_line(right));
}

static int check_unique_keys(const cJSON *object)
{
	autovec VEC(const cJSON *) members = { 0 };

	for (const cJSON *member = object->child; member; member = member->next)
		*vec_push(&members) = member;
	vec_sort(&members, compare_members);
	for (size_t i = 1; i < members.count; i++)
		if (streq(members.items[i - 1]->string, members.items[i]->string))
			return fail_input(EINVAL, "line %d: the key \"%.80s\" is also on line %d",
					  yaml_line(members.items[i]), members.items[i]->string,
					  yaml_line(members.items[i - 1]));
	return 0;
}

static int read_node(struct reader *reader, const yaml_event_t *event, int depth, cJSON **node);

static int read_member(struct reader *reader, const yaml_event_t *key, int depth, cJSON **member)
{
	scoped(yaml_event_delete) yaml_event_t value = { 0 };
	const char *name = (const char *)key->data.scalar.value;

	if (key->type != YAML_SCALAR_EVENT)
		return fail_input(EINVAL, "line %d: a key must be plain text", event_line(key));
	if (streq(name, "<<") && key->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
		return fail_input(EINVAL,
				  "line %d: the merge key << is not read; write the keys out",
				  event_line(key));
	TRY(check_scalar(key));
	TRY(next_event(reader, &value));
	TRY(read_node(reader, &value, depth, member));
	*member = checked_allocation(*member);
	(*member)->string = xstrdup(name);
	(*member)->valueint = event_line(key);
	return 0;
}

static int read_children(struct reader *reader, cJSON *parent, int depth)
{
	scoped(yaml_event_delete) yaml_event_t event = { 0 };

	for (;;) {
		autojson cJSON *child = NULL;

		TRY(next_event(reader, &event));
		if (event.type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if (event.type == YAML_MAPPING_END_EVENT)
			return check_unique_keys(parent);
		TRY((cJSON_IsObject(parent) ? read_member : read_node)(reader, &event, depth,
								       &child));
		cJSON_AddItemToArray(parent, take(child));
	}
}

/* The caller frees the node, even on failure. */
static int read_node(struct reader *reader, const yaml_event_t *event, int depth, cJSON **node)
{
	/* The three kinds of event that begin a node all start with these two. */
	const char *anchor = (const char *)event->data.scalar.anchor,
		   *tag = (const char *)event->data.scalar.tag;
	int line = event_line(event);

	if (event->type == YAML_ALIAS_EVENT)
		return expand_alias(reader, event, depth, node);
	if (tag)
		return fail_input(EINVAL,
				  "line %d: the tag %.60s is not read; if it is text, quote it",
				  line, tag);
	if (event->type == YAML_SCALAR_EVENT) {
		TRY(check_scalar(event));
		*node = scalar_from(event);
	} else {
		*node = event->type == YAML_MAPPING_START_EVENT ? cJSON_CreateObject()
								: cJSON_CreateArray();
	}
	(*node)->valueint = line;
	TRY(account(reader, *node, depth, line));
	if (event->type != YAML_SCALAR_EVENT)
		TRY(read_children(reader, *node, depth + 1));
	if (anchor && reader->anchors.count == ANCHOR_LIMIT)
		return fail_input(EFBIG, "line %d: more than the limit of %d anchors", line,
				  ANCHOR_LIMIT);
	if (anchor)
		*vec_push(&reader->anchors) = (struct anchor){ xstrdup(anchor), *node };
	return 0;
}

int yaml_parse_all(const char *text, size_t size, cJSON **documents)
{
	scoped(reader_free) struct reader reader = { 0 };
	scoped(yaml_event_delete) yaml_event_t event = { 0 };
	autojson cJSON *list = cJSON_CreateArray();

	if (size > YAML_SIZE_LIMIT)
		return fail_input(EFBIG, "larger than the limit of %zu MiB for YAML",
				  YAML_SIZE_LIMIT >> 20);
	if (!yaml_parser_initialize(&reader.parser))
		return fail_host(ENOMEM, "out of memory");
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
	while (event.type != YAML_STREAM_END_EVENT) {
		autojson cJSON *document = NULL;

		TRY(next_event(&reader, &event));
		if (event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		TRY(next_event(&reader, &event));
		TRY(read_node(&reader, &event, 1, &document));
		if (!cJSON_IsNull(document))
			cJSON_AddItemToArray(list, take(document));
		/* An anchor ends with its document. */
		while (reader.anchors.count)
			free(reader.anchors.items[--reader.anchors.count].name);
	}
	*documents = take(list);
	return 0;
}

int yaml_parse(const char *text, size_t size, cJSON **json)
{
	autojson cJSON *documents = NULL;

	TRY(yaml_parse_all(text, size, &documents));
	if (!documents->child)
		return fail_input(EINVAL, "empty, where YAML or JSON was expected");
	if (documents->child->next)
		return fail_input(EINVAL, "line %d: a second document, where one was expected",
				  yaml_line(documents->child->next));
	*json = cJSON_DetachItemFromArray(documents, 0);
	return 0;
}

int yaml_load(const char *path, cJSON **json)
{
	autobuffer struct buffer text = { 0 };
	int rc;

	TRY(input_read_text(path, &text));
	rc = yaml_parse(buffer_text(&text), text.size, json);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}
