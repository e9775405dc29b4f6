/* The JSON that Firecracker's seccompiler takes: a filter for each thread category. */
#include "seccomp/files/formats.h"

static const struct named_action actions[] = {
	{ "allow", SECCOMP_RET_ALLOW },
	{ "errno", SECCOMP_RET_ERRNO },
	{ "kill_process", SECCOMP_RET_KILL_PROCESS },
	{ "kill_thread", SECCOMP_RET_KILL_THREAD },
	{ "log", SECCOMP_RET_LOG },
	{ "trace", SECCOMP_RET_TRACE },
	{ "trap", SECCOMP_RET_TRAP },
	{ 0 },
};

static const char *const operators[] = {
	[TEST_EQ] = "eq", [TEST_NE] = "ne", [TEST_LT] = "lt",
	[TEST_LE] = "le", [TEST_GT] = "gt", [TEST_GE] = "ge",
};

const char *firecracker_action_name(uint32_t action)
{
	return named_action_name(actions, action);
}

/* "trap", or {"errno": 1}. */
static int read_action(const cJSON *category, const char *key, uint32_t *action)
{
	const cJSON *json = json_member(category, key),
		    *inner = cJSON_IsObject(json) ? json->child : NULL;
	uint64_t data = 0;

	if (!named_action_find(actions, inner ? inner->string : cJSON_GetStringValue(json),
			       action) ||
	    (inner && (!json_as_u64(inner, &data) || data > UINT16_MAX)) ||
	    !inner != (*action != SECCOMP_RET_ERRNO && *action != SECCOMP_RET_TRACE))
		return fail_input(
			EINVAL,
			"\"%s\" is not an action such as \"allow\", \"trap\" or {\"errno\": 1}",
			key);
	*action = action_normalise(*action | data);
	return 0;
}

static int read_test(const cJSON *json, struct argument_test *test)
{
	const char *type, *op = json_string(json, "op");
	uint64_t index;

	TRY(json_need_u64(json, "index", &index));
	TRY(test_read_index(json_member(json, "index"), test));
	TRY(json_need_u64(json, "val", &test->value));
	TRY(json_need_string(json, "type", &type));
	if (!streq(type, "dword") && !streq(type, "qword"))
		return fail_input(EINVAL, "\"type\" is neither \"dword\" nor \"qword\"");
	if (json_object(json, "op"))
		return json_need_u64(json_object(json, "op"), "masked_eq", &test->mask);
	/* seccompiler heeds the type only when it tests for equality. */
	test->mask = streq(type, "dword") ? UINT32_MAX : UINT64_MAX;
	for (test->op = 0; test->op < ARRAY_SIZE(operators); test->op++)
		if (streq(operators[test->op], op))
			return 0;
	return fail_input(EINVAL, "\"op\": there is no operator \"%.60s\"", op ?: "");
}

static int read_rule(const cJSON *json, uint32_t action, int origin, struct survey *survey)
{
	scoped(rule_free) struct policy_rule rule = { .action = action, .origin = origin };
	const cJSON *tests = json_member(json, "args"), *test;
	const char *name;

	TRY(json_need_string(json, "syscall", &name));
	if (tests && !cJSON_IsNull(tests))
		TRY(json_need_array(json, "args", &tests));
	cJSON_ArrayForEach(test, tests) {
		int rc = read_test(test, vec_push(&rule.tests));

		if (rc < 0)
			return fail_context(rc, "args[%zu]", rule.tests.count - 1);
	}
	return survey_add_rule(survey, name, &rule, (struct mention){ !rule.tests.count, true });
}

static int read_category(const cJSON *category, struct survey *survey)
{
	struct policy *policy = survey_add_policy(survey, category->string);
	const cJSON *rules, *rule;
	uint32_t action;
	int origin = 0;

	TRY(read_action(category, "default_action", &policy->default_action));
	TRY(read_action(category, "filter_action", &action));
	TRY(json_need_array(category, "filter", &rules));
	cJSON_ArrayForEach(rule, rules) {
		int rc = read_rule(rule, action, origin, survey);

		if (rc < 0)
			return fail_context(rc, "filter[%d]", origin);
		origin++;
	}
	return 0;
}

int firecracker_read(const cJSON *json, struct survey *survey)
{
	const cJSON *category;

	survey->format = "firecracker";
	cJSON_ArrayForEach(category, json) {
		int rc = cJSON_IsObject(category) ? read_category(category, survey) : 0;

		if (rc < 0)
			return fail_context(rc, "%.60s", category->string);
	}
	return 0;
}
