#include "cli/question_options.h"

#include "upstream/feeds/feed.h"
#include "upstream/package.h"
#include "upstream/store.h"

static int parse_engine(void *field, const char *text)
{
	return engine_parse(text, field);
}

static int parse_date(void *field, const char *text)
{
	return date_parse(text, field);
}

const struct option_type option_engine = { parse_engine };
const struct option_type option_date = { parse_date };

static int load_facts(const struct question_options *options, struct facts *facts)
{
	struct import import = { facts, options->engine };

	if (!options->from.count)
		return store_load_all(options->store, facts);
	if (options->store)
		return fail_input(EINVAL,
				  "--from reads only its own files, so it takes no --store");
	vec_each(path, &options->from)
		TRY(feed_read_path(&import, *path));
	facts->only_files = true;
	facts_settle(facts);
	return 0;
}

static const struct engine *only_engine(const struct question *question)
{
	const struct engine *only = NULL;

	array_each(engine, upstream_engines) {
		if (!question_covers(question, engine))
			continue;
		if (only)
			return NULL;
		only = engine;
	}
	return only;
}

static int place_version(const struct question_options *options, struct question *question)
{
	struct installation *installation = &question->installation;
	const struct engine *engine = question->engine;

	TRY(installation_check_text(engine, options->version));
	installation_init(installation, engine, options->version);
	if (options->distribution) {
		free(installation->distribution);
		installation->distribution = distribution_from_ecosystem(options->distribution);
		if (!installation->distribution)
			return fail_input(EINVAL, "--distro is debian, ubuntu or alpine and its "
						  "release's number, as in debian:12");
	}
	if (options->changelog)
		return installation_load_changelog(installation, engine, options->changelog);
	if (!options->from.count)
		installation_find_changelog(installation, engine, engine->package_on_host);
	return 0;
}

int question_open(const struct question_options *options, struct question *question)
{
	question->as_of = options->as_of ?: date_today();
	question->engine = options->engine;
	if (!options->version && (options->distribution || options->changelog))
		return fail_input(EINVAL, "--distro and --changelog need --version");
	TRY(load_facts(options, &question->facts));
	if (!options->version)
		return 0;
	question->engine = only_engine(question);
	if (!question->engine)
		return fail_input(EINVAL, "--version needs --engine");
	return place_version(options, question);
}
