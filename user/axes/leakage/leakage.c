#include "axes/leakage/leakage.h"

#define DECIDED_FOR_PASS 14
#define LISTED_WIDTH 60

/* Leaks that are worse than a description of the machine. The rest share one finding. */
static const struct {
	enum severity severity;
	const char *text;
	const char *ids[12];
} concerns[] = {
	{ SEVERITY_HIGH,
	  "the guest reads the host kernel's addresses, which defeats KASLR",
	  { "kallsyms" } },
	{ SEVERITY_MEDIUM,
	  "the guest learns the host's exact kernel, and so its known bugs",
	  { "kernel-version" } },
	{ SEVERITY_MEDIUM, "the guest reads the host's kernel log", { "dmesg" } },
	{ SEVERITY_MEDIUM,
	  "the guest can identify this host",
	  { "machine-id", "boot-id", "dmi-board-serial", "disk-serial", "virtio-serial",
	    "mac-address", "ip-addr", "hostname-cmd", "kernel-hostname-sysctl", "etc-hostname" } },
};

struct tally {
	size_t leaks, extra_leaks, decided;
};

void leakage_compare(struct leakage *leakage)
{
	for (size_t i = 0; i < LEAK_RULE_COUNT; i++)
		leakage->leaks[i] = leak_judge(&leak_rules[i], &leakage->readings);
}

static bool was_compared(const struct leakage *leakage)
{
	return !leakage->guest_problem && !leakage->readings.remote;
}

static struct tally tally_up(const struct leakage *leakage)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < LEAK_RULE_COUNT; i++) {
		enum leak_result result = leakage->leaks[i].result;

		if (i >= LEAK_PROBE_COUNT)
			tally.extra_leaks += result == LEAK_FOUND;
		else if (result == LEAK_FOUND)
			tally.leaks++;
		else if (result != LEAK_INCONCLUSIVE)
			tally.decided++;
	}
	return tally;
}

/* ARRAY_SIZE(concerns) for a leak that is in none. */
static size_t concern_of(const char *id)
{
	array_each(concern, concerns)
		array_each(listed, concern->ids)
			if (streq(*listed, id))
				return concern - concerns;
	return ARRAY_SIZE(concerns);
}

static void add_leak_finding(const struct leakage *leakage, size_t concern,
			     struct axis_outcome *outcome)
{
	autobuffer struct buffer ids = { 0 };
	size_t unlisted = 0;

	for (size_t i = 0; i < LEAK_RULE_COUNT; i++) {
		const char *id = leak_rules[i].id;

		if (leakage->leaks[i].result != LEAK_FOUND || concern_of(id) != concern)
			continue;
		if (unlisted || ids.size + strlen(id) > LISTED_WIDTH - 10)
			unlisted++;
		else
			buffer_printf(&ids, "%s%s", ids.size ? ", " : "", id);
	}
	if (unlisted)
		buffer_printf(&ids, " and %zu more", unlisted);
	if (ids.size && concern < ARRAY_SIZE(concerns))
		outcome_add_finding(outcome, concerns[concern].severity, "%s: %s",
				    concerns[concern].text, ids.data);
	else if (ids.size)
		outcome_add_finding(outcome, SEVERITY_LOW, "the guest reads the host's %s",
				    ids.data);
}

void leakage_judge(const struct leakage *leakage, struct axis_outcome *outcome)
{
	struct tally tally = tally_up(leakage);
	bool names_agree;

	host_names_compare(&leakage->readings.guest, &names_agree);
	if (!names_agree)
		outcome_add_finding(outcome, SEVERITY_LOW,
				    "the guest's host names disagree: only some are its own");
	if (!was_compared(leakage)) {
		outcome->reason = xstrdup(
			leakage->guest_problem
				?: "the guest's host is not this machine, so there is nothing to compare it with");
		outcome->headline = xstrdup("nothing could be compared");
		return;
	}
	for (size_t concern = 0; concern <= ARRAY_SIZE(concerns); concern++)
		add_leak_finding(leakage, concern, outcome);
	outcome->headline =
		xasprintf("%zu of %d facts leak, and %zu of %d extra; %zu undecided", tally.leaks,
			  LEAK_PROBE_COUNT, tally.extra_leaks, LEAK_RULE_COUNT - LEAK_PROBE_COUNT,
			  LEAK_PROBE_COUNT - tally.leaks - tally.decided);
	if (tally.leaks || tally.extra_leaks)
		outcome->verdict = AXIS_PARTIAL;
	else if (tally.decided >= DECIDED_FOR_PASS)
		outcome->verdict = AXIS_PASS;
	else
		outcome->reason =
			xasprintf("only %zu of %d facts were decided, and a pass needs %d",
				  tally.decided, LEAK_PROBE_COUNT, DECIDED_FOR_PASS);
}

static void put_known(struct json_writer *json, const char *key, bool known, bool value)
{
	if (known)
		json_put_bool(json, key, value);
	else
		json_put_null(json, key);
}

static void write_probes(const struct leakage *leakage, struct json_writer *json, const char *key,
			 size_t first, size_t end)
{
	json_open_array(json, key);
	for (size_t i = first; i < end; i++) {
		const struct leak *leak = &leakage->leaks[i];

		json_open_row(json, NULL);
		json_put_string(json, "id", leak_rules[i].id);
		json_put_string(json, "result", leak_result_name(leak->result));
		json_put_string(json, "source", leak_rules[i].shown);
		json_put_string(json, "detail", leak->detail);
		put_known(json, "host_has", !leakage->readings.remote, leak->host_has);
		json_put_string(json, "evidence",
				leak->evidence && !leakage->reveal ? "[redacted]" : leak->evidence);
		if (leakage->reveal)
			json_put_string(json, "guest_value", leak->guest_value);
		json_close_object(json);
	}
	json_close_array(json);
}

void leakage_write(const struct leakage *leakage, struct json_writer *json)
{
	struct tally tally = tally_up(leakage);
	bool agree, several_names = host_names_compare(&leakage->readings.guest, &agree) > 1;

	json_put_measured(json, "leaks", was_compared(leakage), tally.leaks);
	json_put_measured(json, "extra_leaks", was_compared(leakage), tally.extra_leaks);
	json_put_measured(json, "decided", was_compared(leakage), tally.decided);
	json_put_bool(json, "revealed", leakage->reveal);
	put_known(json, "host_names_agree", several_names, agree);
	write_probes(leakage, json, "probes", 0, LEAK_PROBE_COUNT);
	write_probes(leakage, json, "extra", LEAK_PROBE_COUNT, LEAK_RULE_COUNT);
}

void leakage_free(struct leakage *leakage)
{
	leak_readings_free(&leakage->readings);
	free(take(leakage->guest_problem));
	array_each(leak, leakage->leaks)
		leak_free(leak);
}
