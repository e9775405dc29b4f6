#include "upstream/feeds/update.h"

#include "upstream/document.h"
#include "upstream/store.h"

static int load_everything(const char *path, struct database *database)
{
	TRY(store_read_built_in(database));
	TRY(store_read(path, database));
	database_settle(database);
	return 0;
}

static int collect(const struct update_request *request, const struct database *known,
		   struct import *import, string_list *failures)
{
	if (!request->paths->count)
		return fetch_all(&request->plan, known, import, failures);
	vec_each(path, request->paths)
		TRY(feed_read_path(import, *path));
	return 0;
}

/* The built-in facts stay out of the store, or they would hide a later release's corrections. */
static int add_to_store(const struct update_request *request, const struct database *known,
			struct update *update)
{
	autodatabase struct database stored = { 0 };
	struct import import = { &stored, request->engine };
	int rc;

	TRY(store_read(update->store, &stored));
	rc = collect(request, known, &import, &update->failures);
	if (rc < 0)
		return fail_context(rc, "the store is unchanged");
	database_settle(&stored);
	update->records_read = import.records;
	update->records_ignored = database_prune(&stored, known);
	return store_write(update->store, &stored);
}

static void find_news(const struct database *known, struct engine_update *own)
{
	autohistory struct history before = { 0 };
	autovec id_list ids = { 0 };

	history_build(known, own->history.engine, own->history.as_of, &before);
	vec_each(advisory, &before.advisories)
		*vec_push(&ids) = advisory->id;
	id_list_settle(&ids);
	vec_each(advisory, &own->history.advisories)
		if (!id_list_find(&ids, advisory->id))
			*vec_push(&own->new_advisories) = advisory->id;
	own->new_releases = own->history.releases.count - before.releases.count;
}

int update_run(const struct update_request *request, struct update *update)
{
	autodatabase struct database known = { 0 };
	autoclose int lock = -1;

	update->store = store_path(request->store);
	TRY(store_lock(update->store, &lock));
	TRY(load_everything(update->store, &known));
	TRY(add_to_store(request, &known, update));
	TRY(load_everything(update->store, &update->database));
	engine_each(engine) {
		struct engine_update *own;

		if (request->engine && request->engine != engine)
			continue;
		own = vec_push(&update->engines);
		history_build(&update->database, engine, date_today(), &own->history);
		find_news(&known, own);
	}
	return 0;
}

void update_free(struct update *update)
{
	vec_each(own, &update->engines) {
		history_free(&own->history);
		vec_free(&own->new_advisories);
	}
	vec_free(&update->engines);
	database_free(&update->database);
	string_list_free(&update->failures);
	free(update->store);
}

void update_write_members(struct json_writer *json, const struct update *update)
{
	json_put_string(json, "store", update->store);
	json_put_u64(json, "records_read", update->records_read);
	json_put_u64(json, "records_ignored", update->records_ignored);
	json_put_strings(json, "failures", &update->failures);
	json_put_day(json, "exploited_list", update->database.exploited.date);
	json_open_array(json, "engines");
	vec_each(own, &update->engines) {
		json_open_object(json, NULL);
		json_put_string(json, "engine", own->history.engine->id);
		json_put_coverage(json, &own->history);
		json_put_measured(json, "advisories",
				  own->history.coverage.status != COVERAGE_NOT_COLLECTED,
				  own->history.advisories.count);
		json_put_ids(json, "new_advisories", &own->new_advisories);
		json_put_u64(json, "releases", own->history.releases.count);
		json_put_u64(json, "new_releases", own->new_releases);
		json_close_object(json);
	}
	json_close_array(json);
}
