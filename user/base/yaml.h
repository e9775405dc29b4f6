/* Reading YAML, and so JSON too, through libyaml into a cJSON tree whose nodes know their lines. */
#pragma once

#include "base/json.h"

#define YAML_SIZE_LIMIT ((size_t)4 << 20)

/*
 * Unquoted scalars are typed as YAML 1.2 types them, so `no`, `010` and dates stay text. Aliases
 * are expanded. A repeated key, a merge key and a tag are refused. Every error names its line.
 */
int yaml_parse(const char *text, size_t size, cJSON **json);
/* The same for several documents, as a list that leaves out the empty ones. */
int yaml_parse_all(const char *text, size_t size, cJSON **documents);
/* input_read_text(), then yaml_parse(). */
int yaml_load(const char *path, cJSON **json);

/* From 1. A member's is that of its key. Only for nodes that these functions made. */
static inline int yaml_line(const cJSON *node)
{
	return node->valueint;
}
