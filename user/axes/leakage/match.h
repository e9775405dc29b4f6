/* Judges what a guest read against what the host read before and after it. Pure. */
#pragma once

#include "audit/probe_output.h"
#include "axes/leakage/probes.h"
#include "base/json_lookup.h"
#include "sandbox/adapter.h"

enum leak_result {
	LEAK_INCONCLUSIVE,
	LEAK_FOUND,
	LEAK_VIRTUALIZED,
	LEAK_UNREADABLE,
};

struct leak_readings {
	struct probe_output before, guest, after;
	char *engine_cgroups; /* /proc/PID/cgroup of the sandbox's host processes, or NULL */
	enum sandbox_class class;
	bool remote; /* this machine is not the guest's host, so there are no snapshots */
};

struct leak {
	enum leak_result result;
	const char *detail; /* why; it holds no value */
	bool host_has;
	char *evidence;	   /* of a leak, else NULL; not redacted */
	char *guest_value; /* or NULL; not redacted */
};

struct leak leak_judge(const struct leak_rule *rule, const struct leak_readings *readings);
void leak_free(struct leak *leak);
void leak_readings_free(struct leak_readings *readings);
const char *leak_result_name(enum leak_result result);
/* In a row of a saved audit. */
enum leak_result leak_result_read(const cJSON *row);

/* How many of its three host names the guest could read, and whether those are all the same. */
int host_names_compare(const struct probe_output *guest, bool *agree);
