/* Reading advisories and release lists as their publishers write them. */
#pragma once

#include "base/json.h"
#include "upstream/database.h"

struct import {
	struct database *database;
	const struct engine *engine; /* whose a list is that does not say; or NULL */
	size_t records;		     /* advisory records read, ours or not */
	bool asked; /* this is the reply of `engine`'s own repository, whatever address it bears */
};

/* A file, or every advisory and release list under a directory. */
int feed_read_path(struct import *import, const char *path);
/* JSON, JSON Lines, a table of tags, or a store. The text is overwritten. */
int feed_read_text(struct import *import, char *text, size_t size);
/* One record, a list of them, or a service's reply. */
int feed_read_json(struct import *import, const cJSON *json);
