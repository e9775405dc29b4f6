#include "axes/stackability/own_profile.h"

#include "axes/stackability/stack.h"
#include "kernel/tracer.h"

struct recording {
	struct tracer *tracer;
	bool native;
	pid_list clients;
	struct trace start, work;
};

static void recording_free(struct recording *recording)
{
	tracer_close(&recording->tracer);
	vec_free(&recording->clients);
	trace_free(&recording->start);
	trace_free(&recording->work);
}

/* A helper is outside a wrapped filter, but a runtime's exec starts the filtered workload. */
static int follow(void *context, pid_t pid, enum process_role role)
{
	struct recording *recording = context;
	struct target_spec target = { .pids = &pid, .pid_count = 1, .from_exec = true };

	if (role == ROLE_HELPER && !recording->native)
		return 0;
	if (recording->native)
		*vec_push(&recording->clients) = pid;
	return tracer_add(recording->tracer, &target, 1);
}

/* A daemon's containers descend from nothing that we launched. */
static int follow_engine(struct sandbox *sandbox, struct tracer *tracer)
{
	autovec host_processes processes = { 0 };
	autovec pid_list pids = { 0 };

	TRY(sandbox_processes(sandbox, &processes));
	vec_each(process, &processes)
		if (process->role == ROLE_ENGINE)
			*vec_push(&pids) = process->pid;
	return tracer_add_pids(tracer, pids.items, pids.count);
}

static int record(const struct audit *audit, struct recording *recording)
{
	scoped(sandbox_free) struct sandbox sandbox = {
		.adapter = audit->sandbox.adapter,
		.options = audit->sandbox.options,
		.observer = { follow, recording },
	};

	TRY(tracer_open(&(struct tracer_options){ 0 }, &recording->tracer));
	TRY(sandbox_start(&sandbox));
	TRY(follow_engine(&sandbox, recording->tracer));
	TRY(tracer_take(recording->tracer, &recording->start));
	TRY(stack_run_workload(&sandbox, audit->settings));
	TRY(tracer_finish(recording->tracer, &recording->work));
	if (!trace_complete(&recording->start) || !trace_complete(&recording->work))
		return fail_host(ENOBUFS, "the trace lost calls");
	return 0;
}

static void forget_clients(const pid_list *clients, struct trace *trace)
{
	vec_each(process, &trace->processes)
		if (pid_list_has(clients, process->pid))
			vec_each(thread, &process->threads) {
				counts_free(&thread->counts);
				thread->counts = (struct counts){ 0 };
			}
	trace_sum_threads(trace);
}

/*
 * A runtime makes these in the process that becomes the workload, but before it loads the filter.
 */
static void forget_runtime_setup(struct counts *counts)
{
	static const char *const setup_calls[] = { "bpf",   "keyctl",  "mount",
						   "setns", "umount2", "unshare" };

	vec_each(row, &counts->syscalls)
		array_each(name, setup_calls)
			if (streq(syscall_name(row->abi, row->nr), *name))
				row->n = (struct outcomes){ 0 };
}

static int add_try(const struct profile *profile, struct own_profiles *profiles)
{
	scoped(string_list_free) string_list lines = { 0 };
	struct own_profile *try = vec_push(&profiles->tries);
	struct buffer unit = { 0 };
	size_t size;
	FILE *stream = xopen_memstream(&try->oci, &size);

	profile_write_oci(&(struct json_writer){ .out = stream, .one_line = true }, NULL, profile);
	fclose(stream);
	profile_systemd_lines(profile, &lines);
	vec_each(line, &lines)
		buffer_printf(&unit, "%s%s", unit.size ? "\n" : "", *line);
	try->unit_lines = unit.data;
	return profile_compile(profile, &try->program);
}

int own_profiles_make(const struct audit *audit, bool native, struct own_profiles *profiles)
{
	scoped(recording_free) struct recording recording = { .native = native };
	autoprofile struct profile profile = { .launcher =
						       native ? LAUNCHER_RUNTIME : LAUNCHER_EXEC };

	TRY(record(audit, &recording));
	forget_clients(&recording.clients, &recording.start);
	forget_clients(&recording.clients, &recording.work);
	if (native) {
		TRY(profile_add_trace(&profile, &recording.work, "the workload"));
		forget_runtime_setup(&profile.all);
		TRY(add_try(&profile, profiles));
	}
	TRY(profile_add_trace(&profile, &recording.work, "the workload"));
	TRY(profile_add_trace(&profile, &recording.start, "the start"));
	return add_try(&profile, profiles);
}

void own_profiles_free(struct own_profiles *profiles)
{
	vec_each(try, &profiles->tries) {
		free(try->oci);
		vec_free(&try->program);
		free(try->unit_lines);
	}
	vec_free(&profiles->tries);
}
