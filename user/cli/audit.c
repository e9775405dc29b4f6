#include "audit/setup/census.h"
#include "audit/setup/host_plan.h"
#include "base/clock.h"
#include "cli/batch.h"
#include "cli/command.h"
#include "page/wrap.h"
#include "report/fix.h"
#include "report/screen.h"
#include "report/sections.h"

#define ADAPTER_INDENT 20

struct settings {
	struct audit_settings audit;
	string_list require;
	const char *policy;
	bool fix, verbose, all;
};

#define AUDIT(member) offsetof(struct settings, audit.member)
#define SANDBOX(member) offsetof(struct settings, audit.sandbox.member)
#define ADAPTER_OPTION(bit, member, type, flag, letter, value, help) \
	{ flag, letter, value, &option_##type, SANDBOX(member), help },

static const struct option_spec options[] = {
	{ "all", 0, NULL, &option_flag, offsetof(struct settings, all),
	  "audit the set-up of every sandbox that runs here, from the host and without entering any" },
	{ "variant", 0, "NAME", &option_text, SANDBOX(variant),
	  "such as hardened, privileged or read-only; ADAPTER/VARIANT says the same for one adapter" },
	{ "axes", 0, "LIST", &option_words, AUDIT(axes),
	  "only these of surface, kernel, leakage, stackability, cves, cadence, fuzzing, agent, boundary, "
	  "secrets, network, limits and neighbours" },
	{ "workspace", 0, "DIR", &option_texts, AUDIT(workspaces),
	  "what the sandbox is meant to read and write; repeatable (default for a wrapper: here)" },
	{ "home", 0, "DIR", &option_text, SANDBOX(home),
	  "the home whose secrets and start-up files count (default: yours, also under sudo)" },
	{ "reach", 0, "HOST:PORT", &option_words, AUDIT(reach),
	  "also try to connect to this from the guest; repeatable" },
	{ "require", 0, "LIST", &option_words, offsetof(struct settings, require),
	  "exit with status 1 if one of these verdicts is fails or unknown: escape, recon, "
	  "hardening, patching, access, data, resources, separation" },
	{ "policy", 0, "FILE", &option_text, offsetof(struct settings, policy),
	  "exit with status 1 if the audit breaks this policy, in YAML or JSON" },
	{ "fix", 0, NULL, &option_flag, offsetof(struct settings, fix),
	  "work out the settings that close the findings, try them with --workload, and print them" },
	{ "verbose", 'v', NULL, &option_flag, offsetof(struct settings, verbose),
	  "show every finding, axis and reason, as --stack and a single axis do" },
	{ "name", 0, "NAME", &option_text, AUDIT(name), "what reports are to call this sandbox" },
	{ "stack", 0, NULL, &option_flag, AUDIT(stack),
	  "start the sandbox again with each missing hardening layer, to see whether it works" },
	{ "iterations", 0, "N", &option_count, AUDIT(iterations),
	  "how often each traced workload runs (default 100)" },
	{ "heavy", 0, NULL, &option_flag, AUDIT(heavy), "also trace a pandas and numpy job" },
	{ "workload", 0, "CMD", &option_text, AUDIT(workload),
	  "also trace this shell command in the guest, and test --stack and --fix with it" },
	{ "reveal", 0, NULL, &option_flag, AUDIT(reveal),
	  "keep serial numbers, addresses and host names in the evidence" },
	{ "timeout", 0, "TIME", &option_duration, SANDBOX(timeout),
	  "the limit on starting, and on each step in the guest (default 60s)" },
	/* clang-format off */
	ADAPTER_OPTIONS(ADAPTER_OPTION)
	{ "engine", 0, "NAME", &option_text, AUDIT(engine),
	  "the engine, where it cannot be recognised" },
	{ "version", 0, "VERSION", &option_text, AUDIT(version), "the engine's version, likewise" },
	{ "without", 0, "LIST", &option_words, AUDIT(without),
	  "conditions of advisories that you know do not hold, such as checkpoint" },
	{ "pinned-since", 0, "DATE", &option_text, AUDIT(pinned_since),
	  "when this version was chosen, as YYYY-MM-DD" },
	{ "as-of", 0, "DATE", &option_text, AUDIT(as_of),
	  "judge the public record as on this day, not today" },
	/* clang-format on */
	{ 0 },
};

static const struct option_group groups[] = {
	OPTION_GROUP("Say what it may touch", "workspace", "home", "reach"),
	OPTION_GROUP("Close what is open", "fix", "workload", "stack"),
	OPTION_GROUP("Gate a build", "policy", "require"),
	OPTION_GROUP("Shape the output", "verbose", "json", "output", "name", "reveal"),
	OPTION_GROUP("Start a sandbox your own way", "wrap", "config", "variant", "image",
		     "profile", "run-arg", "run-setup", "runtime", "binary", "engine-arg", "kernel",
		     "url", "user"),
	OPTION_GROUP("Audit one that is running", "all", "container", "pod", "exec", "pid"),
	OPTION_GROUP("Measure more or less", "axes", "iterations", "heavy", "timeout"),
	OPTION_GROUP("Judge the engine's public record", "engine", "version", "pinned-since",
		     "without", "as-of"),
	{ 0 },
};

/* One sandbox, or the members of one project's file. */
static bool is_one_product(const audit_plan *plan)
{
	vec_each(planned, plan)
		if (planned->adapter != plan->items->adapter)
			return false;
	return plan->count == 1 || (plan->count && plan->items->adapter->members);
}

/* Made from the documents, just as `report` makes its verdicts. */
static void print_result(const struct settings *settings, const audit_plan *plan,
			 const struct batch *batch, const struct invocation *call)
{
	struct screen_options screen = {
		.command = call->command,
		.notes = &batch->notes,
		.can_fix = is_one_product(plan) && fix_check(plan->items) == 0,
		.fixes_follow = batch->fixes.count && !batch->fixes.items->failure,
		/* Who asks for the layers, or for one axis, wants to see them. */
		.verbose = settings->verbose || settings->audit.stack ||
			   (settings->audit.axes.count == 1 && !settings->fix),
	};

	screen_print(call->out, &batch->report, &screen);
	fixes_print(&batch->fixes, &batch->patch, settings->verbose, call->out);
}

static int check_extras(const struct settings *settings, const audit_plan *plan)
{
	const char *name = settings->audit.name;

	if ((name && plan->count > 1) || (settings->fix && !is_one_product(plan)))
		return fail_input(EINVAL,
				  "--name and --fix are about one sandbox; name one adapter");
	if (name && (!name[strspn(name, " \t")] || strlen(name) > SUBJECT_NAME_LIMIT))
		return fail_input(EINVAL, "--name must be of 1 to %d bytes", SUBJECT_NAME_LIMIT);
	return settings->fix && plan->count == 1 ? fix_check(plan->items) : 0;
}

static int plan_host(const struct settings *settings, const struct invocation *call,
		     struct audit_settings *audit, audit_plan *plan)
{
	static char *const setup_axes[] = { "boundary", "secrets", "network", "limits",
					    "neighbours" };
	const struct sandbox_options none = { .home = audit->sandbox.home,
					      .timeout = audit->sandbox.timeout };

	if (call->operands.count || audit_plan_names_sandbox(&audit->sandbox) || settings->fix ||
	    audit->name || audit->stack || audit->workload || audit->heavy || audit->reach.count ||
	    audit->engine || audit->version)
		return fail_input(EINVAL,
				  "--all audits what runs here without entering it, so it takes no "
				  "adapter, and no option that names, starts or enters a sandbox");
	audit->sandbox = none;
	if (!audit->axes.count)
		audit->axes = (string_list){ (char **)setup_axes, ARRAY_SIZE(setup_axes) };
	TRY(audit_plan_host(audit, audit->census, plan));
	if (audit->census->inventory.unreadable)
		return fail_host(
			EACCES,
			"%s cannot be looked at, and any could be a sandbox; run this with sudo",
			counted(audit->census->inventory.unreadable, "process", "processes").text);
	if (plan->count > AUDIT_LIMIT)
		return fail_host(E2BIG, "more than the limit of %d sandboxes run here",
				 AUDIT_LIMIT);
	return plan->count ? 0 : fail_host(ENOENT, "no sandbox runs here");
}

static int run(const void *given, const struct invocation *call)
{
	const struct settings *settings = given;
	autopolicy struct audit_policy policy = { 0 };
	scoped(census_free) struct census census = { 0 };
	struct audit_settings audit = settings->audit;
	autoplan audit_plan plan = { 0 };
	autobatch struct batch batch = { &audit, settings->fix };
	unsigned int required = 0;
	int status;

	TRY(questions_parse(&settings->require, &required));
	TRY(audit_check_settings(&settings->audit));
	audit.census = settings->all ? &census : NULL;
	TRY(settings->all ? plan_host(settings, call, &audit, &plan)
			  : audit_plan_make(&call->operands, &audit, &plan));
	TRY(check_extras(settings, &plan));
	if (settings->policy)
		TRY(audit_policy_load(settings->policy, &policy));
	batch.alone = plan.count == 1 && !settings->all;
	batch.document = call->json && batch.alone ? call->out : NULL;
	batch.without_report = batch.document && !required && !settings->policy;
	TRY(batch_run(&batch, &plan));
	if (settings->policy)
		report_apply_policy(&batch.report, &policy);
	if (!call->json)
		print_result(settings, &plan, &batch, call);
	else if (!batch.alone)
		batch_write_json(&batch, call->out);
	fflush(call->out);
	status = report_require(&batch.report, required);
	return batch.status ? (int)batch.status : status;
}

static void describe(FILE *out)
{
	autovec adapter_list adapters = { 0 };
	autolines struct lines lines = { wrap_width(out) };

	adapters_in_order(&adapters);
	vec_each(adapter, &adapters) {
		autofree char *label = xasprintf("  %s ", (*adapter)->name);

		lines_add(&lines, &(struct block){ label, TONE_BOLD, TONE_PLAIN, ADAPTER_INDENT },
			  "%s%s", (*adapter)->summary,
			  (*adapter)->untested ? " (not yet run against the real product)" : "");
	}
	fputs("Adapters:\n", out);
	lines_print(&lines, out);
}

static const struct settings defaults = {
	.audit = { .iterations = 100, .sandbox.timeout = 60 * SECOND },
};

static const struct command audit_command = {
	.name = "audit",
	.position = 1,
	.summary = "measure a sandbox from both sides, and judge it",
	.usage = "ADAPTER[/VARIANT]... [OPTION]...\n"
		 "--wrap 'PREFIX' [OPTION]...\n"
		 "--exec 'PREFIX' -p PID [OPTION]...\n"
		 "--all [OPTION]...\n"
		 "-p PID --axes stackability [OPTION]...",
	.description =
		"Starts a sandbox, probes it from inside while tracing it from the host, and removes it. "
		"One screen tells you what code in it can do to you, why, and what to change. With one adapter, --json gives an audit "
		"document; with several, a report document that holds each audit.",
	.examples =
		"# what your coding agent's sandbox can reach\n"
		"sudo sandgauge audit srt codex\n"
		"# any program that runs a command in a sandbox\n"
		"sudo sandgauge audit --wrap 'bwrap --ro-bind / / --unshare-all'\n"
		"# gVisor as it is installed\n"
		"sudo sandgauge audit gvisor\n"
		"# three engines side by side, as a gate\n"
		"sudo sandgauge audit runc gvisor qemu --require escape,patching\n"
		"# which missing layers work on your own spec\n"
		"sudo sandgauge audit runc --config config.json --stack\n"
		"# the tested flags that close what these leave open\n"
		"sudo sandgauge audit docker --image gcc --run-arg=-v=$HOME:$HOME --workspace . --fix --workload 'make -B'\n"
		"# every sandbox on this host, and whether one can reach another\n"
		"sudo sandgauge audit --all\n"
		"# a container that is running, which stays so\n"
		"sudo sandgauge audit --exec 'docker exec -i box' -p 4242 -o box.json",
	.options = options,
	.groups = groups,
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.takes_operands = true,
	.describe = describe,
	.run = run,
};
REGISTRY_ADD(commands, audit_command);
