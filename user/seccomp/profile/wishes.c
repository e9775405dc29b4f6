/* The rules that the traced calls ask for. */
#include <sys/socket.h>

#include "base/phrase.h"
#include "base/string_set.h"
#include "seccomp/profile/plan.h"

#define ENOSYS_ACTION (SECCOMP_RET_ERRNO | ENOSYS)
/* With many more, the filter would outgrow the kernel's 4,096 instructions. */
#define VALUE_LIMIT 200

/* Requests are counted apart from the other arguments, and are tested alike. */
static const struct argument_rule request_rule = { "ioctl", { { "request", 1, UINT32_MAX, 32 } } };

/* NULL where no filter can test the arguments that were counted. */
static const struct argument_rule *testable_arguments(const struct syscall_entry *call)
{
	if (streq(call->name, request_rule.call))
		return &request_rule;
	for (size_t i = 0; i < argument_rule_count; i++)
		if (streq(argument_rules[i].call, call->name) && !argument_rules[i].in_memory)
			return &argument_rules[i];
	return NULL;
}

struct policy_rule *wish_add(struct policy *wishes, const struct syscall_entry *call,
			     enum reason reason, const uint32_t *values, size_t count)
{
	const struct argument_rule *arguments = testable_arguments(call);
	struct policy_rule *wish = policy_add(wishes, call, SECCOMP_RET_ALLOW);

	wish->origin = reason;
	for (size_t i = 0; arguments && i < count && i < argument_field_count(arguments); i++) {
		const struct argument_field *field = &arguments->fields[i];
		uint32_t largest = UINT32_MAX >> (32 - field->bits);

		/* The largest that fits stands for all that do not. */
		if (values[i] != largest || field->mask <= largest)
			*vec_push(&wish->tests) =
				(struct argument_test){ field->index, TEST_EQ, field->mask,
							values[i] & field->mask };
	}
	return wish;
}

struct wisher {
	struct profile *profile;
	const struct profile_subject *subject;
	const struct counts *counts;
	enum reason reason;
	struct policy *wishes;
};

/* A program that lived through a denial expects the same answer again. */
static void keep_answer(const struct wisher *wisher, const struct syscall_row *row,
			struct policy_rule *wish)
{
	struct call call = { row->abi, row->nr };
	uint32_t before;

	vec_each(test, &wish->tests)
		call.args[test->index] = test->value;
	before = bounds_answer(&wisher->subject->bounds, &call);
	wish->origin = REASON_ANSWER;
	if (row->n.enosys >= (row->n.denied ?: 1))
		wish->action = ENOSYS_ACTION;
	else if (action_is_errno(before) || before == SECCOMP_RET_TRAP)
		wish->action = before;
	else
		wish->action = SECCOMP_RET_ERRNO | EPERM;
}

static void add_values(const struct wisher *wisher, const struct syscall_row *row,
		       const uint32_t *values, size_t count, const struct outcomes *n)
{
	struct policy_rule *wish;

	if (!outcomes_reached(n) && !n->denied)
		return;
	wish = wish_add(wisher->wishes, syscall_find(syscall_name(row->abi, row->nr)),
			wisher->reason, values, count);
	if (!outcomes_reached(n))
		keep_answer(wisher, row, wish);
}

static bool requests_complete(const struct counts *counts)
{
	uint64_t calls = 0, known = 0;

	vec_each(row, &counts->syscalls)
		if (streq(syscall_name(row->abi, row->nr), "ioctl"))
			calls += outcomes_reached(&row->n);
	vec_each(row, &counts->ioctls)
		known += outcomes_reached(&row->n);
	return known && known >= calls && counts->ioctls.count <= VALUE_LIMIT;
}

/* False where the trace does not give the arguments of every call, which must then stay open. */
static bool add_by_argument(const struct wisher *wisher, const struct syscall_row *row,
			    const struct syscall_entry *call)
{
	const struct argument_rule *arguments = testable_arguments(call);
	const struct counts *counts = wisher->counts;

	if (arguments == &request_rule && requests_complete(counts)) {
		vec_each(request, &counts->ioctls)
			add_values(wisher, row, &request->request, 1, &request->n);
		return true;
	}
	if (!arguments || arguments == &request_rule || counts->arguments.count > VALUE_LIMIT ||
	    !counts_arguments_complete(counts, row))
		return false;
	vec_each(seen, &counts->arguments)
		if (seen->abi == row->abi && seen->nr == row->nr)
			add_values(wisher, row, seen->values, ARGUMENT_FIELDS, &seen->n);
	return true;
}

/* No filter can read its flags, so allowing it would allow every namespace. libc falls back. */
static bool replace_clone3(const struct wisher *wisher, const struct syscall_row *row)
{
	if (wisher->profile->format == PROFILE_FIRECRACKER ||
	    !counts_arguments_complete(wisher->counts, row))
		return false;
	vec_each(seen, &wisher->counts->arguments)
		if (seen->abi == row->abi && seen->nr == row->nr && seen->values[0])
			return false;
	wish_add(wisher->wishes, syscall_find("clone"), wisher->reason, &(uint32_t){ 0 }, 1);
	wish_add(wisher->wishes, syscall_find("clone3"), REASON_ANSWER, NULL, 0)->action =
		ENOSYS_ACTION;
	return true;
}

static void add_rows(const struct wisher *wisher)
{
	scoped(string_list_free) string_list untested = { 0 }, replaced = { 0 };
	struct profile *profile = wisher->profile;

	vec_each(row, &wisher->counts->syscalls) {
		const char *name = syscall_name(row->abi, row->nr);
		const struct syscall_entry *call = name ? syscall_find(name) : NULL;
		bool ran = row->in_flight_at_start ||
			   (outcomes_reached(&row->n) && row->n.enosys < row->n.calls);

		if (!call || call_is_exempt(row->abi, name) ||
		    (profile->format == PROFILE_FIRECRACKER && row->abi != profile->native))
			continue;
		wisher->wishes->serves[row->abi] |= ran;
		if (!ran) {
			if (row->n.denied || row->n.enosys)
				keep_answer(wisher, row,
					    wish_add(wisher->wishes, call, REASON_ANSWER, NULL, 0));
		} else if (!profile->any_arguments && streq(name, "clone3") &&
			   replace_clone3(wisher, row)) {
			string_set_add(&replaced, name);
		} else if (profile->any_arguments || !add_by_argument(wisher, row, call)) {
			wish_add(wisher->wishes, call, wisher->reason, NULL, 0);
			if (!profile->any_arguments &&
			    (testable_arguments(call) || streq(name, "clone3")))
				string_set_add(&untested, name);
		}
	}
	profile_warn(
		profile, &replaced,
		"answered ENOSYS so that libc uses clone, whose flags a filter can test (--any-arguments allows it)");
	if (wisher->reason == REASON_TRACED)
		profile_warn(
			profile, &untested,
			"not limited to the arguments used, which are not in the traces, too many, or hidden from filters");
}

/* Which of the two a name leads to depends on the host's network. */
static void add_other_ip_version(struct profile *profile, struct policy *wishes)
{
	bool seen[2] = { false };

	for (size_t i = 0, count = wishes->rules.count; i < count; i++) {
		struct policy_rule wish = wishes->rules.items[i];
		uint64_t family = wish.tests.count ? wish.tests.items[0].value : AF_UNSPEC;
		struct policy_rule *twin;

		if (!streq(wish.call->name, "socket") || wish.origin != REASON_TRACED ||
		    (family != AF_INET && family != AF_INET6))
			continue;
		seen[family == AF_INET6] = true;
		if (!profile->generous)
			continue;
		twin = wish_add(wishes, wish.call, REASON_SIBLING, NULL, 0);
		vec_each(test, &wish.tests)
			*vec_push(&twin->tests) = *test;
		twin->tests.items[0].value = AF_INET + AF_INET6 - family;
	}
	if (seen[0] != seen[1] && !profile->generous)
		profile_warn(
			profile,
			&(string_list){
				&(char *){ seen[0] ? "socket(AF_INET6)" : "socket(AF_INET)" }, 1 },
			"denied, though another host's network may call for it (--generous allows it)");
}

void wishes_make(struct profile *profile, const struct profile_subject *subject,
		 struct policy *wishes)
{
	wishes->native = profile->native;
	wishes->serves[profile->native] = true;
	add_rows(&(struct wisher){ profile, subject, &subject->counts, REASON_TRACED, wishes });
	add_other_ip_version(profile, wishes);
	add_rows(&(struct wisher){ profile, subject, &subject->launcher, REASON_LAUNCHER, wishes });
	wishes_add_untraced(profile, wishes);
}
