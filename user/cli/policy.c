#include "cli/command.h"
#include "report/policy_draft.h"

static int run(const void *settings, const struct invocation *call)
{
	autopolicy struct audit_policy policy = { 0 };
	autoreport struct report report = { 0 };
	autofree char *text = NULL;
	size_t size;
	FILE *stream;

	(void)settings;
	TRY(report_load(&report, &call->operands));
	if (!report_has_audits(&report))
		return fail_input(EINVAL, "name a saved audit");
	stream = xopen_memstream(&text, &size);
	policy_draft_write(&report, stream);
	fclose(stream);
	TRY(audit_policy_parse("too little was measured for a policy", text, &policy));
	report_apply_policy(&report, &policy);
	vec_each(subject, &report.subjects)
		vec_each(violation, &subject->violations)
			if (!violation->waiver)
				return fail_input(EINVAL, "no policy can be drafted for this: %s",
						  violation->text);
	if (call->json)
		json_put_tree(&(struct json_writer){ .out = call->out }, NULL, policy.tree);
	else
		fputs(text, call->out);
	return STATUS_DONE;
}

static const struct command policy_command = {
	.name = "policy",
	.position = 105,
	.summary = "write a policy that a saved audit passes, to start from",
	.usage = "AUDIT.json...",
	.description =
		"Writes a commented policy in YAML that describes the audits as they are: their\n"
		"verdicts, what the guest reads, writes and reaches, and a waiver for each grave\n"
		"finding. Edit it, then give it to audit or report as --policy.",
	.examples = "# Draft a policy, and hold later audits to it\n"
		    "sandgauge policy audit.json -o policy.yaml\n"
		    "sandgauge report later.json --policy policy.yaml\n",
	.options = (const struct option_spec[]){ { 0 } },
	.settings_size = 1,
	.takes_operands = true,
	.run = run,
};
REGISTRY_ADD(commands, policy_command);
