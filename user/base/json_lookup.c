#include "base/json_lookup.h"

/* Small enough that sums of counts cannot overflow. */
#define LARGEST_COUNT ((uint64_t)1 << 53)

int64_t json_count(const cJSON *object, const char *path)
{
	uint64_t value;

	if (!json_as_u64(json_path(object, path), &value) || value > LARGEST_COUNT)
		return UNKNOWN;
	return (int64_t)value;
}

const char *json_text(const cJSON *object, const char *path)
{
	return cJSON_GetStringValue(json_path(object, path));
}

const cJSON *json_find(const cJSON *list, const char *key, const char *value)
{
	json_each(item, list)
		if (streq(json_string(item, key), value))
			return item;
	return NULL;
}

const cJSON *json_find_id(const cJSON *list, const char *id)
{
	return json_find(list, "id", id);
}

const char *json_id(const cJSON *item)
{
	return json_string(item, "id") ?: "(no id)";
}

bool text_is_among(const char *text, const char *const *choices)
{
	for (; *choices; choices++)
		if (streq(text, *choices))
			return true;
	return false;
}

size_t text_index(const char *text, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (streq(text, names[i]))
			return i;
	return 0;
}
