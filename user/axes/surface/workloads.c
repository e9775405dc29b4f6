#include "axes/surface/workloads.h"

#include <inttypes.h>

#include "audit/probe_run.h"
#include "base/clock.h"

#define ECHOED "sandgauge"
#define CANNOT_EXECUTE 126
#define NOT_FOUND 127

static const char pandas_job[] = "import numpy as np, pandas as pd\n"
				 "print(pd.DataFrame(np.arange(3000).reshape(-1, 3)).describe())";

struct runner {
	struct sandbox *sandbox;
	struct host_view *view;
	uint64_t iterations;
	const char *command; /* the user's */
};

/* Runs `program`, which ends with NULL, so many times; or the probe's own echo if it is empty. */
static int run_traced(const struct runner *runner, const char *const *program, uint64_t timeout,
		      struct workload *workload, struct child_result *result)
{
	autofree char *cookie = xasprintf("%" PRIx64, runner->view->cookie);
	autofree char *count = xasprintf("%" PRIu64, workload->iterations);
	autovec VEC(const char *) arguments = { 0 };
	autotrace struct trace earlier = { 0 };

	*vec_push(&arguments) = "workload";
	*vec_push(&arguments) = cookie;
	*vec_push(&arguments) = count;
	do
		*vec_push(&arguments) = *program;
	while (*program++);
	TRY(host_view_take(runner->view, &earlier, NULL));
	TRY(probe_call(runner->sandbox, arguments.items, timeout, result));
	workload->exit_status = result->status;
	return host_view_take(runner->view, &workload->engine, &workload->helpers);
}

/* Start-up lasts until the guest has answered once: an engine may say "running" before that. */
static int measure_startup(const struct runner *runner, struct workload *workload)
{
	scoped(child_result_free) struct child_result result = { 0 };

	workload->misbehaved = true;
	TRY(probe_call(runner->sandbox, ARGV("echo"), 0, &result));
	TRY(probe_check_status(&result, "the probe"));
	workload->misbehaved = false;
	TRY(host_view_take(runner->view, &workload->engine, &workload->helpers));
	if (!runner->view->saw_engine_start)
		return fail_host(ENODATA, "the engine was started by another program");
	workload->engine.start_observed = workload->helpers.start_observed = true;
	return 0;
}

static uint64_t count_echoes(const char *text)
{
	uint64_t count = 0;

	for (; (text = strstr(text, ECHOED)); text++)
		count++;
	return count;
}

static int measure_light(const struct runner *runner, struct workload *workload)
{
	scoped(child_result_free) struct child_result result = { 0 };
	uint64_t echoes;

	workload->iterations = runner->iterations;
	workload->misbehaved = true;
	TRY(run_traced(runner, (const char *const[]){ NULL }, 0, workload, &result));
	TRY(probe_check_status(&result, "the light workload"));
	echoes = count_echoes(buffer_text(&result.out));
	if (echoes != workload->iterations)
		return fail_host(EPROTO, "the guest printed %" PRIu64 " of %" PRIu64 " echoes",
				 echoes, workload->iterations);
	workload->misbehaved = false;
	return 0;
}

/* One run first, to see whether the job works and how long all of them may take. */
static int measure_heavy(const struct runner *runner, struct workload *workload)
{
	scoped(child_result_free) struct child_result trial = { 0 };
	scoped(child_result_free) struct child_result result = { 0 };
	uint64_t began = clock_now(), timeout;

	workload->iterations = runner->iterations;
	TRY(probe_call(runner->sandbox, ARGV("repeat", "1", "python3", "-B", "-c", pandas_job), 0,
		       &trial));
	if (probe_check_status(&trial, "python3") < 0)
		return fail_context(-ENOTSUP, "the guest has no working pandas");
	timeout = runner->sandbox->options.timeout + 4 * (clock_now() - began) * runner->iterations;
	TRY(run_traced(runner, ARGV("python3", "-B", "-c", pandas_job), timeout, workload,
		       &result));
	return probe_check_status(&result, "python3");
}

/* A command that fails has still run, and its trace is kept. */
static int measure_custom(const struct runner *runner, struct workload *workload)
{
	scoped(child_result_free) struct child_result result = { 0 };

	workload->iterations = 1;
	TRY(run_traced(runner, ARGV("/bin/sh", "-c", runner->command), 0, workload, &result));
	if (result.status == CANNOT_EXECUTE || result.status == NOT_FOUND)
		return probe_check_status(&result, "the command");
	return 0;
}

static const struct {
	const char *name;
	int (*measure)(const struct runner *runner, struct workload *workload);
} kinds[WORKLOAD_COUNT] = {
	[WORKLOAD_STARTUP] = { "startup", measure_startup },
	[WORKLOAD_LIGHT] = { "light", measure_light },
	[WORKLOAD_HEAVY] = { "heavy", measure_heavy },
	[WORKLOAD_CUSTOM] = { "custom", measure_custom },
};

void workloads_measure(struct audit *audit, struct host_view *view,
		       struct workload workloads[WORKLOAD_COUNT])
{
	const struct audit_settings *settings = audit->settings;
	const struct runner runner = { &audit->sandbox, view, settings->iterations,
				       settings->workload };
	const char *obstacle = NULL;

	workloads[WORKLOAD_STARTUP].wanted = workloads[WORKLOAD_LIGHT].wanted = true;
	workloads[WORKLOAD_HEAVY].wanted = settings->heavy;
	workloads[WORKLOAD_CUSTOM].wanted = settings->workload;
	for (enum workload_id id = 0; id < WORKLOAD_COUNT; id++) {
		struct workload *workload = &workloads[id];

		if (!workload->wanted)
			continue;
		audit_progress(audit, "tracing the %s workload", kinds[id].name);
		if (obstacle || !view->tracer)
			workload->problem = xstrdup(obstacle ?: view->problem);
		else if (kinds[id].measure(&runner, workload) < 0)
			workload->problem = xstrdup(error_message());
		if (workload->misbehaved)
			obstacle = workload->problem;
	}
}

void workload_free(struct workload *workload)
{
	free(take(workload->problem));
	trace_free(&workload->engine);
	trace_free(&workload->helpers);
}

const char *workload_name(enum workload_id id)
{
	return kinds[id].name;
}
