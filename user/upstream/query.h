/* What is asked of the database. */
#pragma once

#include "upstream/database.h"
#include "upstream/installation.h"

#define DEFAULT_WINDOW_MONTHS 24

struct query {
	struct database database;
	day_t as_of;
	const struct engine *engine;	  /* NULL for all */
	struct installation installation; /* of that engine */
};

#define autoquery scoped(query_free)

/* Of files that the user chose, only the engines that they speak of, if there are any. */
bool query_covers(const struct query *query, const struct engine *engine);
void query_free(struct query *query);
