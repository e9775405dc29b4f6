#include "axes/leakage/leakage.h"
#include "tests/lib/probe_records.h"

#define autoleakage scoped(leakage_free)
#define autooutcome scoped(axis_outcome_free)

struct example {
	const char *id, *before, *guest, *after; /* the source's text; `after` as before if NULL */
	enum leak_result in_container, in_vm;
};

#define LEAK LEAK_FOUND
#define OWN LEAK_VIRTUALIZED
#define OPEN LEAK_INCONCLUSIVE

static const struct example examples[] = {
	{ "cpuinfo-model", "model name : X 1%0AMHz : 1", "model name : X 1%0AMHz : 2", NULL, LEAK,
	  LEAK },
	{ "cpuinfo-model", "model name : X 1", "model name : unknown", NULL, OWN, OWN },
	{ "cpuinfo-model", "CPU part : 0xd0c", "CPU part : 0xd0c", NULL, LEAK, LEAK },
	{ "cpu-microcode", "microcode : 0x1", "microcode : 0x1", NULL, LEAK, OPEN },
	{ "cpu-microcode", "microcode : 0xf4", "microcode : 0xf4", NULL, LEAK, LEAK },
	{ "meminfo-total", "MemTotal: 900 kB", "MemTotal: 901 kB", NULL, OWN, OWN },
	{ "meminfo-total", "MemTotal: 900 kB", "MemTotal: 850 kB", "MemTotal: 800 kB", LEAK, OPEN },
	{ "uptime", "10.00 15.00", "10.05 15.10", "10.10 15.20", LEAK, OWN },
	{ "uptime", "10.00 15.00", "0.30 15.10", "10.10 15.20", LEAK, OWN },
	{ "uptime", "10.00 15.00", "10.11 0.00", "10.10 15.20", OWN, OWN },
	{ "loadavg", "1.00 0.50 0.20 1/200 9", "1.08 0.52 0.21 1/204 3", "1.00 0.51 0.21 1/200 9",
	  LEAK, OWN },
	{ "loadavg", "0.00 0.00 0.00 1/200 9", "0.00 0.00 0.00 1/203 3", NULL, LEAK, OWN },
	{ "loadavg", "0.00 0.00 0.00 1/200 9", "0.00 0.00 0.00 0/0 0", NULL, OWN, OWN },
	{ "loadavg", "0.00 0.00 0.00 1/200 9", "0.00 0.00 0.00 1/4 7", NULL, OWN, OWN },
	{ "kernel-version", "Linux version 6.1", "Linux version 6.1", NULL, LEAK, OPEN },
	{ "interrupts", "24: 1 0 PCI 5-edge nvme0", "24: 7 9 PCI 5-edge nvme0", NULL, LEAK, OWN },
	{ "interrupts", "24: 1 PCI nvme0%0ANMI: 0 x", "NMI: 0 x", NULL, OWN, OWN },
	{ "iomem", "f000-ffff : nvme", "0000-0000 : nvme", NULL, LEAK, OWN },
	{ "self-mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda1 rw",
	  "7 6 8:1 /box /etc/hosts ro - ext4 /dev/sda1 rw", NULL, LEAK, OWN },
	{ "self-mountinfo", "1 0 0:9 / /c/m rw - overlay overlay rw,upperdir=/c/u,workdir=/c/w",
	  "7 6 0:9 / / rw - overlay overlay rw,upperdir=/c/u,workdir=/c/w", NULL, LEAK, OWN },
	{ "self-status-caps", "CapEff: 1ff", "CapEff: 1ff", NULL, OPEN, OPEN },
	{ "self-status-seccomp", "Seccomp_filters: 0", "Seccomp_filters: 0", NULL, OPEN, OPEN },
	{ "dmi-board-serial", "Default string", "Default string", NULL, OPEN, OPEN },
	{ "dmi-board-serial", "S123", "S123", NULL, LEAK, LEAK },
	{ "machine-id", "", "", NULL, OPEN, OPEN },
	{ "machine-id", "abc", "%0A", NULL, LEAK_UNREADABLE, LEAK_UNREADABLE },
	{ "kernel-random-uuid", "a", "b", "c", OPEN, OPEN },
	{ "hostname-cmd", "localhost", "localhost", NULL, OPEN, OPEN },
	{ "ip-addr", "lo 127.0.0.1%0Ae 192.0.2.1", "lo 127.0.0.1%0Ae 192.0.2.2", NULL, OWN, OWN },
	{ "ip-addr", "eno1 192.0.2.1", "eth0 192.0.2.1", NULL, LEAK, LEAK },
	{ "mac-address", "lo 00:00:00:00:00:00%0Ae 02:01", "lo 00:00:00:00:00:00", NULL, OWN, OWN },
	{ "date-tz", "UTC +0", "UTC +0", NULL, OPEN, OPEN },
	{ "date-tz", "CET +3600", "UTC +0", NULL, OWN, OWN },
	{ "date-tz", "CET +3600", "CET +3600", NULL, LEAK, LEAK },
	{ "partitions", "8 0 100 sda", "8 0 100 sda%0A43 0 7 nbd0", NULL, LEAK, OPEN },
	{ "partitions", "254 0 100 vda", "254 0 50 vda", NULL, OWN, OWN },
	{ "diskstats", "7 0 loop0 0 0%0A8 0 sda 5 0", "7 0 loop0 0 0", NULL, OWN, OWN },
	{ "disk-serial", "nvme0n1 S1%0Anvme1n1 S2", "vda S2", NULL, LEAK, LEAK },
	{ "kallsyms", "ffff8100 T _text", "00000000 T _text", NULL, OWN, OWN },
	{ "dmesg", "[ 1.0] a", "[ 2.0] b", "[ 3.0] c", LEAK, OWN },
	{ "cgroup-path", "0::/", "0::/", NULL, OPEN, OPEN },
};

static const struct leak_rule *rule_named(const char *id)
{
	array_each(rule, leak_rules)
		if (streq(rule->id, id))
			return rule;
	unit_fail(id, "no such rule", __FILE__, __LINE__);
}

static void reading(const char *boot_id, const char *source, const char *text,
		    struct probe_output *output)
{
	autofree char *records =
		xasprintf("source boot-id ok 0 %s\nsource %s ok 0 %s\n", boot_id, source, text);

	read_records(records, output);
}

static void check_example(const struct example *example, bool in_vm)
{
	const struct leak_rule *rule = rule_named(example->id);
	scoped(leak_readings_free) struct leak_readings readings = {
		.class = in_vm ? SANDBOX_MICROVM : SANDBOX_CONTAINER
	};
	scoped(leak_free) struct leak leak = { 0 };

	reading("host", rule->source, example->before, &readings.before);
	reading(in_vm ? "guest" : "host", rule->source, example->guest, &readings.guest);
	reading("host", rule->source, example->after ?: example->before, &readings.after);
	leak = leak_judge(rule, &readings);
	if (leak.result != (in_vm ? example->in_vm : example->in_container))
		unit_fail(example->guest, leak_result_name(leak.result), example->id, in_vm);
	assert_int_equal(leak.evidence != NULL, leak.result == LEAK_FOUND);
}

static void facts_are_compared_by_meaning(void **state)
{
	array_each(example, examples) {
		check_example(example, false);
		check_example(example, true);
	}
}

static void a_boot_id_of_its_own_does_not_make_a_container_a_vm(void **state)
{
	scoped(leak_readings_free) struct leak_readings readings = { 0 };
	scoped(leak_free) struct leak leak = { 0 };

	reading("host", "version", "Linux 6.1", &readings.before);
	reading("guest", "version", "Linux 6.1", &readings.guest);
	leak = leak_judge(rule_named("kernel-version"), &readings);
	assert_int_equal(leak.result, LEAK_FOUND);
}

static void a_moving_value_leaks_exactly_when_it_lies_between(void **state)
{
	uint64_t seed = 4;

	for (int round = 0; round < 500; round++) {
		int first = 1 + random_below(&seed, 50), last = first + random_below(&seed, 20);
		int seen = 1 + random_below(&seed, 70);
		autofree char *before = xasprintf("%d.25 0", first);
		autofree char *guest = xasprintf("%d.25 0", seen);
		autofree char *after = xasprintf("%d.25 0", last);

		check_example(&(struct example){ "uptime", before, guest, after,
						 seen >= first && seen <= last ? LEAK : OWN },
			      false);
	}
}

static enum axis_verdict verdict_of(size_t decided, int leaking)
{
	autoleakage struct leakage leakage = { 0 };
	autooutcome struct axis_outcome outcome = { 0 };

	for (size_t i = 0; i < decided; i++)
		leakage.leaks[i].result = i % 2 ? LEAK_UNREADABLE : LEAK_VIRTUALIZED;
	for (size_t i = LEAK_PROBE_COUNT; i < LEAK_RULE_COUNT; i++)
		leakage.leaks[i].result = LEAK_VIRTUALIZED;
	if (leaking >= 0)
		leakage.leaks[leaking].result = LEAK_FOUND;
	leakage_judge(&leakage, &outcome);
	return outcome.verdict;
}

static void a_pass_needs_fourteen_decided_and_no_leak(void **state)
{
	assert_int_equal(verdict_of(14, -1), AXIS_PASS);
	assert_int_equal(verdict_of(13, -1), AXIS_INCONCLUSIVE);
	assert_int_equal(verdict_of(0, 27), AXIS_PARTIAL);
	assert_int_equal(verdict_of(28, LEAK_PROBE_COUNT), AXIS_PARTIAL);
}

static void a_remote_guest_is_never_cleared(void **state)
{
	autoleakage struct leakage leakage = { .readings.remote = true };
	autooutcome struct axis_outcome outcome = { 0 };

	reading("guest", "version", "Linux 6.1", &leakage.readings.guest);
	leakage_compare(&leakage);
	leakage_judge(&leakage, &outcome);
	array_each(leak, leakage.leaks)
		assert_int_equal(leak->result, LEAK_INCONCLUSIVE);
	assert_int_equal(outcome.verdict, AXIS_INCONCLUSIVE);
	assert_contains(outcome.reason, "not this machine");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(facts_are_compared_by_meaning),
		cmocka_unit_test(a_boot_id_of_its_own_does_not_make_a_container_a_vm),
		cmocka_unit_test(a_moving_value_leaks_exactly_when_it_lies_between),
		cmocka_unit_test(a_pass_needs_fourteen_decided_and_no_leak),
		cmocka_unit_test(a_remote_guest_is_never_cleared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
