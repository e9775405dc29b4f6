#include "upstream/query.h"

static bool has_facts(const struct database *database, const struct engine *engine)
{
	vec_each(record, &database->records)
		if (record->engine == engine)
			return true;
	return database->engines[engine_index(engine)].releases.count;
}

bool query_covers(const struct query *query, const struct engine *engine)
{
	if (query->engine)
		return engine == query->engine;
	if (!query->database.only_files || has_facts(&query->database, engine))
		return true;
	engine_each(other)
		if (has_facts(&query->database, other))
			return false;
	return true;
}

void query_free(struct query *query)
{
	database_free(&query->database);
	installation_free(&query->installation);
}
