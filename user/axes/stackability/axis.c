/* The stackability axis: which layers are on, and what it takes to add the others. */
#include "audit/probe_run.h"
#include "axes/stackability/stack.h"

#define ECHOES "3"
#define ECHOED "sandgauge\nsandgauge\nsandgauge\n"
#define REPORT_LIMIT ((size_t)64 << 10)

int stack_read_tasks(struct sandbox *sandbox, const struct host_posture *host, task_postures *tasks)
{
	autovec host_processes processes = { 0 };

	TRY(sandbox_processes(sandbox, &processes));
	return task_postures_read(host, &processes, tasks);
}

int stack_run_workload(struct sandbox *sandbox, const struct audit_settings *settings)
{
	const char *probe;

	TRY(sandbox_probe(sandbox, &probe));
	TRY(probe_run_checked(sandbox, ARGV(probe, "repeat", ECHOES), ECHOED));
	if (!settings->stack || !settings->workload)
		return 0;
	return probe_run_shell(sandbox, settings->workload);
}

/* A container's exec can give a command more than its init has. This never changes a result. */
static void ask_guest(struct sandbox *sandbox, struct stack_record *record)
{
	scoped(child_result_free) struct child_result result = { 0 };
	const char *probe;

	if (sandbox_probe(sandbox, &probe) == 0 &&
	    sandbox_run(
		    sandbox,
		    &(struct guest_command){ ARGV(probe, "posture"), .output_limit = REPORT_LIMIT },
		    &result) == 0)
		task_postures_add_report(&record->host, buffer_text(&result.out), &record->tasks);
}

static void take_declared_effort(const struct sandbox *sandbox, enum layer layer,
				 struct layer_record *found)
{
	found->declared = sandbox->efforts[layer];
	found->native = sandbox->adapter->native_layers & LAYER_BIT(layer);
	if (found->declared.result == LAYER_INCONCLUSIVE && !found->native && !sandbox->borrowed &&
	    sandbox->adapter->wrapped_layers & LAYER_BIT(layer))
		found->declared =
			(struct layer_effort){ LAYER_STACK_REDEPLOY, layer_type(layer)->remedy };
}

static int check(const struct audit_settings *settings, bool chosen)
{
	if (settings->stack && !chosen)
		return fail_input(EINVAL, "--stack needs stackability among the --axes");
	return 0;
}

static int measure(struct audit *audit, void *state)
{
	struct stack_record *record = state;
	struct sandbox *sandbox = &audit->sandbox;

	record->class = audit->subject.class;
	TRY(host_posture_read("", &record->host));
	TRY(stack_read_tasks(sandbox, &record->host, &record->tasks));
	record->workload_tried = sandbox_has_guest(sandbox);
	if (record->workload_tried && stack_run_workload(sandbox, audit->settings) < 0)
		record->workload_error = xstrdup(error_message());
	else if (record->workload_tried &&
		 (record->class == SANDBOX_CONTAINER || record->class == SANDBOX_NONE))
		ask_guest(sandbox, record);
	stack_read_layers(record);
	record->supervised = sandbox->supervised;
	if (record->supervised)
		stack_examine_supervisors(sandbox, record);
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		take_declared_effort(sandbox, layer, &record->layers[layer]);
	return 0;
}

static int conclude(struct audit *audit, void *state)
{
	struct stack_record *record = state;
	const struct adapter *adapter = audit->sandbox.adapter;

	if (!audit->settings->stack)
		return 0;
	if (audit->sandbox.borrowed)
		record->not_restarted = "a sandbox that was running already is never restarted";
	else if (!(adapter->native_layers | adapter->wrapped_layers))
		record->not_restarted = "this adapter cannot restart its engine";
	else if (record->workload_error)
		record->not_restarted = "the workload fails even with nothing added";
	return record->not_restarted ? 0 : stack_experiment(audit, record);
}

static void judge(const void *state, struct axis_outcome *outcome)
{
	stack_judge(state, outcome);
}

static void write_members(const void *state, struct json_writer *json)
{
	stack_write_members(state, json);
}

static void release(void *state)
{
	stack_record_free(state);
}

static const struct axis stackability_axis = {
	.name = "stackability",
	.title = "Stackability",
	.position = 30,
	.rules = stackability_rules,
	.assessor = &stackability_assessor,
	.view = &stackability_view,
	.state_size = sizeof(struct stack_record),
	.check = check,
	.measure = measure,
	.conclude = conclude,
	.judge = judge,
	.write = write_members,
	.release = release,
	.measures_first = true,
};
REGISTRY_ADD(axes, stackability_axis);
