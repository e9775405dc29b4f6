#include <linux/capability.h>

#include "axes/stackability/stack.h"

enum {
	RULE_OFF,
	RULE_CANNOT_ADD,
	RULE_WORKLOAD_ESCAPES,
	RULE_HELPERS_ESCAPE,
	RULE_UNFILTERED_LEADER,
	RULE_SYS_ADMIN,
	RULE_REGAINS_CAPABILITIES,
	RULE_ROOT_OWNER,
	RULE_NOT_TRIED,
	RULE_NOT_TOGETHER,
	RULE_SUPERVISOR,
};

const struct rule stackability_rules[] = {
	[RULE_OFF] = { "stackability.off", "Hardening layers are off",
		       "Each layer narrows what an escape from the engine gains.",
		       "Turn them on; 'audit --stack' tries each first.",
		       .checked =
			       "We read each thread of the engine from /proc. A layer is on only if it "
			       "is on for all of them." },
	[RULE_CANNOT_ADD] = { "stackability.cannot-add", "A layer cannot be added",
			      "Against a bug that has no fix yet, there is less to add.",
			      "Put the layer around the product, or choose one that exposes it.",
			      .checked =
				      "With --stack, we start the sandbox with the layer and run the workload. "
				      "Otherwise it is what the adapter declares." },
	[RULE_WORKLOAD_ESCAPES] = { "stackability.workload-escapes", "A layer misses the workload",
				    "The guest's own code runs without it.",
				    "Apply the layer to commands that are started in the sandbox too.",
				    .checked =
					    "We compare the layers of the workload's processes with the engine's." },
	[RULE_HELPERS_ESCAPE] = { "stackability.helpers-escape",
				  "A layer misses the engine's helpers",
				  "The guest talks to those helpers.",
				  "Apply the layer to the service that starts them.",
				  .checked =
					  "We compare the layers of the helpers' processes with the engine's." },
	[RULE_UNFILTERED_LEADER] = { "stackability.unfiltered-leader",
				     "The leader thread has no seccomp filter",
				     "The filtered threads share its memory, and can take it over.",
				     "Filter every thread.",
				     .checked = "We read each thread's seccomp mode from /proc." },
	[RULE_SYS_ADMIN] = { "stackability.sys-admin", "CAP_SYS_ADMIN is held over the host",
			     "It is enough to mount, and so to reach most of the host.",
			     "Drop the capability, or use a user namespace.",
			     .checked =
				     "We read each thread's capabilities and id map from /proc." },
	[RULE_REGAINS_CAPABILITIES] = { "stackability.regains-capabilities",
					"Dropped capabilities can be regained",
					"Root gets its bounding set back at the next exec.",
					"Drop them from the bounding set, or set no-new-privs.",
					.checked =
						"We read each thread's user, bounding set and no-new-privs flag from "
						"/proc." },
	[RULE_ROOT_OWNER] = { "stackability.root-owner", "The user namespace runs as host root",
			      "Root's files are still its own.",
			      "Map it to ids that nobody on the host uses.",
			      .checked = "We read each thread's user and id map from /proc." },
	[RULE_NOT_TRIED] = { "stackability.not-tried", "No layer was tried",
			     "What can be added rests on the adapter's word.",
			     "Audit a sandbox that sandgauge can start itself.",
			     .checked =
				     "--stack was given, but the sandbox could not be started again with a "
				     "layer." },
	[RULE_NOT_TOGETHER] = { "stackability.not-together", "The layers do not work together",
				"Turning them all on would break the workload.",
				"Add them one at a time.",
				.checked =
					"With --stack, we start the sandbox with all the layers that worked "
					"singly, and run the workload." },
	[RULE_SUPERVISOR] = { "stackability.supervisor", "The workload can take over a supervisor",
			      "Whatever it has the supervisor do, it does without its own confinement.",
			      "Give the workload a PID or user namespace that the supervisor is not in, or confine both alike.",
			      .checked =
				      "We compare each supervisor's user, namespaces and layers with the "
				      "workload's." },
	{ 0 },
};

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
		[RESTART_UNDECIDED] = LAYER_INCONCLUSIVE,
		[RESTART_DROPPED] = LAYER_NOT_EXPOSED,
		[RESTART_BROKE] = LAYER_ENGINE_BLOCKS,
	};
	const struct layer_record *found = &record->layers[layer];
	enum layer_result declared = found->declared.result;
	const char *seen = found->reading.from_guest ? "measured" : "observed";

	if (found->reading.engine.state == STATE_ON)
		return (struct layer_verdict){ LAYER_PASS, seen };
	if (record->host.lacks[layer])
		return (struct layer_verdict){ LAYER_SKIPPED, "observed" };
	if (found->trial.result == RESTART_WORKED)
		return (struct layer_verdict){ effort_that_worked(found, layer), "measured" };
	if (found->trial.result != RESTART_NOT_RUN)
		return (struct layer_verdict){ of_trial[found->trial.result], "measured" };
	if (layer_is_extra(layer) && found->reading.engine.state == STATE_OFF &&
	    declared == LAYER_INCONCLUSIVE)
		return (struct layer_verdict){ LAYER_SKIPPED, seen };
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
	const struct restart *trial = &found->trial;
	struct buffer text = { 0 };

	if (reading->engine.state != STATE_ON && record->host.lacks[layer])
		return xstrdup(record->host.lacks[layer]);
	if (trial->result == RESTART_WORKED)
		return xasprintf("off by default; works when added: %s", trial->effect);
	if (trial->result == RESTART_DROPPED)
		return xasprintf("accepted and dropped: %s", trial->effect);
	if (trial->result != RESTART_NOT_RUN)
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
		findings_add(&outcome->findings, &stackability_rules[RULE_CANNOT_ADD],
			     SEVERITY_MEDIUM, name, "%s cannot be added: %s", name, detail);
	if (result != LAYER_PASS)
		return;
	if (differs(reading, &reading->workload))
		findings_add(&outcome->findings, &stackability_rules[RULE_WORKLOAD_ESCAPES],
			     SEVERITY_HIGH, name,
			     "%s is on for the engine but not for the workload: %s", name,
			     reading->workload.detail);
	if (differs(reading, &reading->helper) && !record->supervised)
		findings_add(&outcome->findings, &stackability_rules[RULE_HELPERS_ESCAPE],
			     SEVERITY_LOW, name,
			     "%s is on for the engine but not for its helpers: %s", name,
			     reading->helper.detail);
	if (reading->unfiltered_leader)
		findings_add(
			&outcome->findings, &stackability_rules[RULE_UNFILTERED_LEADER],
			SEVERITY_MEDIUM, NULL,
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
		findings_add(&outcome->findings, &stackability_rules[RULE_SYS_ADMIN],
			     record->class == SANDBOX_CONTAINER ? SEVERITY_HIGH : SEVERITY_MEDIUM,
			     NULL, "The %s holds CAP_SYS_ADMIN over the host",
			     record->class == SANDBOX_CONTAINER ? "container" : "engine");
	if (regains)
		findings_add(
			&outcome->findings, &stackability_rules[RULE_REGAINS_CAPABILITIES],
			SEVERITY_MEDIUM, NULL,
			"Root can regain its dropped capabilities: they are still in the bounding set");
	if (owns_root_files)
		findings_add(
			&outcome->findings, &stackability_rules[RULE_ROOT_OWNER], SEVERITY_LOW,
			NULL,
			"The user namespace runs as host uid 0, so root's files are still its own");
}

static void find_supervisors(const struct stack_record *record, struct axis_outcome *outcome)
{
	scoped(string_list_free) string_list named = { 0 };

	vec_each(supervisor, &record->supervisors) {
		const char *name = supervisor->comm ?: "";

		if (!supervisor->in_reach || !supervisor->lacks || string_list_has(&named, name))
			continue;
		string_list_add(&named, name);
		findings_add(
			&outcome->findings, &stackability_rules[RULE_SUPERVISOR], SEVERITY_HIGH,
			name,
			"The workload can take over its supervisor %s, which is free of its %s",
			name, supervisor->lacks);
	}
}

static void find_in_experiment(const struct stack_record *record, struct axis_outcome *outcome)
{
	const struct restart *combined = &record->combined;

	if (record->not_restarted)
		findings_add(&outcome->findings, &stackability_rules[RULE_NOT_TRIED], SEVERITY_LOW,
			     NULL, "--stack tried nothing: %s", record->not_restarted);
	if (combined->result != RESTART_NOT_RUN && combined->result != RESTART_WORKED)
		findings_add(&outcome->findings, &stackability_rules[RULE_NOT_TOGETHER],
			     SEVERITY_MEDIUM, NULL,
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
			      tally->worked > 1 && record->combined.result == RESTART_WORKED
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

		if (layer_is_extra(layer) && result == LAYER_INCONCLUSIVE)
			result = LAYER_SKIPPED;
		tally.of[result]++;
		tally.stackable += layer_is_addable(result);
		tally.worked += record->layers[layer].trial.result == RESTART_WORKED;
		if (result != LAYER_SKIPPED &&
		    record->layers[layer].reading.engine.state == STATE_OFF)
			add_name(&tally.off, layer);
		if (result == LAYER_INCONCLUSIVE)
			add_name(&tally.unknown, layer);
		find_in_layer(record, layer, outcome);
	}
	find_supervisors(record, outcome);
	find_root_powers(record, outcome);
	if (tally.off.size) {
		struct finding *off = findings_add(
			&outcome->findings, &stackability_rules[RULE_OFF], SEVERITY_MEDIUM, NULL,
			"Hardening that is off: %s", tally.off.data);

		for (char *rest = tally.off.data; rest;) {
			const char *name = strsep(&rest, ",");

			string_list_add(&off->subjects, name + strspn(name, " "));
		}
	}
	find_in_experiment(record, outcome);
	outcome->headline = headline(record, &tally);
	if (record->workload_error)
		outcome->reason = xasprintf("the workload fails even with nothing added: %s",
					    record->workload_error);
	else if (tally.unknown.size)
		outcome->reason =
			xasprintf("it is not known how to turn on %s", tally.unknown.data);
	if (outcome->reason)
		outcome->verdict = AXIS_INCONCLUSIVE;
	else
		outcome->verdict = tally.of[LAYER_NOT_EXPOSED] || tally.of[LAYER_ENGINE_BLOCKS]
					   ? AXIS_PARTIAL
					   : AXIS_PASS;
}
