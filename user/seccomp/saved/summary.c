#include "seccomp/saved/summary.h"

bool thread_is_filtered(const cJSON *thread)
{
	int64_t mode = json_count(thread, "mode");

	return (mode == 1 || mode == 2) && !json_is_true(thread, "suspended");
}

struct filter_summary filters_summarise(const cJSON *seccomp)
{
	const cJSON *threads = json_array(seccomp, "threads");
	struct filter_summary summary = { UNKNOWN, UNKNOWN, UNKNOWN };
	int64_t stated = json_count(seccomp, "union.unfiltered_threads");
	int64_t counted = 0, unfiltered = 0, unread = 0;

	if (!json_length(threads) || stated == UNKNOWN)
		return summary;
	json_each(thread, threads) {
		/* It never makes a call, so no filter could matter. */
		if (json_is_true(thread, "kernel_worker"))
			continue;
		counted++;
		unfiltered += !thread_is_filtered(thread);
		unread += json_count(thread, "ceiling") == UNKNOWN;
	}
	summary.threads = counted;
	summary.unfiltered = stated > unfiltered ? stated : unfiltered;
	if (!summary.unfiltered && !unread)
		summary.ceiling = json_count(seccomp, "union.count");
	return summary;
}

int64_t ceiling_size(const cJSON *ceiling)
{
	int64_t stated = json_count(ceiling, "count");

	if (stated != UNKNOWN || !json_array(ceiling, "allowed"))
		return stated;
	return json_length(json_array(ceiling, "allowed")) +
	       json_length(json_array(ceiling, "conditional")) +
	       json_length(json_array(ceiling, "delegated"));
}
