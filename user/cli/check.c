#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/rights.h"
#include "cli/batch.h"
#include "cli/command.h"
#include "report/fix.h"
#include "report/screen.h"

struct settings {
	struct audit_settings audit;
	string_list require, only;
	const char *policy;
	bool fix, verbose;
};

#define OWN(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ "fix", 0, NULL, &option_flag, OWN(fix),
	  "work out the changes that close the findings, try them, and print them as a patch" },
	{ "workload", 0, "CMD", &option_text, OWN(audit.workload),
	  "a shell command that must still work in each sandbox after --fix" },
	{ "policy", 0, "FILE", &option_text, OWN(policy),
	  "exit with status 1 if a sandbox breaks this policy, or cannot be audited" },
	{ "require", 0, "LIST", &option_words, OWN(require),
	  "the same for verdicts that fail or are unknown, such as access,data" },
	{ "only", 0, "LIST", &option_words, OWN(only),
	  "only these of claude, codex, gemini, devcontainer, compose and mcp" },
	{ "axes", 0, "LIST", &option_words, OWN(audit.axes), "only these axes, as for audit" },
	{ "run-setup", 0, NULL, &option_flag, OWN(audit.sandbox.run_setup),
	  "trust the project: build or pull its images, and run its set-up commands" },
	{ "verbose", 'v', NULL, &option_flag, OWN(verbose), "show every finding and reason" },
	{ "home", 0, "DIR", &option_text, OWN(audit.sandbox.home),
	  "the home whose settings and secrets count (default: yours, also under sudo)" },
	{ "timeout", 0, "TIME", &option_duration, OWN(audit.sandbox.timeout),
	  "the limit on starting each sandbox, and on each step in it (default 60s)" },
	{ 0 },
};

static int check_products(const string_list *names)
{
	const struct adapter *adapter;

	vec_each(name, names) {
		TRY(adapter_find(*name, &adapter));
		if (!adapter->find)
			return fail_input(EINVAL,
					  "--only: no project names %s; use 'sandgauge audit %s'",
					  adapter->name, adapter->name);
	}
	return 0;
}

static bool is_wanted(const string_list *only, const struct adapter *adapter)
{
	vec_each(name, only)
		if (strcasecmp(*name, adapter->name) == 0)
			return true;
	return !only->count;
}

static const char *name_of(const struct planned_audit *planned)
{
	return planned->name ?: planned->adapter->name;
}

static int make_plan(const struct settings *settings, const char *project, audit_plan *plan)
{
	size_t audits = 0;

	TRY(audit_plan_project(&settings->audit, plan));
	vec_each(planned, plan) {
		if (!is_wanted(&settings->only, planned->adapter) && !planned->use.note)
			planned->use.note = xstrdup("--only leaves it out");
		audits += !planned->use.note;
	}
	if (audits)
		return 0;
	vec_each(planned, plan)
		notice("%s: %s", name_of(planned), planned->use.note);
	return fail_input(
		ENOENT,
		"%s has no coding agent, dev container, Compose service or MCP server to audit; see 'sandgauge audit --help' for other sandboxes",
		project);
}

static void write_json(const struct batch *batch, const audit_plan *plan, const char *project,
		       FILE *out)
{
	struct json_writer json = { .out = out };

	batch_open_json(batch, &json);
	json_open_object(&json, "check");
	json_put_string(&json, "project", project);
	json_open_array(&json, "found");
	vec_each(planned, plan) {
		json_open_row(&json, NULL);
		json_put_string(&json, "name", name_of(planned));
		json_put_string(&json, "adapter", planned->adapter->name);
		json_put_string(&json, "config", planned->use.config);
		json_put_string(&json, "obstacle", planned->use.obstacle);
		json_put_string(&json, "left_out", planned->use.note);
		json_close_object(&json);
	}
	json_close_array(&json);
	json_close_object(&json);
	json_close_object(&json);
}

static void print_text(const struct settings *settings, const struct batch *batch,
		       const audit_plan *plan, const struct invocation *call)
{
	scoped(string_list_free) string_list notes = { 0 };

	vec_each(planned, plan)
		if (planned->use.note && is_wanted(&settings->only, planned->adapter))
			say(&notes, "%s was not audited: %s.", name_of(planned), planned->use.note);
	screen_print(call->out, &batch->report,
		     &(struct screen_options){ .command = call->command,
					       .notes = &notes,
					       .can_fix = true,
					       .fixes_follow = settings->fix,
					       .verbose = settings->verbose });
	fixes_print(&batch->fixes, &batch->patch, settings->verbose, call->out);
}

static int check_here(const struct settings *settings, const char *project,
		      const struct audit_policy *policy, const struct invocation *call)
{
	autoplan audit_plan plan = { 0 };
	autobatch struct batch batch = { &settings->audit, settings->fix };
	unsigned int required = 0;
	int status;

	TRY(questions_parse(&settings->require, &required));
	TRY(make_plan(settings, project, &plan));
	TRY(batch_run(&batch, &plan));
	if (settings->policy)
		report_apply_policy(&batch.report, policy);
	if (call->json)
		write_json(&batch, &plan, project, call->out);
	else
		print_text(settings, &batch, &plan, call);
	fflush(call->out);
	status = report_require(&batch.report, required);
	return status ?: batch.status ? STATUS_HOST_CANNOT : STATUS_DONE;
}

static int enter(const char *directory)
{
	AS_CALLER;

	return chdir(directory) < 0 ? fail_input_errno("%s", directory) : 0;
}

static int run(const void *given, const struct invocation *call)
{
	struct settings settings = *(const struct settings *)given;
	const char *named = call->operands.count ? call->operands.items[0] : ".";
	autopolicy struct audit_policy policy = { 0 };
	autofree char *project = caller_realpath(named), *home = NULL;
	autoclose int before = -1;
	int rc;

	if (call->operands.count > 1)
		return fail_input(EINVAL, "name one project's directory, or none for this one");
	if (!project)
		return fail_input_errno("%s", named);
	TRY(check_products(&settings.only));
	TRY(audit_check_settings(&settings.audit));
	if (settings.policy)
		TRY(audit_policy_load(settings.policy, &policy));
	if (named_home(settings.audit.sandbox.home))
		home = caller_realpath(named_home(settings.audit.sandbox.home));
	settings.audit.sandbox.home = home ?: settings.audit.sandbox.home;
	before = open(".", O_PATH | O_CLOEXEC);
	TRY(enter(project));
	rc = check_here(&settings, project, &policy, call);
	/* The file of -o is put in place later, by the name that it was given. */
	return before >= 0 && fchdir(before) < 0 ? fail_host_errno("cannot leave %s", project) : rc;
}

static const struct settings defaults = {
	.audit = { .iterations = 10, .sandbox.timeout = 60 * SECOND },
};

static const struct command check_command = {
	.name = "check",
	.position = 0,
	.summary = "audit all the sandboxes that a project uses",
	.usage = "[DIR] [OPTION]...",
	.description =
		"Finds the coding agents that are installed or configured, and the project's dev "
		"container, Compose services and MCP servers. It audits each with your own settings, "
		"and gives one answer. It needs no root, account or network, and runs none of the "
		"project's code.",
	.examples = "# what can code in this project's sandboxes do to you?\n"
		    "sandgauge check\n"
		    "# the tested patch that closes it, and keeps the build working\n"
		    "sandgauge check --fix --workload 'make test'\n"
		    "# as a gate\n"
		    "sandgauge check --policy coding-agent.yaml",
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.takes_operands = true,
	.run = run,
};
REGISTRY_ADD(commands, check_command);
