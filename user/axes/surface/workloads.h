/* The workloads of the surface axis, each traced on the host. */
#pragma once

#include "audit/axis.h"
#include "audit/host_view.h"

enum workload_id {
	WORKLOAD_STARTUP,
	WORKLOAD_LIGHT,
	WORKLOAD_HEAVY,
	WORKLOAD_CUSTOM,
	WORKLOAD_COUNT,
};

struct workload {
	bool wanted;
	char *problem;	 /* why there is no trace, or NULL */
	bool misbehaved; /* the guest broke a limit, or could not even echo */
	uint64_t iterations;
	int exit_status;
	struct trace engine, helpers;
};

void workloads_measure(struct audit *audit, struct host_view *view,
		       struct workload workloads[WORKLOAD_COUNT]);
void workload_free(struct workload *workload);
const char *workload_name(enum workload_id id);
