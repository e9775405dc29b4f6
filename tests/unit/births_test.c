/* Sandboxes noticed by the kernel side. It runs in a PID namespace, so that it sees only its own.
 */
#include "tests/lib/unit.h"

#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bpf/shared.h"
#include "kernel/tracer.h"

static bool is_private;

static void run_sandbox(unsigned long flags, const char *program)
{
	long child = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);

	if (child == 0) {
		syscall(SYS_getppid);
		if (program)
			execl(program, program, NULL);
		syscall(SYS_exit, 0);
	}
	assert_int_equal(waitpid((pid_t)child, NULL, 0), child);
}

static struct tracer *open_tracer(void)
{
	static const char *const names[] = { "no-such-engine", "tru", NULL };
	struct tracer *tracer = NULL;

	if (!is_private)
		skip();
	assert_ok(tracer_open(&(struct tracer_options){ .notices_births = true,
							.engine_names = names,
							.caller_drains = true },
			      &tracer));
	return tracer;
}

static uint64_t calls_of(struct counts *counts, const char *name)
{
	return counts_syscall(counts, ABI_NATIVE, syscall_number(ABI_NATIVE, name))->n.calls;
}

static void a_namespace_or_an_engine_is_counted_from_its_first_call(void **state)
{
	autotracer struct tracer *tracer = open_tracer();
	autotrace struct trace trace = { 0 };
	struct trace_thread *init;

	run_sandbox(CLONE_NEWPID, "/bin/false");
	run_sandbox(0, "/bin/false");
	run_sandbox(0, "/bin/true");
	assert_ok(tracer_take(tracer, &trace));
	assert_true(trace_complete(&trace) && trace.targets.count == 2 &&
		    trace.processes.count == 2);
	assert_true(trace.targets.items[0].gone && trace.targets.items[1].gone);
	assert_string_equal(trace.targets.items[0].birth.engine, "births_test");
	assert_string_equal(trace.targets.items[0].birth.command, "false");
	assert_string_equal(trace.targets.items[1].birth.engine, "true");
	assert_string_equal(trace.targets.items[1].birth.command, "");
	init = &trace.processes.items[0].threads.items[0];
	assert_int_equal(init->tid, trace.targets.items[0].birth.pid);
	assert_int_equal(calls_of(&init->launcher[LAUNCH_SETUP], "getppid"), 1);
	assert_int_equal(calls_of(&init->launcher[LAUNCH_SETUP], "exit_group"), 0);
	assert_int_equal(calls_of(&trace.counts, "exit_group"), 2);
	assert_int_equal(calls_of(&trace.counts, "execve"), 1);
}

static void births_past_the_spare_targets_are_losses_and_ids_come_back(void **state)
{
	autotracer struct tracer *tracer = open_tracer();

	for (int round = 0; round < 2; round++) {
		autotrace struct trace trace = { 0 };

		assert_ok(tracer_drain(tracer));
		for (int i = 0; i < SPARE_TARGETS + 3; i++)
			run_sandbox(CLONE_NEWPID, NULL);
		assert_ok(tracer_take(tracer, &trace));
		assert_int_equal(trace.targets.count, SPARE_TARGETS);
		assert_int_equal(calls_of(&trace.counts, "getppid"), SPARE_TARGETS);
		assert_int_equal(trace.lost.threads, 3);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_namespace_or_an_engine_is_counted_from_its_first_call),
		cmocka_unit_test(births_past_the_spare_targets_are_losses_and_ids_come_back),
	};
	int status = 0;

	/* Without root they are skipped. The leak checker needs /proc to match, hence _exit(). */
	is_private = unshare(CLONE_NEWPID) == 0;
	if (fork() == 0) {
		status = cmocka_run_group_tests(tests, NULL, NULL);
		fflush(NULL);
		_exit(status);
	}
	wait(&status);
	_exit(status != 0);
}
