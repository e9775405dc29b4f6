/* Profiles from random traces, against random bounds that are run one call at a time. */
#include <linux/sched.h>
#include <sys/socket.h>

#include "base/string_set.h"
#include "seccomp/files/file.h"
#include "seccomp/profile/profile.h"
#include "seccomp/program.h"
#include "tests/lib/unit.h"

#define DENY(code) (SECCOMP_RET_ERRNO | (code))
#define PICK(seed, array) ((array)[random_below((seed), ARRAY_SIZE(array))])

static const char *const names[] = { "clock_gettime", "clone",	"clone3",      "execve",  "ioctl",
				     "keyctl",	      "mmap",	"personality", "prctl",	  "read",
				     "rename",	      "socket", "unlink",      "unshare", "write" };
static const uint64_t values[] = { 0,
				   1,
				   2,
				   16,
				   24,
				   40,
				   0x5401,
				   CLONE_NEWUSER,
				   CLONE_NEWNET | 17,
				   UINT32_MAX,
				   (1ULL << 32) + 2,
				   UINT64_MAX };

static struct call random_call(uint64_t *seed, enum abi abi)
{
	struct call call = { abi, syscall_number(abi, PICK(seed, names)) };

	for (int i = 0; i < 3; i++)
		call.args[i] = PICK(seed, values);
	return call;
}

static void random_bound(uint64_t *seed, filter_program *program)
{
	static const uint32_t denials[] = { DENY(EPERM), DENY(ENOSYS), SECCOMP_RET_KILL_PROCESS,
					    SECCOMP_RET_TRACE };
	bool allow_list = random_below(seed, 2);
	scoped(policy_free) struct policy policy = { ABI_X86_64,
						     { true, random_below(seed, 2) },
						     allow_list ? PICK(seed, denials)
								: SECCOMP_RET_ALLOW };
	scoped(string_list_free) string_list left_out = { 0 };

	array_each(name, names) {
		struct policy_rule *rule;
		int tests = random_below(seed, 3);

		if (!random_below(seed, allow_list ? 6 : 2))
			continue;
		rule = policy_add(&policy, syscall_find(*name),
				  allow_list ? SECCOMP_RET_ALLOW : PICK(seed, denials));
		for (int index = 0; index < tests; index++) {
			struct argument_test test = { index, random_below(seed, TEST_GE + 1),
						      UINT64_MAX, PICK(seed, values) };

			if (test.op == TEST_EQ && random_below(seed, 2))
				test = (struct argument_test){ index, TEST_EQ, test.value | 1, 0 };
			*vec_push(&rule->tests) = test;
		}
	}
	assert_ok(policy_compile(&policy, program, &left_out));
}

static uint32_t run_filter(filter_program *program, const struct call *call)
{
	struct seccomp_data data = call_data(call);
	bool read_fields;

	return stack_run(&(filter_stack){ program, 1 }, &data, &read_fields).action;
}

/* As the tracer would. */
static void count_call(struct counts *counts, const struct call *call, uint32_t action)
{
	bool denied = action_effect(action) != EFFECT_PASSES;
	struct outcomes n = { 1, denied, denied, .enosys = action == DENY(ENOSYS) };
	const struct argument_rule *rule = argument_rule_of(call->abi, call->nr);
	uint32_t counted[ARGUMENT_FIELDS] = { 0 };

	outcomes_add(&counts_syscall(counts, call->abi, call->nr)->n, &n);
	if (streq(syscall_name(call->abi, call->nr), "ioctl"))
		outcomes_add(&counts_ioctl(counts, call->args[1])->n, &n);
	for (size_t i = 0; i < argument_field_count(rule); i++) {
		uint32_t largest = UINT32_MAX >> (32 - rule->fields[i].bits);

		counted[i] = call->args[rule->fields[i].index] & rule->fields[i].mask;
		counted[i] = counted[i] < largest ? counted[i] : largest;
	}
	if (rule)
		outcomes_add(&counts_argument(counts, call->abi, call->nr, counted)->n, &n);
}

static struct trace_thread *begin_trace(struct trace *trace, const filter_program *filter)
{
	struct trace_thread *thread = vec_push(&vec_push(&trace->processes)->threads);

	trace->native_abi = ABI_X86_64;
	trace->start_observed = trace->filters_recorded = trace->arguments_measured = true;
	stack_ids_add(&thread->start_stacks, filter ? filter_set_push(&trace->filters, STACK_EMPTY,
								      filter->items, filter->count)
						    : STACK_EMPTY);
	return thread;
}

static void write_profile(struct profile *profile, const struct trace *trace, struct survey *read)
{
	autobuffer struct buffer text = { 0 };

	profile->name = "test";
	assert_ok(profile_add_trace(profile, trace, "trace"));
	assert_ok(profile_write(profile, &text, read));
}

static bool was_warned_of(const struct profile *profile, const char *name)
{
	vec_each(warning, &profile->warnings)
		if (strstr(*warning, name) && !strstr(*warning, "always denied") &&
		    !strstr(*warning, "not limited"))
			return true;
	return false;
}

static void check_round(uint64_t seed)
{
	static const uint32_t denials[] = { 0, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_LOG };
	autoprofile struct profile profile = { .format = seed % (PROFILE_SYSTEMD + 1) };
	bool is_oci = profile.format <= PROFILE_OPERATOR;
	autovec VEC(struct call) ran = { 0 };
	autovec filter_program bound = { 0 };
	autotrace struct trace trace = { 0 };
	autosurvey struct survey read = { 0 };
	struct trace_thread *thread;
	int abis = 1 + (is_oci && !random_below(&seed, 4));

	profile.generous = random_below(&seed, 2);
	profile.json = random_below(&seed, 2);
	profile.any_arguments = !random_below(&seed, 4);
	profile.denial = denials[random_below(&seed, 2 + is_oci)];
	random_bound(&seed, &bound);
	thread = begin_trace(&trace, &bound);
	for (int i = 0; i < 25; i++) {
		struct call call = random_call(&seed, random_below(&seed, abis));
		uint32_t action;

		array_each(argument, call.args)
			*argument = (uint32_t)*argument;
		action = run_filter(&bound, &call);
		count_call(&thread->counts, &call, action);
		if (action == SECCOMP_RET_ALLOW)
			*vec_push(&ran) = call;
	}
	write_profile(&profile, &trace, &read);
	for (int i = 0; i < 3000; i++) {
		struct call call = random_call(&seed, random_below(&seed, 2));

		if (i < 500 && !call_is_exempt(call.abi, syscall_name(call.abi, i)))
			call.nr = i;
		if (action_effect(policy_decide(&read.ceilings.items[0].policy, &call).action) !=
			    EFFECT_DENIED &&
		    run_filter(&bound, &call) != SECCOMP_RET_ALLOW)
			unit_fail(call_label(&call, ABI_X86_64).text, "wider than the bound",
				  __FILE__, __LINE__);
	}
	vec_each(call, &ran)
		if (is_oci &&
		    policy_decide(&read.ceilings.items[0].policy, call).action !=
			    SECCOMP_RET_ALLOW &&
		    !was_warned_of(&profile, syscall_name(call->abi, call->nr)))
			unit_fail(call_label(call, ABI_X86_64).text,
				  "ran, and is denied with no warning", __FILE__, __LINE__);
}

static void a_profile_is_never_wider_and_allows_what_ran_or_warns(void **state)
{
	for (uint64_t round = 0; round < MANY_ROUNDS(32); round++)
		check_round(round);
}

static void assert_answer(const struct survey *read, const char *text, const char *action)
{
	struct call call;

	assert_ok(call_parse(text, ABI_X86_64, &call));
	if (!streq(action_label(policy_decide(&read->ceilings.items[0].policy, &call).action).text,
		   action))
		unit_fail(text, action, __FILE__, __LINE__);
}

static void count_text(struct counts *counts, const char *text, uint32_t action)
{
	struct call call;

	assert_ok(call_parse(text, ABI_X86_64, &call));
	count_call(counts, &call, action);
}

static void arguments_become_conditions_and_answers_are_kept(void **state)
{
	autoprofile struct profile profile = { .denial = SECCOMP_RET_KILL_PROCESS };
	autotrace struct trace trace = { 0 };
	autosurvey struct survey read = { 0 };
	struct trace_thread *thread = begin_trace(&trace, NULL);

	count_text(&thread->counts, "socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC)",
		   SECCOMP_RET_ALLOW);
	count_text(&thread->counts, "socket(AF_VSOCK, SOCK_STREAM)", DENY(EPERM));
	count_text(&thread->counts, "ioctl(1, TCGETS)", SECCOMP_RET_ALLOW);
	count_text(&thread->counts, "sigaltstack", SECCOMP_RET_ALLOW);
	count_text(&thread->counts, "sched_getaffinity", SECCOMP_RET_ALLOW);
	count_text(&thread->counts, "clone3", SECCOMP_RET_ALLOW);
	count_text(&thread->counts, "io_uring_setup", DENY(ENOSYS));
	count_text(&thread->counts, "mbind", DENY(EPERM));
	count_text(&thread->counts, "mount", SECCOMP_RET_ALLOW);
	count_text(&thread->launcher[LAUNCH_SETUP], "mount", SECCOMP_RET_ALLOW);
	write_profile(&profile, &trace, &read);
	assert_answer(&read, "socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK)", "ALLOW");
	assert_answer(&read, "socket(AF_INET, SOCK_RAW)", "KILL_PROCESS");
	assert_answer(&read, "socket(AF_INET, SOCK_STREAM, 132)", "KILL_PROCESS");
	assert_answer(&read, "socket(AF_VSOCK, SOCK_STREAM)", "ERRNO(EPERM)");
	assert_answer(&read, "ioctl(1, TIOCGWINSZ)", "ALLOW");
	assert_answer(&read, "ioctl(1, TIOCSTI)", "KILL_PROCESS");
	assert_answer(&read, "clone3", "ERRNO(ENOSYS)");
	assert_answer(&read, "clone(CLONE_VM | CLONE_THREAD)", "ALLOW");
	assert_answer(&read, "clone(CLONE_NEWUSER)", "KILL_PROCESS");
	assert_answer(&read, "io_uring_setup", "ERRNO(ENOSYS)");
	assert_answer(&read, "mbind", "ERRNO(EPERM)");
	assert_answer(&read, "mount", "KILL_PROCESS");
	assert_answer(&read, "clock_gettime", "ALLOW");
	assert_answer(&read, "poll", "ALLOW");
	assert_answer(&read, "epoll_create1", "ALLOW");
	assert_answer(&read, "statx", "ALLOW");
	assert_true(was_warned_of(&profile, "socket(AF_INET6)"));
}

/* This also reads every row of the tables. */
static void generous_adds_nothing_that_opens_the_kernel(void **state)
{
	static const char *const seen[] = { "read",
					    "openat",
					    "unlink",
					    "poll",
					    "vfork",
					    "listen",
					    "connect",
					    "epoll_ctl",
					    "wait4",
					    "mmap",
					    "sigaltstack",
					    "sched_getaffinity",
					    "statx",
					    "openat2",
					    "close_range",
					    "epoll_pwait2",
					    "faccessat2",
					    "fchmodat2",
					    "socket(AF_INET, SOCK_DGRAM)",
					    "ioctl(0, TCSETS)" };
	static const char *const closed[] = { "bpf",
					      "keyctl",
					      "mount",
					      "ptrace",
					      "splice",
					      "unshare",
					      "mknodat",
					      "userfaultfd",
					      "clone(CLONE_NEWUSER)",
					      "ioctl(0, TIOCSTI)",
					      "socket(AF_PACKET)",
					      "setsockopt(3, 0)" };
	autoprofile struct profile profile = { .generous = true };
	autotrace struct trace trace = { 0 };
	autosurvey struct survey read = { 0 };
	struct trace_thread *thread = begin_trace(&trace, NULL);

	array_each(text, seen)
		count_text(&thread->counts, *text, SECCOMP_RET_ALLOW);
	write_profile(&profile, &trace, &read);
	array_each(text, closed)
		assert_answer(&read, *text, "ERRNO(EPERM)");
	assert_answer(&read, "renameat2", "ALLOW");
	assert_answer(&read, "socket(AF_INET6, SOCK_DGRAM)", "ALLOW");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_profile_is_never_wider_and_allows_what_ran_or_warns),
		cmocka_unit_test(arguments_become_conditions_and_answers_are_kept),
		cmocka_unit_test(generous_adds_nothing_that_opens_the_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
