#include "base/document.h"
#include "cli/command.h"
#include "cli/query_options.h"
#include "report/upstream/text.h"
#include "upstream/document.h"

#define MONTH_LIMIT 1200

struct settings {
	struct query_options query;
	uint64_t months;
	string_list fail_on;
};

static const struct option_spec options[] = {
	QUERY_OPTIONS,
	{ "months", 0, "N", &option_count, offsetof(struct settings, months),
	  "the length of the window (default: 24)" },
	{ "fail-on", 0, "CLASS[,CLASS]", &option_words, offsetof(struct settings, fail_on),
	  "exit 1 if the version, or without one the window, may have an advisory of that class" },
	{ 0 },
};

/* A pass on old or partial facts is worth less, and a script sees no other sign of that. */
static int apply_gate(const struct cves *cves, unsigned int impacts)
{
	autofree char *causes = cves_gate(cves, impacts);

	if (causes) {
		notice("--fail-on: %s", causes);
		return STATUS_GATE_FAILED;
	}
	vec_each(own, &cves->engines) {
		autofree char *warning = coverage_warning(&own->history);

		if (warning)
			notice("--fail-on passed for %s, but: %s", own->history.engine->id,
			       warning);
	}
	return STATUS_DONE;
}

static int run(const void *given, const struct invocation *call)
{
	const struct settings *settings = given;
	autoquery struct query query = { 0 };
	autocves struct cves cves = { 0 };
	struct json_writer json = { .out = call->out };
	unsigned int impacts = 0;

	if (settings->months > MONTH_LIMIT)
		return fail_input(EINVAL, "--months is at most %d", MONTH_LIMIT);
	vec_each(name, &settings->fail_on)
		TRY(impact_parse(*name, &impacts));
	TRY(query_open(&settings->query, &query));
	cves_compute(&query, settings->months, &cves);
	if (call->json) {
		document_open(&json, NULL, "cves");
		cves_write_members(&json, &cves);
		json_close_object(&json);
	} else {
		cves_print(call->out, &cves);
	}
	return impacts ? apply_gate(&cves, impacts) : STATUS_DONE;
}

static const struct command cves_command = {
	.name = "cves",
	.position = 60,
	.summary = "an engine's public advisories, and which of them a version is open to",
	.usage = "[--engine ENGINE] [--version VERSION] [--as-of DATE] [--fail-on CLASS]",
	.description =
		"Counts each engine's advisories by what they let a guest do: Escape, HostLeak, HostDoS,\n"
		"PeerDoS, InternalEsc or unclassified. With --version it lists those of any age that the\n"
		"version is exposed to, and the release that fixes each. It works offline, from the\n"
		"built-in facts and what `sandgauge update` stored. An advisory that is unclassified or\n"
		"cannot be decided fails --fail-on too.",
	.examples = "# The last 24 months of every engine\n"
		    "sandgauge cves\n"
		    "# Stop a deployment that is open to a known escape\n"
		    "sandgauge cves --engine runc --version 1.2.6 --fail-on Escape\n"
		    "# Only what these records say\n"
		    "sandgauge cves --from advisories/ --as-of 2026-05-20 --json",
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){ .months = DEFAULT_WINDOW_MONTHS },
	.describe = describe_engines,
	.run = run,
};

REGISTRY_ADD(commands, cves_command);
