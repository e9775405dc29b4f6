/* The JSON that Firecracker's seccompiler takes. */
#include "base/json_writer.h"
#include "base/phrase.h"
#include "base/string_set.h"
#include "seccomp/arguments.h"
#include "seccomp/files/formats.h"
#include "seccomp/profile/plan.h"

static void write_test(struct json_writer *json, const struct policy_rule *rule,
		       const struct argument_test *test, enum abi native)
{
	struct argument argument = argument_find(native, rule->call->name, test->index);
	autobuffer struct buffer comment = { 0 };

	argument_put_value(&comment, &argument, native, test->value);
	json_open_object(json, NULL);
	json_put_u64(json, "index", test->index);
	json_put_string(json, "type", test->mask > UINT32_MAX ? "qword" : "dword");
	if (test->mask == UINT32_MAX || test->mask == UINT64_MAX) {
		json_put_string(json, "op", test->op == TEST_NE ? "ne" : "eq");
	} else {
		json_open_object(json, "op");
		json_put_u64(json, "masked_eq", test->mask);
		json_close_object(json);
	}
	json_put_u64(json, "val", test->value);
	json_put_string(json, "comment", comment.data);
	json_close_object(json);
}

static void write_rule(struct json_writer *json, const struct policy_rule *rule, enum abi native)
{
	json_open_row(json, NULL);
	json_put_string(json, "syscall", rule->call->name);
	if (rule->tests.count) {
		json_open_array(json, "args");
		vec_each(test, &rule->tests)
			write_test(json, rule, test, native);
		json_close_array(json);
	}
	json_close_object(json);
}

static void write_category(struct json_writer *json, struct profile *profile, const char *name,
			   const struct policy *plan)
{
	scoped(string_list_free) string_list unanswered = { 0 };
	uint32_t denial = plan->default_action;

	json_open_object(json, name);
	if (action_is_errno(denial)) {
		json_open_row(json, "default_action");
		json_put_u64(json, firecracker_action_name(denial), denial & SECCOMP_RET_DATA);
		json_close_object(json);
	} else {
		json_put_string(json, "default_action", firecracker_action_name(denial));
	}
	json_put_string(json, "filter_action", firecracker_action_name(SECCOMP_RET_ALLOW));
	json_open_array(json, "filter");
	vec_each(rule, &plan->rules)
		if (rule->action == SECCOMP_RET_ALLOW)
			write_rule(json, rule, plan->native);
		else
			string_set_add(&unanswered, rule->call->name);
	json_close_array(json);
	json_close_object(json);
	profile_warn(
		profile, &unanswered,
		"%s: this format has one action for all that it denies, so these lose the error that they were answered",
		name);
}

void write_firecracker(FILE *out, struct profile *profile, const struct policy *plans)
{
	struct json_writer json = { .out = out };

	json_open_object(&json, NULL);
	for (enum thread_category category = 0; category < CATEGORY_ALL; category++)
		write_category(&json, profile, thread_category_name(category), &plans[category]);
	json_close_object(&json);
}
