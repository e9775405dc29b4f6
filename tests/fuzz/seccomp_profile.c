/* Every format of `seccomp FILE`, through to both outputs. */
#include "report/seccomp/text.h"
#include "seccomp/document.h"
#include "seccomp/files/file.h"
#include "tests/lib/seccomp_oracle.h"

#define RULES_TRIED 20

static void compare_with_rules(const struct survey_ceiling *entry)
{
	for (size_t i = 0; i < entry->policy.rules.count && i < RULES_TRIED; i++) {
		const struct policy_rule *rule = &entry->policy.rules.items[i];
		struct call call = { i % 3, rule->call->nr[i % 3] };

		vec_each(test, &rule->tests)
			call.args[test->index] = test->value;
		if (call.nr >= 0 &&
		    ceiling_disagreement(&entry->ceiling, &call,
					 policy_decide(&entry->policy, &call).action))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autobuffer struct buffer bytes = { 0 };
	autosurvey struct survey survey = { 0 };
	autofclose FILE *out = fopen("/dev/null", "we");

	buffer_append(&bytes, data, size);
	if (survey_bytes(&bytes, "input",
			 &(struct file_assumptions){ ABI_X86_64, .usual_groups = true },
			 &survey) < 0)
		return 0;
	vec_each(entry, &survey.ceilings)
		compare_with_rules(entry);
	survey_write_json(&(struct json_writer){ .out = out }, NULL, &survey, NULL);
	survey_print(out, &survey, false);
	return 0;
}
