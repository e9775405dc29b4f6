/* An OCI profile, and the same rules as a SeccompProfile. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "seccomp/arguments.h"
#include "seccomp/files/formats.h"
#include "seccomp/profile/plan.h"

#define OPERATOR_API "security-profiles-operator.x-k8s.io/v1beta1"

static const char *const reasons[REASON_COUNT] = {
	[REASON_TRACED] = "traced",
	[REASON_LAUNCHER] = "for the runtime, until it executes the program",
	[REASON_UNSEEN] = "not traced, but needed on another host or in another run",
	[REASON_SIBLING] = "a sibling of what was traced",
	[REASON_ANSWER] = "denied with the answer that the program expects",
	[REASON_LOGGED] = "not traced, so logged",
};

/* One item of `syscalls`: a rule with conditions, or all those without that are alike. */
struct entry {
	const struct policy_rule *rule;
	string_list names;
};

typedef VEC(struct entry) entry_list;

static void entries_free(entry_list *entries)
{
	vec_each(entry, entries)
		string_list_free(&entry->names);
	vec_free(entries);
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
	const struct policy_rule *left = ((const struct entry *)left_entry)->rule,
				 *right = ((const struct entry *)right_entry)->rule;

	return compare_values(left->origin, right->origin) ?: compare_values(left->action, right->action)
		?: compare_values(!right->tests.count, !left->tests.count)
		?: left->tests.count ? compare_values(left, right) : 0;
}

static void list_entries(const struct policy *plan, entry_list *entries)
{
	vec_each(rule, &plan->rules)
		string_list_add(
			&vec_find_or_insert(entries, &(struct entry){ rule }, compare_entries)
				 ->names,
			rule->call->name);
}

/* The reason, and what the numbers in the conditions mean. */
static char *comment_on(const struct policy_rule *rule, enum abi native)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "%s", reasons[rule->origin]);
	vec_each(test, &rule->tests) {
		struct argument argument = argument_find(native, rule->call->name, test->index);
		bool is_whole = (uint32_t)test->mask == UINT32_MAX;

		buffer_printf(&text, "%s %s", test == rule->tests.items ? ":" : ",", argument.name);
		if (!is_whole)
			buffer_printf(&text, " & %#" PRIx64, test->mask);
		buffer_printf(&text, test->op == TEST_NE ? " != " : " == ");
		argument_put_value(&text, &argument, native, test->value);
	}
	return text.data;
}

static bool is_masked(const struct argument_test *test)
{
	return test->mask != UINT64_MAX;
}

static const char *operator_of(const struct argument_test *test)
{
	return is_masked(test) ? "SCMP_CMP_MASKED_EQ" : oci_operator_name(test->op);
}

static void write_entry(struct json_writer *json, const struct entry *entry, const char *comment)
{
	const struct policy_rule *rule = entry->rule;

	json_open_object(json, NULL);
	if (comment)
		json_put_string(json, "comment", comment);
	json_put_string(json, "action", oci_action_name(rule->action));
	if (action_is_errno(rule->action))
		json_put_u64(json, "errnoRet", rule->action & SECCOMP_RET_DATA);
	json_put_strings(json, "names", &entry->names);
	if (rule->tests.count)
		json_open_array(json, "args");
	vec_each(test, &rule->tests) {
		json_open_row(json, NULL);
		json_put_u64(json, "index", test->index);
		json_put_string(json, "op", operator_of(test));
		json_put_u64(json, "value", is_masked(test) ? test->mask : test->value);
		if (is_masked(test))
			json_put_u64(json, "valueTwo", test->value);
		json_close_object(json);
	}
	if (rule->tests.count)
		json_close_array(json);
	json_close_object(json);
}

/* Kubernetes refuses a key that the resource does not have, such as a comment. */
static void write_spec(struct json_writer *json, const char *key, const struct policy *plan,
		       bool is_resource)
{
	scoped(entries_free) entry_list entries = { 0 };

	list_entries(plan, &entries);
	json_open_object(json, key);
	json_put_string(json, "defaultAction", oci_action_name(plan->default_action));
	if (action_is_errno(plan->default_action) && !is_resource)
		json_put_u64(json, "defaultErrnoRet", plan->default_action & SECCOMP_RET_DATA);
	json_open_array(json, "architectures");
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (plan->serves[abi])
			json_put_string(json, NULL, oci_arch_name(abi));
	json_close_array(json);
	json_open_array(json, "syscalls");
	vec_each(entry, &entries) {
		autofree char *comment = is_resource ? NULL : comment_on(entry->rule, plan->native);

		write_entry(json, entry, comment);
	}
	json_close_array(json);
	json_close_object(json);
}

void write_oci(FILE *out, const struct policy *plan)
{
	write_spec(&(struct json_writer){ .out = out }, NULL, plan, false);
}

static void write_yaml_entry(FILE *out, const struct entry *entry, enum abi native)
{
	const struct policy_rule *rule = entry->rule;
	autofree char *comment = comment_on(rule, native);

	fprintf(out, "    # %s\n    - action: %s\n", comment, oci_action_name(rule->action));
	if (action_is_errno(rule->action))
		fprintf(out, "      errnoRet: %u\n", rule->action & SECCOMP_RET_DATA);
	fputs("      names:\n", out);
	vec_each(name, &entry->names)
		fprintf(out, "        - %s\n", *name);
	vec_each(test, &rule->tests) {
		fprintf(out, "%s        - {index: %d, op: %s, value: ",
			test == rule->tests.items ? "      args:\n" : "", test->index,
			operator_of(test));
		if (is_masked(test))
			fprintf(out, "%" PRIu64 ", valueTwo: ", test->mask);
		fprintf(out, "%" PRIu64 "}\n", test->value);
	}
}

void write_operator(FILE *out, const struct profile *profile, const struct policy *plan)
{
	scoped(entries_free) entry_list entries = { 0 };
	struct json_writer json = { .out = out };

	if (profile->json) {
		json_open_object(&json, NULL);
		json_put_string(&json, "apiVersion", OPERATOR_API);
		json_put_string(&json, "kind", "SeccompProfile");
		json_open_row(&json, "metadata");
		json_put_string(&json, "name", profile->name);
		json_close_object(&json);
		write_spec(&json, "spec", plan, true);
		json_close_object(&json);
		return;
	}
	fprintf(out,
		"apiVersion: " OPERATOR_API "\nkind: SeccompProfile\nmetadata:\n  name: \"%s\"\n",
		profile->name);
	fprintf(out, "spec:\n  defaultAction: %s\n  architectures:\n",
		oci_action_name(plan->default_action));
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (plan->serves[abi])
			fprintf(out, "    - %s\n", oci_arch_name(abi));
	fputs("  syscalls:\n", out);
	list_entries(plan, &entries);
	vec_each(entry, &entries)
		write_yaml_entry(out, entry, plan->native);
}
