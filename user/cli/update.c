#include "base/clock.h"
#include "base/document.h"
#include "cli/command.h"
#include "cli/query_options.h"
#include "report/upstream/text.h"
#include "upstream/package.h"

struct settings {
	struct update_request request;
	string_list from, skip;
	const char *distribution;
};

#define REQUEST(name) offsetof(struct settings, request.name)
#define SERVICES(name) REQUEST(plan.services.name)

static const struct option_spec options[] = {
	{ "from", 0, "FILE|DIR", &option_texts, offsetof(struct settings, from),
	  "import advisories, release lists or another host's store, with no network; repeatable" },
	{ "engine", 0, "ENGINE", &option_engine, REQUEST(engine),
	  "fetch only this engine; with --from, whose a release list is" },
	{ "store", 0, "FILE", &option_text, REQUEST(store), STORE_HELP },
	{ "distro", 0, "NAME", &option_text, offsetof(struct settings, distribution),
	  "also fetch what " DISTRIBUTION_NAMES " says of its packages" },
	{ "skip", 0, "SERVICE[,SERVICE]", &option_words, offsetof(struct settings, skip),
	  "leave out osv, nvd, github, cve or kev; the facts then stay as stale as they were" },
	{ "osv-url", 0, "URL", &option_text, SERVICES(urls[REMOTE_OSV]),
	  "OSV's base URL (or SANDGAUGE_OSV_URL)" },
	{ "nvd-url", 0, "URL", &option_text, SERVICES(urls[REMOTE_NVD]),
	  "NVD's (or SANDGAUGE_NVD_URL)" },
	{ "github-url", 0, "URL", &option_text, SERVICES(urls[REMOTE_GITHUB]),
	  "the GitHub API's (or SANDGAUGE_GITHUB_URL)" },
	{ "cve-url", 0, "URL", &option_text, SERVICES(urls[REMOTE_CVE]),
	  "that of CVE Services (or SANDGAUGE_CVE_URL)" },
	{ "kev-url", 0, "URL", &option_text, SERVICES(urls[REMOTE_KEV]),
	  "that of the folder with CISA's catalog (or SANDGAUGE_KEV_URL)" },
	{ "nvd-interval", 0, "DURATION", &option_duration, SERVICES(nvd_interval),
	  "the pause between requests to NVD (default: as it asks; none for a mirror)" },
	{ "attempts", 0, "N", &option_count, SERVICES(attempts),
	  "how often to try each request (default: 5)" },
	{ "max-wait", 0, "DURATION", &option_duration, SERVICES(max_wait),
	  "the longest wait for a rate limit to pass (default: 5m)" },
	{ 0 },
};

static int parse_service(const char *name, unsigned int *services)
{
	for (enum remote_id id = 0; id < REMOTE_COUNT; id++)
		if (strcasecmp(name, remote_name(id)) == 0) {
			*services |= 1U << id;
			return 0;
		}
	return fail_input(EINVAL, "--skip: '%.40s' is not osv, nvd, github, cve or kev", name);
}

static int run(const void *given, const struct invocation *call)
{
	const struct settings *settings = given;
	struct update_request request = settings->request;
	autoupdate struct update update = { 0 };
	struct json_writer json = { .out = call->out };

	vec_each(name, &settings->skip)
		TRY(parse_service(*name, &request.plan.skipped));
	request.plan.distribution = distribution_ecosystem(settings->distribution);
	if (settings->distribution && !request.plan.distribution)
		return fail_input(EINVAL, "--distro: '%.40s' is not " DISTRIBUTION_NAMES,
				  settings->distribution);
	request.paths = &settings->from;
	TRY(update_run(&request, &update));
	if (call->json) {
		document_open(&json, NULL, "update");
		update_write_members(&json, &update);
		json_close_object(&json);
	} else {
		update_print(call->out, &update);
	}
	vec_each(failure, &update.failures)
		notice("not updated: %s", *failure);
	return update.failures.count ? STATUS_HOST_CANNOT : STATUS_DONE;
}

static const struct command update_command = {
	.name = "update",
	.position = 63,
	.summary = "refresh the advisories and releases, from the network or from files",
	.usage = "[--engine ENGINE] [--distro NAME]\n"
		 "--from FILE|DIR...",
	.description =
		"Fetches from OSV, NVD, GitHub, CVE Services and CISA into a store that `cves`, `cadence`\n"
		"and `audit` read beside the built-in facts. An engine that cannot be fetched stays as it\n"
		"was; the others are stored, and the exit status is 3.\n"
		"GITHUB_TOKEN and NVD_API_KEY raise the rate limits, and https_proxy is honoured.\n"
		"This product uses the NVD API but is not endorsed or certified by the NVD.",
	.examples = "# Everything\n"
		    "sudo sandgauge update\n"
		    "# For a host with no network: fetch elsewhere, then carry the file over\n"
		    "sandgauge update --store facts.jsonl\n"
		    "# On that host\n"
		    "sudo sandgauge update --from facts.jsonl",
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults =
		&(const struct settings){
			.request.plan.services = { .attempts = 5, .max_wait = 300 * SECOND } },
	.run = run,
};

REGISTRY_ADD(commands, update_command);
