#include "seccomp/ceiling.h"

static int compare_name_to_verdict(const void *name, const void *verdict)
{
	return strcmp(name, ((const struct call_verdict *)verdict)->name);
}

const struct call_verdict *ceiling_verdict(const struct ceiling *ceiling, enum abi abi,
					   const char *name)
{
	vec_each(judged, &ceiling->abis)
		if (judged->abi == abi && name)
			return bsearch(name, judged->calls.items, judged->calls.count,
				       sizeof(*judged->calls.items), compare_name_to_verdict);
	return NULL;
}

size_t abi_ceiling_count(const struct abi_ceiling *abi)
{
	size_t count = 0;

	vec_each(verdict, &abi->calls)
		count += verdict_is_open(verdict);
	return count;
}

bool ceiling_request_is_open(const struct ceiling *ceiling, uint32_t request)
{
	return condition_may_hold(&ceiling->requests.open, (uint64_t[FIELD_COUNT]){ 0, request });
}

/* They exist for the kernel's own uprobe trampolines: see seccomp_uprobe_exception(). */
bool call_is_exempt(enum abi abi, const char *name)
{
	return abi == ABI_X86_64 && (streq(name, "uprobe") || streq(name, "uretprobe"));
}

void abi_ceiling_names(const struct abi_ceiling *abi, enum call_group group, string_list *names)
{
	vec_each(verdict, &abi->calls) {
		bool belongs[] = {
			[CALLS_ALLOWED] = verdict->passes == EXTENT_ALL,
			[CALLS_DELEGATED] = verdict->delegated != EXTENT_NONE,
			[CALLS_UNDETERMINED] = verdict->undetermined,
		};

		vec_each(action, &verdict->actions)
			belongs[CALLS_LOGGED] |= *action == SECCOMP_RET_LOG;
		if (belongs[group])
			string_list_add(names, verdict->name);
	}
}

void action_list_labels(const action_list *actions, string_list *labels)
{
	vec_each(action, actions)
		if (!string_list_has(labels, action_label(*action).text))
			string_list_add(labels, action_label(*action).text);
}

static int compare_groups(const void *left, const void *right)
{
	return strcmp(((const struct denial_group *)left)->action.text,
		      ((const struct denial_group *)right)->action.text);
}

void abi_ceiling_denials(const struct abi_ceiling *abi, denial_groups *groups)
{
	vec_each(verdict, &abi->calls) {
		struct denial_group wanted = { 0 };

		if (verdict_is_open(verdict))
			continue;
		wanted.action = action_label(verdict->actions.count == 1 ? verdict->actions.items[0]
									 : ACTION_DENIED_SOMEHOW);
		string_list_add(&vec_find_or_insert(groups, &wanted, compare_groups)->names,
				verdict->name);
	}
}

void denial_groups_free(denial_groups *groups)
{
	vec_each(group, groups)
		string_list_free(&group->names);
	vec_free(groups);
}

const char *grade_name(enum severity severity)
{
	return severity == SEVERITY_LOW ? "note" : severity_names[severity];
}

void filter_finding_add(finding_list *findings, const struct rule *rule, enum severity severity,
			string_list *subjects)
{
	findings_add(findings, rule, severity, NULL, "%s", rule->why)->subjects = take(*subjects);
}

void ceiling_free(struct ceiling *ceiling)
{
	vec_each(abi, &ceiling->abis) {
		vec_each(verdict, &abi->calls) {
			vec_free(&verdict->actions);
			condition_free(&verdict->when);
			condition_free(&verdict->delegated_when);
		}
		vec_free(&abi->calls);
		vec_free(&abi->unknown_numbers);
	}
	vec_free(&ceiling->abis);
	vec_free(&ceiling->requests.listed);
	condition_free(&ceiling->requests.open);
	findings_free(&ceiling->findings);
	vec_each(primitive, &ceiling->primitives)
		string_list_free(&primitive->via);
	vec_free(&ceiling->primitives);
	free(take(ceiling->name));
}
