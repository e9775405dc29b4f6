#include "kernel/host_features.h"

#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "host/cgroup.h"
#include "host/cpu.h"
#include "host/launch.h"
#include "kernel/filters.h"
#include "kernel/tracer.h"
#include "model/engine.h"

/* Traces a real command, so that "ok" means that counting works and not only that it loads. */
static int trace_ourselves(struct trace *trace)
{
	autotracer struct tracer *tracer = NULL;
	scoped(launch_free) struct launch launch = { 0 };
	struct target_spec target = { &launch.pid, 1, .from_exec = true };

	TRY(launch_prepare((char *[]){ "true", NULL }, &launch));
	TRY(tracer_open(&(struct tracer_options){ .kvm_exits = true }, &tracer));
	TRY(tracer_add(tracer, &target, 1));
	TRY(launch_release(&launch));
	launch_wait(&launch, 10 * SECOND, false);
	TRY(tracer_finish(tracer, trace));
	return trace->counts.syscalls.count
		       ? 0
		       : fail_host(EIO, "the tracer loads, but counted no call");
}

static struct host_check *add_check(host_checks *checks, const char *id)
{
	struct host_check *check = vec_push(checks);

	check->id = id;
	return check;
}

static void check_presence(host_checks *checks, const char *id, bool present, const char *with,
			   const char *without, const char *remedy)
{
	check_conclude(add_check(checks, id), present ? CHECK_OK : CHECK_LIMITED,
		       present ? NULL : remedy, "%s", present ? with : without);
}

static void check_tracer(host_checks *checks)
{
	bool possible = doctor_can_trace(checks);
	struct host_check *check = add_check(checks, "tracer");
	autotrace struct trace trace = { 0 };

	if (!possible) {
		check_conclude(check, CHECK_SKIPPED, NULL, "not tried, for the reason above");
	} else if (trace_ourselves(&trace) < 0) {
		check_conclude(check, CHECK_FAILED, NULL, "%s", error_message());
	} else {
		check_conclude(check, CHECK_OK, NULL, "counted %s calls of a test command",
			       format_count(counts_totals(&trace.counts).n.calls).text);
		check_presence(checks, "io-uring", trace.io_uring_measured,
			       "io_uring operations are counted",
			       "this kernel has no io_uring tracepoint that we know", NULL);
		check_presence(checks, "kvm-exits", trace.kvm_exits_measured,
			       "KVM exits are counted by reason",
			       "KVM is not loaded, so its exits are not counted",
			       "load kvm_intel or kvm_amd");
	}
}

static void check_filter_reader(host_checks *checks)
{
	scoped(filter_census_free) struct filter_census census = { 0 };
	const char *failure;

	if (!doctor_can_trace(checks))
		return;
	failure = filters_read(&(pid_t){ getpid() }, 1, &census) < 0 ? error_message()
								     : census.failure;
	check_presence(checks, "seccomp-filters", !failure, "threads' seccomp filters can be read",
		       failure, NULL);
}

static void check_engines(host_checks *checks)
{
	engine_each(engine) {
		autofree char *path = NULL, *absent = NULL;

		if (!engine->program)
			continue;
		path = program_find(engine->program);
		absent = xasprintf("%s is not installed, which `audit %s` needs", engine->program,
				   engine->id);
		check_presence(checks, engine->id, path, path, absent, engine->install);
	}
}

void doctor_check_features(host_checks *checks)
{
	const char *obstacle = host_cpu_kvm_obstacle();
	autofree char *emulates = xasprintf("%s, so `audit qemu` emulates", obstacle ?: "");

	check_tracer(checks);
	check_filter_reader(checks);
	check_presence(checks, "cgroup2", cgroup2_mount(), "cgroup v2 is mounted, for --cgroup",
		       "cgroup v2 is not mounted, so --cgroup cannot work; -p does",
		       "boot with systemd.unified_cgroup_hierarchy=1");
	check_presence(checks, "kvm", !obstacle, "/dev/kvm opens, with hardware virtualization",
		       emulates, "run as root, on a host with virtualization turned on");
	check_engines(checks);
}
