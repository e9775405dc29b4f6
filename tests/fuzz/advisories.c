/* Every feed format and the store. Whatever is read must survive a trip through the store. */
#include "base/file.h"
#include "report/upstream/text.h"
#include "upstream/store.h"

static char *as_store(const struct facts *facts, size_t *size)
{
	char *text = NULL;
	FILE *out = open_memstream(&text, size);

	store_write_stream(out, facts);
	fclose(out);
	return text;
}

static void check_round_trip(const struct facts *facts)
{
	autofacts struct facts again = { 0 };
	size_t size, records = 0;
	autofree char *first = as_store(facts, &size), *second = NULL;

	if (store_read_text(first, size, &again, &records) < 0)
		abort();
	facts_settle(&again);
	second = as_store(&again, &size);
	if (!streq(first, second))
		abort();
}

static void ask(struct question *question, const struct engine *engine, FILE *out)
{
	autocadence struct cadence cadence = { 0 };
	autocves struct cves cves = { 0 };
	struct json_writer json = { .out = out };

	question->engine = engine;
	installation_free(&question->installation);
	installation_init(&question->installation, engine,
			  engine->dated ? "release-20240325.0" : "7.1.3+ds1-2+deb13u1");
	cves_compute(question, DEFAULT_WINDOW_MONTHS, &cves);
	cadence_compute(question, &cadence);
	cadence_judge_pin(&cadence, DAY_UNKNOWN, NULL);
	cves_write_members(&json, &cves);
	cadence_write_members(&json, &cadence);
	cves_print(out, &cves);
	cadence_print(out, &cadence);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *out;
	autoquestion struct question question = { .as_of = date_from_iso("2026-05-20") };
	struct import import = { &question.facts, engine_by_name("runc") };
	autobuffer struct buffer text = { 0 };

	out = out ?: fopen("/dev/null", "w");
	buffer_append(&text, data, size);
	if (text_normalise(&text) < 0 || feed_read_text(&import, text.data, text.size) < 0)
		return 0;
	facts_settle(&question.facts);
	facts_prune(&question.facts, &question.facts);
	check_round_trip(&question.facts);
	array_each(engine, upstream_engines)
		ask(&question, engine, out);
	return 0;
}
