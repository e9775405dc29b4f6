/* A drop-in. Of all conditions, systemd has words for socket families, namespaces and personality.
 */
#include <sys/socket.h>

#include "base/json_writer.h"
#include "base/phrase.h"
#include "base/string_set.h"
#include "seccomp/arguments.h"
#include "seccomp/files/formats.h"
#include "seccomp/profile/plan.h"

#define LINE_WIDTH 100

static void add_wrapped(string_list *lines, const char *start, const string_list *words)
{
	struct buffer line = { 0 };

	vec_each(word, words) {
		if (line.size + strlen(*word) >= LINE_WIDTH)
			*vec_push(lines) = take(line).data;
		buffer_printf(&line, "%s%s", line.size ? " " : start, *word);
	}
	if (line.size)
		*vec_push(lines) = line.data;
}

/* systemd would merge the list with the unit's own, which an empty assignment drops. */
static void set_list(string_list *lines, const char *start, const string_list *words)
{
	if (words->count)
		string_list_add(lines, start);
	add_wrapped(lines, start, words);
}

static const struct argument_test *test_of(const struct policy_rule *rule, int index)
{
	vec_each(test, &rule->tests)
		if (test->index == index && test->op == TEST_EQ)
			return test;
	return NULL;
}

static bool allows(const struct policy_rule *rule, const char *name)
{
	return rule->action == SECCOMP_RET_ALLOW && streq(rule->call->name, name);
}

static void add_families(const struct policy *plan, string_list *lines)
{
	struct argument argument = argument_find(plan->native, "socket", 0);
	scoped(string_list_free) string_list families = { 0 };

	vec_each(rule, &plan->rules) {
		const struct argument_test *test = test_of(rule, 0);
		autobuffer struct buffer name = { 0 };

		if (!allows(rule, "socket"))
			continue;
		if (!test || (uint32_t)test->mask != UINT32_MAX)
			return;
		argument_put_value(&name, &argument, plan->native, test->value);
		if (!starts_with(name.data, "AF_"))
			return;
		string_set_add(&families, name.data);
	}
	set_list(lines, "RestrictAddressFamilies=", &families);
}

static void add_namespaces(const struct policy *plan, string_list *lines)
{
	scoped(string_list_free) string_list kinds = { 0 };
	uint64_t possible = 0;
	bool matters = false;

	vec_each(rule, &plan->rules) {
		bool enters = allows(rule, "setns");
		const struct argument_test *test = test_of(rule, enters);

		if (!enters && !allows(rule, "clone") && !allows(rule, "unshare") &&
		    !allows(rule, "clone3"))
			continue;
		/* With no type, setns() enters any kind. */
		if (!test || (enters && !test->value))
			return;
		matters = true;
		/* In clone(), the bit of CLONE_NEWTIME is part of the signal. */
		possible |=
			test->value | (~test->mask & (allows(rule, "clone") ? ~0xffULL : ~0ULL));
	}
	for (const struct constant *kind = systemd_namespaces; kind->name; kind++)
		if (possible & kind->value)
			string_list_add(&kinds, kind->name);
	if (matters && !kinds.count)
		string_list_add(&kinds, "yes");
	set_list(lines, "RestrictNamespaces=", &kinds);
}

static void add_personality(const struct policy *plan, string_list *lines)
{
	bool matters = false;

	vec_each(rule, &plan->rules) {
		const struct argument_test *test = test_of(rule, 0);

		if (allows(rule, "personality") &&
		    (!test || test->value || (uint32_t)test->mask != UINT32_MAX))
			return;
		matters |= allows(rule, "personality");
	}
	if (matters)
		say(lines, "LockPersonality=yes");
}

/* systemd adds its @default group to any list, so what a bound refuses of that is taken off. */
static void add_calls(const struct policy *plan, const string_list *withheld, string_list *lines)
{
	scoped(string_list_free) string_list allowed = { 0 }, denied = { 0 };

	vec_each(rule, &plan->rules)
		if (rule->action == SECCOMP_RET_ALLOW)
			string_set_add(&allowed, rule->call->name);
	vec_each(name, withheld)
		string_list_add(&denied, *name);
	vec_each(rule, &plan->rules) {
		int code = rule->action & SECCOMP_RET_DATA;

		if (!action_is_errno(rule->action) || rule->tests.count)
			continue;
		if (code && strerrorname_np(code))
			say(&denied, "%s:%s", rule->call->name, strerrorname_np(code));
		else
			say(&denied, "%s:%d", rule->call->name, code);
	}
	/* The first line decides that it is an allow list. */
	if (!allowed.count)
		string_list_add(&allowed, "exit");
	set_list(lines, "SystemCallFilter=", &allowed);
	add_wrapped(lines, "SystemCallFilter=~", &denied);
}

void write_systemd(FILE *out, const struct profile *profile, const struct policy *plan,
		   const string_list *withheld)
{
	scoped(string_list_free) string_list lines = { 0 }, abis = { 0 };
	struct json_writer json = { .out = out };

	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (plan->serves[abi])
			string_list_add(&abis, systemd_arch_name(abi));
	set_list(&lines, "SystemCallArchitectures=", &abis);
	say(&lines, "SystemCallErrorNumber=%s",
	    action_is_errno(plan->default_action)
		    ? strerrorname_np(plan->default_action & SECCOMP_RET_DATA)
		    : "");
	add_calls(plan, withheld, &lines);
	add_families(plan, &lines);
	add_namespaces(plan, &lines);
	add_personality(plan, &lines);
	if (profile->json) {
		json_open_object(&json, NULL);
		json_put_strings(&json, "Service", &lines);
		json_close_object(&json);
		return;
	}
	fputs("[Service]\n", out);
	vec_each(line, &lines)
		fprintf(out, "%s\n", *line);
}
