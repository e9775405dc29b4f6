#include "tests/lib/unit.h"

#include <linux/bpf.h>
#include <linux/keyctl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "kernel/thread_table.h"
#include "model/latency.h"
#include "model/selection.h"
#include "model/trace_document.h"
#include "model/trace_fold.h"

#define THREADS 12
#define NUMBERS 20

/* What the kernel would hold for one thread. */
static void begin_thread(struct record *record, uint64_t serial, uint32_t pid)
{
	*record = (struct record){
		.status = { .key = { serial, 1 }, .tid = serial, .pid = pid, .comm = "t" }
	};
}

static void count_in(struct record *record, uint64_t key, uint64_t amount)
{
	uint32_t i = 0;

	while (i < record->status.counters_used && record->counters[i].key != key)
		i++;
	record->status.counters_used += i == record->status.counters_used;
	record->counters[i].key = key;
	record->counters[i].value += amount;
}

static void take_into(struct thread_table *table, struct counts *sum, size_t most_rows)
{
	autotrace struct trace trace = { 0 };
	size_t rows = 0;

	thread_table_take(table, false, &trace);
	counts_add(sum, &trace.counts);
	vec_each(process, &trace.processes)
		rows += process->threads.count;
	assert_true(rows <= most_rows);
}

static void takes_add_up_whatever_the_order(void **state)
{
	for (uint64_t round = 0; round < 200; round++) {
		uint64_t seed = round, serial = 0, calls[NUMBERS] = { 0 }, denied[NUMBERS] = { 0 };
		scoped(thread_table_free) struct thread_table *table =
			thread_table_new((struct thread_table_options){ 3, 16, round % 2 });
		scoped(counts_free) struct counts sum = { 0 };
		struct record threads[THREADS];

		array_each(thread, threads)
			begin_thread(thread, ++serial, 1 + random_below(&seed, 4));
		for (int step = 0; step < 400; step++) {
			struct record *thread = &threads[random_below(&seed, THREADS)];
			uint64_t nr = random_below(&seed, NUMBERS),
				 amount = random_below(&seed, 1ULL << 40);
			bool stopped = random_below(&seed, 4) == 0;
			uint64_t event = random_below(&seed, 40);

			count_in(thread,
				 WITH_OUTCOME(KEY(KEY_CALL, KEY_X86_64, nr),
					      stopped ? OUTCOME_DENIED : 0),
				 amount);
			calls[nr] += amount;
			denied[nr] += stopped ? amount : 0;
			if (event < 6)
				thread->status.flags =
					THREAD_ENDED | (event < 2 ? PROCESS_ENDED : 0);
			if (event < 20)
				thread_table_update(table, thread);
			if (thread->status.flags)
				begin_thread(thread, ++serial, 1 + random_below(&seed, 4));
			/*
			 * The living, three ended, and an "exited" row for each process and the
			 * target.
			 */
			if (event == 39)
				take_into(table, &sum, THREADS + 3 + 5);
		}
		array_each(thread, threads)
			thread_table_update(table, thread);
		take_into(table, &sum, THREADS + 3 + 5);
		assert_int_equal(thread_table_living(table, 0), THREADS);
		for (int nr = 0; nr < NUMBERS; nr++) {
			assert_int_equal(counts_syscall(&sum, ABI_X86_64, nr)->n.calls, calls[nr]);
			assert_int_equal(counts_syscall(&sum, ABI_X86_64, nr)->n.denied,
					 denied[nr]);
		}
	}
}

static void a_thread_missing_from_a_sweep_has_ended(void **state)
{
	scoped(thread_table_free) struct thread_table *table =
		thread_table_new((struct thread_table_options){ 10, 16 });
	struct record present, vanished;

	begin_thread(&present, 1, 7);
	begin_thread(&vanished, 2, 7);
	thread_table_update(table, &present);
	thread_table_update(table, &vanished);
	thread_table_begin_sweep(table);
	thread_table_update(table, &present);
	thread_table_end_sweep(table);
	assert_int_equal(thread_table_living(table, 0), 1);
	assert_int_equal(thread_table_unfiltered(table, 0), 1);
}

static void percentiles_are_within_an_eighth(void **state)
{
	uint64_t seed = 3;

	for (int round = 0; round < 20000; round++) {
		uint64_t value = random_next(&seed) >> (1 + random_below(&seed, 63)), estimate;
		uint32_t bucket = latency_bucket_of(value);
		scoped(latency_free) struct latency *latency = xnew(struct latency);

		assert_true(bucket < 256);
		assert_true(latency_bucket_start(bucket) <= value &&
			    value < latency_bucket_start(bucket + 1));
		latency_count(latency, 0, 1);
		latency_count(latency, bucket, 98);
		latency_count(latency, 250, 1);
		estimate = latency_percentile(latency, 99);
		assert_int_equal(estimate, latency_percentile(latency, 50));
		assert_true((estimate > value ? estimate - value : value - estimate) <= value / 8);
	}
}

static char *document_of(const struct trace *trace)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	trace_write_json(&(struct json_writer){ .out = out }, NULL, trace);
	fclose(out);
	return text;
}

static void random_thread(uint64_t *seed, enum trace_mode mode, struct trace_thread *thread)
{
	thread->tid = (pid_t)random_below(seed, 1 << 22);
	thread->seccomp_mode = random_below(seed, 3);
	thread->filters = random_below(seed, 5);
	for (int i = 0; i < 15; i++)
		thread->comm[i] = (char)random_below(seed, 256);
	for (uint64_t rows = random_below(seed, 6); rows; rows--) {
		struct syscall_row *row =
			counts_syscall(&thread->counts, random_below(seed, ABI_COUNT),
				       (int32_t)random_below(seed, 600) - 20);
		uint64_t time = 1 + random_below(seed, 1 << 30);

		row->n = (struct outcomes){ random_next(seed) >> 6, random_below(seed, 9),
					    random_below(seed, 9) };
		row->in_flight_at_end = random_below(seed, 2);
		if (mode == TRACE_LATENCY) {
			latency_count(row_latency(row), latency_bucket_of(time), 1);
			latency_widen(row->latency, time, time);
		}
		counts_ioctl(&thread->counts, random_next(seed))->n.calls++;
		row->n.enosys = mode == TRACE_CALLS_ONLY ? 0 : random_below(seed, 2);
		counts_argument(&thread->counts, ABI_X86_64, syscall_number(ABI_X86_64, "socket"),
				(uint32_t[]){ random_below(seed, 50), 1, random_next(seed) })
			->n.calls++;
		counts_syscall(&thread->launcher[rows % 2], row->abi, row->nr)->n.calls++;
		counts_event(&thread->counts.io_uring, random_below(seed, 256))->count++;
	}
}

static void random_stack(uint64_t *seed, struct filter_set *set, struct trace_thread *thread)
{
	thread->stack = random_below(seed, 9) ? STACK_EMPTY : STACK_UNKNOWN;
	for (uint32_t depth = 0; depth < thread->filters; depth++) {
		struct sock_filter code[] = { { 0x15, 1, 0xff, random_below(seed, 2) << 31 },
					      { 6 } };

		thread->stack =
			filter_set_push(set, thread->stack, code, 1 + random_below(seed, 2));
	}
	stack_ids_add(&thread->start_stacks, thread->stack);
	assert_true(set->programs.count <= 4);
}

static void a_document_reads_back_as_it_was_written(void **state)
{
	for (uint64_t round = 0; round < 300; round++) {
		uint64_t seed = round;
		autotrace struct trace written = { .mode = round % 3,
						   .native_abi = ABI_NATIVE,
						   .io_uring_measured = true,
						   .arguments_measured = true,
						   .enosys_measured = true,
						   .launcher_measured = true,
						   .filters_recorded = true,
						   .duration_ns =
							   random_below(&seed, 1ULL << 40) * 1000,
						   .lost = { round % 2, round % 5 / 4 } };
		autotrace struct trace read = { 0 };
		autofree char *first = NULL, *second = NULL;
		autojson cJSON *json = NULL;

		for (uint64_t processes = random_below(&seed, 4); processes; processes--) {
			struct trace_process *process = vec_push(&written.processes);

			for (uint64_t threads = 1 + random_below(&seed, 3); threads; threads--) {
				struct trace_thread *thread = vec_push(&process->threads);

				random_thread(&seed, written.mode, thread);
				random_stack(&seed, &written.filters, thread);
			}
		}
		trace_sum_threads(&written);
		first = document_of(&written);
		assert_ok(json_parse(first, strlen(first), &json));
		assert_ok(trace_from_json(json, &read));
		second = document_of(&read);
		assert_string_equal(first, second);
	}
}

static void the_first_format_opens(void **state)
{
	autotrace struct trace trace = { 0 };
	const struct syscall_row *row;

	assert_ok(trace_load("tests/samples/formats/trace-1.json", &trace));
	row = counts_syscall(&trace.counts, ABI_X86_64, 16);
	assert_int_equal(row->n.denied, 6);
	assert_int_equal(
		counts_ioctl(&trace.processes.items[0].threads.items[0].counts, 0xae01)->n.calls,
		6);
	assert_int_equal(trace.mode, TRACE_LATENCY);
	assert_true(trace_complete(&trace) && trace.start_observed);
	assert_false(trace.arguments_measured || trace.enosys_measured || trace.launcher_measured ||
		     trace.filters_recorded);
}

static void folding_keeps_the_totals_and_meets_the_budget(void **state)
{
	for (uint64_t round = 0; round < 12; round++) {
		uint64_t seed = round, threads = 0;
		autotrace struct trace trace = { .mode = TRACE_LATENCY }, folded = { 0 };
		scoped(counts_free) struct counts before = { 0 }, after = { 0 };
		bool has_strict = false;

		for (int i = 0; i < 2000; i++) {
			struct trace_process *process = vec_push(&trace.processes);
			struct trace_thread *thread = vec_push(&process->threads);

			snprintf(process->comm, COMM_SIZE, "%d",
				 (int)random_below(&seed, 1 << round));
			for (int nr = 0; nr < 10; nr++)
				counts_syscall(&thread->counts, ABI_X86_64, nr)->n.calls = 2 + i;
			counts_syscall(&thread->launcher[0], ABI_X86_64, i % 10)->n.calls = 1;
			thread->seccomp_mode =
				i == 1999 ? SECCOMP_STATE_STRICT : SECCOMP_STATE_FILTER;
			thread_add_program_counts(&before, thread);
		}
		trace_sum_threads(&trace);
		assert_false(trace_fold(&trace, 1000000, &folded));
		assert_true(trace_fold(&trace, 20000, &folded));
		assert_false(trace_fold(&folded, 20000, &(struct trace){ 0 }));
		vec_each(process, &folded.processes)
			vec_each(thread, &process->threads) {
				threads += thread->folded ?: 1;
				has_strict |= thread->seccomp_mode == SECCOMP_STATE_STRICT;
				thread_add_program_counts(&after, thread);
			}
		assert_true(threads == 2000 && has_strict);
		assert_int_equal(counts_totals(&folded.counts).n.calls,
				 counts_totals(&trace.counts).n.calls);
		assert_int_equal(counts_totals(&after).n.calls, counts_totals(&before).n.calls);
		assert_int_equal(counts_totals(&after).n.calls + 2000,
				 counts_totals(&trace.counts).n.calls);
	}
}

/* The system's headers are the oracle, at the end of each run of names. */
static void argument_values_have_their_names(void **state)
{
	static const struct {
		const char *call, *label;
		uint32_t values[ARGUMENT_FIELDS];
	} cases[] = {
#define ONE(call, value)                   \
	{                                  \
		call, call "(" #value ")", \
		{                          \
			value              \
		}                          \
	}
#define SOCKET(a, b, c)                                   \
	{                                                 \
		"socket", "socket(" #a "," #b "," #c ")", \
		{                                         \
			a, b, c                           \
		}                                         \
	}
		SOCKET(AF_INET6, SOCK_STREAM, IPPROTO_MPTCP),
		SOCKET(AF_INET, SOCK_DGRAM, IPPROTO_UDP),
		SOCKET(AF_INET, SOCK_DGRAM, IPPROTO_UDPLITE),
		SOCKET(AF_NETLINK, SOCK_RAW, NETLINK_SMC),
		SOCKET(AF_MCTP, SOCK_PACKET, 6),
		SOCKET(200, 15, 0xffffffff),
		ONE("prctl", PR_SET_NO_NEW_PRIVS),
		ONE("prctl", PR_SCHED_CORE),
		ONE("prctl", PR_SET_VMA),
		ONE("prctl", 17),
		ONE("keyctl", KEYCTL_WATCH_KEY),
		ONE("bpf", BPF_PROG_BIND_MAP),
		ONE("ptrace", PTRACE_SYSCALL),
		ONE("ptrace", PTRACE_GET_SYSCALL_INFO),
		ONE("setsockopt", SOL_NETLINK),
		ONE("setsockopt", SOL_XDP),
		ONE("clone", 0),
		{ "unshare",
		  "unshare(CLONE_NEWNS|CLONE_NEWUSER)",
		  { CLONE_NEWUSER | CLONE_NEWNS } },
	};

	array_each(example, cases)
		assert_string_equal(argument_label(ABI_AARCH64,
						   syscall_number(ABI_AARCH64, example->call),
						   example->values)
					    .text,
				    example->label);
}

static void selections(void **state)
{
	static const struct {
		const char *expression, *name;
		enum abi abi;
		bool selected;
	} cases[] = {
		{ "trace=%network", "connect", ABI_AARCH64, true },
		{ "%network", "openat", ABI_X86_64, false },
		{ "!%file", "openat", ABI_X86_64, false },
		{ "!!read", "read", ABI_ARM, true },
		{ "read@32", "read", ABI_I386, true },
		{ "read@32", "read", ABI_X86_64, false },
		{ "all", "read", ABI_X32, true },
		{ "none", "read", ABI_X86_64, false },
		{ "/^io_uring", "io_uring_enter", ABI_X86_64, true },
		{ "39", "getpid", ABI_X86_64, true },
	};
	scoped(selection_free) struct selection selection = { 0 };

	array_each(example, cases) {
		assert_ok(selection_parse(example->expression, &selection));
		assert_int_equal(selection_has(&selection, example->abi,
					       syscall_number(example->abi, example->name)),
				 example->selected);
	}
	assert_fails_with(selection_parse("trace=", &selection), "names no syscall");
	assert_fails_with(selection_parse("/(", &selection), "names no syscall");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(takes_add_up_whatever_the_order),
		cmocka_unit_test(a_thread_missing_from_a_sweep_has_ended),
		cmocka_unit_test(percentiles_are_within_an_eighth),
		cmocka_unit_test(a_document_reads_back_as_it_was_written),
		cmocka_unit_test(the_first_format_opens),
		cmocka_unit_test(folding_keeps_the_totals_and_meets_the_budget),
		cmocka_unit_test(argument_values_have_their_names),
		cmocka_unit_test(selections),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
