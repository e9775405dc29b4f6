#include "seccomp/profile/denials.h"

#include "base/string_set.h"
#include "model/ioctl_names.h"

static void sort_call(const struct policy *policy, const struct call *call, const char *label,
		      const struct outcomes *n, struct denials *denials)
{
	struct decision decision = policy_decide(policy, call);

	if (decision.action == SECCOMP_RET_LOG)
		string_set_add(&denials->logged, label);
	else if (n->denied &&
		 (string_set_has(&denials->earlier, label) ||
		  (decision.rule >= 0 && decision.action == (SECCOMP_RET_ERRNO | ENOSYS))))
		string_set_add(&denials->intended, label);
	else if (n->denied)
		string_set_add(&denials->unintended, label);
}

/* False where the trace does not give the arguments, or no filter can test them. */
static bool sort_by_argument(const struct policy *policy, const struct counts *counts,
			     const struct syscall_row *row, struct denials *denials)
{
	const struct argument_rule *rule = argument_rule_of(row->abi, row->nr);
	struct call call = { row->abi, row->nr };

	if (streq(syscall_name(row->abi, row->nr), "ioctl") && counts->ioctls.count) {
		vec_each(request, &counts->ioctls) {
			autofree char *label = xasprintf(
				"ioctl(%s)", ioctl_label(row->abi, request->request).text);

			call.args[1] = request->request;
			sort_call(policy, &call, label, &request->n, denials);
		}
		return true;
	}
	if (!rule || rule->in_memory || !counts_arguments_complete(counts, row))
		return false;
	vec_each(seen, &counts->arguments) {
		if (seen->abi != row->abi || seen->nr != row->nr)
			continue;
		for (size_t i = 0; i < argument_field_count(rule); i++)
			call.args[rule->fields[i].index] = seen->values[i];
		sort_call(policy, &call, argument_label(row->abi, row->nr, seen->values).text,
			  &seen->n, denials);
	}
	return true;
}

static void sort_calls(const struct policy *policy, const struct counts *counts,
		       struct denials *denials)
{
	vec_each(row, &counts->syscalls) {
		struct call call = { row->abi, row->nr };

		if (!sort_by_argument(policy, counts, row, denials))
			sort_call(policy, &call, call_label(&call, policy->native).text, &row->n,
				  denials);
	}
}

void denials_find(const struct trace *trace, const struct policy *policy,
		  const struct counts *earlier, struct denials *denials)
{
	scoped(denials_free) struct denials before = { 0 };
	scoped(counts_free) struct counts counts = { 0 };

	sort_calls(policy, earlier, &before);
	denials->earlier = take(before.unintended);
	vec_each(process, &trace->processes)
		vec_each(thread, &process->threads) {
			if (thread->seccomp_mode == SECCOMP_STATE_NONE && !thread->folded)
				continue;
			denials->any_filtered |= thread->seccomp_mode != SECCOMP_STATE_NONE;
			thread_add_program_counts(&counts, thread);
			counts_add(&counts, &thread->launcher[LAUNCH_FILTERED]);
		}
	sort_calls(policy, &counts, denials);
}

void denials_free(struct denials *denials)
{
	string_list_free(&denials->earlier);
	string_list_free(&denials->intended);
	string_list_free(&denials->unintended);
	string_list_free(&denials->logged);
}
