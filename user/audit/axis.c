#include "audit/axis.h"

#include "base/phrase.h"
#include "base/terminal.h"

static int compare_positions(const void *left, const void *right)
{
	return compare_values((*(const struct axis *const *)left)->position,
			      (*(const struct axis *const *)right)->position);
}

void axes_in_order(axis_list *list)
{
	registry_each(entry, axes)
		*vec_push(list) = *entry;
	vec_sort(list, compare_positions);
}

const struct rule *rule_find(const char *id)
{
	registry_each(axis, axes)
		for (const struct rule *rule = (*axis)->rules; rule && rule->id; rule++)
			if (streq(rule->id, id))
				return rule;
	return NULL;
}

void audit_progress(const struct audit *audit, const char *format, ...)
{
	autofree char *text = formatted(format);

	progress_show("%s: %s", audit->subject.name, text);
}

void axis_outcome_free(struct axis_outcome *outcome)
{
	findings_free(&outcome->findings);
	free(outcome->reason);
	free(outcome->headline);
}

const char *axis_verdict_name(enum axis_verdict verdict)
{
	static const char *const names[] = {
		[AXIS_INCONCLUSIVE] = "inconclusive", [AXIS_PASS] = "pass",
		[AXIS_PARTIAL] = "partial",	      [AXIS_FAIL] = "fail",
		[AXIS_SKIPPED] = "skipped",
	};

	return names[verdict];
}
