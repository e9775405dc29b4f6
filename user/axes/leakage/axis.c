/* Collects the leakage axis: the host's facts, the guest's, and the host's again. */
#include "audit/probe_run.h"
#include "axes/leakage/leakage.h"

#define CGROUP_FILES_READ 64

/* The host knows the sandbox by cgroup paths that are not our own. */
static char *read_engine_cgroups(struct sandbox *sandbox)
{
	autovec host_processes processes = { 0 };
	autobuffer struct buffer text = { 0 };

	if (sandbox_processes(sandbox, &processes) < 0)
		return NULL;
	for (size_t i = 0; i < processes.count && i < CGROUP_FILES_READ; i++)
		proc_read(processes.items[i].pid, "cgroup", &text);
	return take(text.data);
}

static int snapshot_host(const struct leak_readings *readings, struct probe_output *snapshot)
{
	int rc = readings->remote ? 0 : probe_observe_host(snapshot);

	return rc < 0 ? fail_context(rc, "cannot read the host's own facts") : 0;
}

static int measure(struct audit *audit, void *state)
{
	struct leakage *leakage = state;
	struct leak_readings *readings = &leakage->readings;
	const char *probe;

	if (!sandbox_has_guest(&audit->sandbox))
		return fail_input(ENOTSUP, "no way into the guest was given: add --exec");
	audit_progress(audit, "comparing the guest's facts with the host's");
	leakage->reveal = audit->settings->reveal;
	readings->class = audit->subject.class;
	readings->remote = audit->sandbox.no_host_side;
	/* First, so that the snapshots lie close to the guest's reading. */
	TRY(sandbox_probe(&audit->sandbox, &probe));
	readings->engine_cgroups = read_engine_cgroups(&audit->sandbox);
	TRY(snapshot_host(readings, &readings->before));
	if (probe_observe(&audit->sandbox, "facts", NULL, &readings->guest) < 0)
		leakage->guest_problem = xstrdup(error_message());
	TRY(snapshot_host(readings, &readings->after));
	leakage_compare(leakage);
	return 0;
}

static void judge(const void *state, struct axis_outcome *outcome)
{
	leakage_judge(state, outcome);
}

static void write_members(const void *state, struct json_writer *json)
{
	leakage_write(state, json);
}

static void release(void *state)
{
	leakage_free(state);
}

static const struct axis leakage_axis = {
	.name = "leakage",
	.title = "Leakage",
	.position = 20,
	.rules = leakage_rules,
	.assessor = &leakage_assessor,
	.view = &leakage_view,
	.state_size = sizeof(struct leakage),
	.measure = measure,
	.judge = judge,
	.write = write_members,
	.release = release,
};
REGISTRY_ADD(axes, leakage_axis);
