/* Looking things up in a saved document, which may lack any key or hold anything under it. */
#pragma once

#include "base/json.h"

#define UNKNOWN (-1)

static inline const cJSON *json_first(const cJSON *list)
{
	return list && cJSON_IsArray(list) ? list->child : NULL;
}

static inline int64_t json_length(const cJSON *list)
{
	return cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declared name. */
#define json_each(item, list) for (const cJSON *item = json_first(list); item; item = item->next)

/* These follow keys separated by dots. A count is whole and not negative, or else UNKNOWN. */
int64_t json_count(const cJSON *object, const char *path);
const char *json_text(const cJSON *object, const char *path);

/* The first item of a list that has this string under this key. */
const cJSON *json_find(const cJSON *list, const char *key, const char *value);
const cJSON *json_find_id(const cJSON *list, const char *id);
never_null const char *json_id(const cJSON *item);

#define is_one_of(text, ...) text_is_among(text, (const char *const[]){ __VA_ARGS__, NULL })
bool text_is_among(const char *text, const char *const *choices);

/* The place of an object's string in an array of names. Any other value is read as the first. */
#define json_enum(object, key, names) text_index(json_string(object, key), names, ARRAY_SIZE(names))
size_t text_index(const char *text, const char *const *names, size_t count);
