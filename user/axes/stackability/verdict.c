#include <linux/capability.h>

#include "axes/stackability/stack.h"

static enum layer_result effort_that_worked(const struct layer_record *found, enum layer layer)
{
	if (!found->native)
		return LAYER_STACK_REDEPLOY;
	if (layer_is_addable(found->declared.result))
		return found->declared.result;
	return layer_type(layer)->needs_policy ? LAYER_STACK_POLICY : LAYER_STACK_TRIVIAL;
}

struct layer_verdict layer_judge(const struct stack_record *record, enum layer layer)
{
	static const enum layer_result of_trial[] = {
		[TRIAL_UNDECIDED] = LAYER_INCONCLUSIVE,
		[TRIAL_DROPPED] = LAYER_NOT_EXPOSED,
		[TRIAL_BROKE] = LAYER_ENGINE_BLOCKS,
	};
	const struct layer_record *found = &record->layers[layer];
	enum layer_result declared = found->declared.result;

	if (found->reading.engine.state == STATE_ON)
		return (struct layer_verdict){ LAYER_PASS, "observed" };
	if (record->host.lacks[layer])
		return (struct layer_verdict){ LAYER_SKIPPED, "observed" };
	if (found->trial.result == TRIAL_WORKED)
		return (struct layer_verdict){ effort_that_worked(found, layer), "measured" };
	if (found->trial.result != TRIAL_NOT_RUN)
		return (struct layer_verdict){ of_trial[found->trial.result], "measured" };
	/* An adapter's word never turns on a layer that the host shows to be off. */
	if (found->reading.engine.state == STATE_UNKNOWN || declared == LAYER_INCONCLUSIVE ||
	    declared == LAYER_PASS)
		return (struct layer_verdict){ LAYER_INCONCLUSIVE, "observed" };
	return (struct layer_verdict){ declared, "declared" };
}

static bool differs(const struct layer_reading *reading, const struct role_reading *other)
{
	return other->threads && other->state != STATE_UNKNOWN &&
	       other->state != reading->engine.state;
}

char *layer_detail(const struct stack_record *record, enum layer layer)
{
	const struct layer_record *found = &record->layers[layer];
	const struct layer_reading *reading = &found->reading;
	const struct trial *trial = &found->trial;
	struct buffer text = { 0 };

	if (reading->engine.state != STATE_ON && record->host.lacks[layer])
		return xstrdup(record->host.lacks[layer]);
	if (trial->result == TRIAL_WORKED)
		return xasprintf("off by default; works when added: %s", trial->effect);
	if (trial->result == TRIAL_DROPPED)
		return xasprintf("accepted and dropped: %s", trial->effect);
	if (trial->result != TRIAL_NOT_RUN)
		return xstrdup(trial->error);
	buffer_printf(&text, "%s", reading->engine.detail ?: "no thread was read");
	if (differs(reading, &reading->workload))
		buffer_printf(&text, "; the workload: %s", reading->workload.detail);
	if (reading->engine.state == STATE_OFF && found->declared.how)
		buffer_printf(&text, "; %s%s",
			      layer_is_addable(found->declared.result) ? "to add: " : "",
			      found->declared.how);
	return text.data;
}

static void add_name(struct buffer *list, enum layer layer)
{
	buffer_printf(list, "%s%s", list->size ? ", " : "", layer_name(layer));
}

static void find_in_layer(const struct stack_record *record, enum layer layer,
			  struct axis_outcome *outcome)
{
	const struct layer_reading *reading = &record->layers[layer].reading;
	enum layer_result result = layer_judge(record, layer).result;
	autofree char *detail = layer_detail(record, layer);
	const char *name = layer_name(layer);

	if (result == LAYER_NOT_EXPOSED || result == LAYER_ENGINE_BLOCKS)
		outcome_add_finding(outcome, SEVERITY_MEDIUM, "%s cannot be added: %s", name,
				    detail);
	if (result != LAYER_PASS)
		return;
	if (differs(reading, &reading->workload))
		outcome_add_finding(outcome, SEVERITY_HIGH,
				    "%s is on for the engine but not for the workload: %s", name,
				    reading->workload.detail);
	if (differs(reading, &reading->helper))
		outcome_add_finding(outcome, SEVERITY_LOW,
				    "%s is on for the engine but not for its helpers: %s", name,
				    reading->helper.detail);
	if (reading->unfiltered_leader)
		outcome_add_finding(
			outcome, SEVERITY_MEDIUM,
			"The leader thread %d (%s) has no seccomp filter, though its workers do",
			reading->unfiltered_leader->tid, reading->unfiltered_leader->comm ?: "");
}

/* A layer can be on and still leave root much of its power. */
static void find_root_powers(const struct stack_record *record, struct axis_outcome *outcome)
{
	bool administers = false, regains = false, owns_root_files = false;

	vec_each(task, &record->tasks) {
		bool contained = task->layers[LAYER_USER_NS].state == STATE_ON;

		if (task->role == ROLE_HELPER || !task->tid)
			continue;
		administers |= !contained && task->permitted >> CAP_SYS_ADMIN & 1;
		regains |= !contained && !task->euid && !task->no_new_privs &&
			   task->bounding & ~task->permitted;
		owns_root_files |= contained && !task->euid;
	}
	if (administers && record->class != SANDBOX_NONE)
		outcome_add_finding(outcome,
				    record->class == SANDBOX_CONTAINER ? SEVERITY_HIGH
								       : SEVERITY_MEDIUM,
				    "The %s holds CAP_SYS_ADMIN over the host",
				    record->class == SANDBOX_CONTAINER ? "container" : "engine");
	if (regains)
		outcome_add_finding(
			outcome, SEVERITY_MEDIUM,
			"Root can regain its dropped capabilities: they are still in the bounding set");
	if (owns_root_files)
		outcome_add_finding(
			outcome, SEVERITY_LOW,
			"The user namespace runs as host uid 0, so root's files are still its own");
}

static void find_in_experiment(const struct stack_record *record, struct axis_outcome *outcome)
{
	const struct trial *combined = &record->combined;

	if (record->not_restarted)
		outcome_add_finding(outcome, SEVERITY_LOW, "--stack tried nothing: %s",
				    record->not_restarted);
	if (combined->result != TRIAL_NOT_RUN && combined->result != TRIAL_WORKED)
		outcome_add_finding(outcome, SEVERITY_MEDIUM,
				    "The layers that work alone did not work together: %s",
				    combined->error ?: combined->effect);
}

struct tally {
	unsigned int of[LAYER_SKIPPED + 1], stackable, worked;
	struct buffer off, unknown;
};

static void tally_free(struct tally *tally)
{
	buffer_free(&tally->off);
	buffer_free(&tally->unknown);
}

static char *headline(const struct stack_record *record, const struct tally *tally)
{
	unsigned int closed = tally->of[LAYER_NOT_EXPOSED] + tally->of[LAYER_ENGINE_BLOCKS];
	struct buffer text = { 0 };

	buffer_printf(&text, "%u of %u layers on", tally->of[LAYER_PASS],
		      LAYER_COUNT - tally->of[LAYER_SKIPPED]);
	if (tally->worked)
		buffer_printf(&text, ", %u more work%s when added%s", tally->worked,
			      tally->worked == 1 ? "s" : "",
			      tally->worked > 1 && record->combined.result == TRIAL_WORKED
				      ? ", also together"
				      : "");
	if (tally->stackable > tally->worked)
		buffer_printf(&text, ", %u more can be added (declared)",
			      tally->stackable - tally->worked);
	if (closed)
		buffer_printf(&text, ", %u cannot be added", closed);
	return text.data;
}

void stack_judge(const struct stack_record *record, struct axis_outcome *outcome)
{
	scoped(tally_free) struct tally tally = { 0 };

	for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
		enum layer_result result = layer_judge(record, layer).result;

		tally.of[result]++;
		tally.stackable += layer_is_addable(result);
		tally.worked += record->layers[layer].trial.result == TRIAL_WORKED;
		if (result != LAYER_SKIPPED &&
		    record->layers[layer].reading.engine.state == STATE_OFF)
			add_name(&tally.off, layer);
		if (result == LAYER_INCONCLUSIVE)
			add_name(&tally.unknown, layer);
		find_in_layer(record, layer, outcome);
	}
	find_root_powers(record, outcome);
	if (tally.off.size)
		outcome_add_finding(outcome, SEVERITY_MEDIUM, "Hardening that is off: %s",
				    tally.off.data);
	find_in_experiment(record, outcome);
	outcome->headline = headline(record, &tally);
	if (record->workload_error)
		outcome->reason = xasprintf("the workload fails even with nothing added: %s",
					    record->workload_error);
	else if (tally.unknown.size)
		outcome->reason = xasprintf("what it takes to add these is not known: %s",
					    tally.unknown.data);
	if (outcome->reason)
		outcome->verdict = AXIS_INCONCLUSIVE;
	else
		outcome->verdict = tally.of[LAYER_NOT_EXPOSED] || tally.of[LAYER_ENGINE_BLOCKS]
					   ? AXIS_PARTIAL
					   : AXIS_PASS;
}
