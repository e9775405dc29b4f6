/* Tables straight from a saved document. */
#pragma once

#include "base/json_lookup.h"
#include "page/page.h"

struct json_field {
	const char *heading, *path;
};

#define FIELDS(...) ((const struct json_field[]){ __VA_ARGS__, { 0 } })

/* A row for each item, and a column for each field. */
void page_json_rows(struct page *page, const cJSON *items, const struct json_field *fields);
/* A row for each field of one object. */
void page_json_fields(struct page *page, const cJSON *object, const struct json_field *fields);
