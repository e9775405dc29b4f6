/* What a saved audit says of the surface. */
#pragma once

#include "audit/assessor.h"

#define TIGHT_CEILING 100
#define UNFILTERED_GUEST "The guest calls the host kernel with no seccomp filter."

struct surface_summary {
	bool shares_host_kernel;
	int64_t threads, unfiltered;
	int64_t ceiling; /* UNKNOWN unless every thread's filters were read */
	int64_t light_distinct;
	int64_t tried;	   /* primitives */
	int64_t reachable; /* UNKNOWN unless all the primitives were decided */
	int64_t in_host;   /* reachable in the host kernel; UNKNOWN unless all were placed too */
	name_list open_on_host;
	bool kvm_reached, kvm_ruled_out;
};

static inline const struct surface_summary *surface_of(const struct saved_audit *audit)
{
	return saved_axis(audit, "surface")->summary;
}

static inline bool host_kernel_unfiltered(const struct saved_audit *audit)
{
	return streq(saved_axis(audit, "surface")->verdict, "fail") ||
	       (surface_of(audit)->shares_host_kernel && surface_of(audit)->unfiltered > 0);
}

static inline bool has_tight_ceiling(const struct saved_audit *audit)
{
	return surface_of(audit)->ceiling != UNKNOWN && surface_of(audit)->ceiling <= TIGHT_CEILING;
}

void surface_read(struct saved_audit *audit, struct saved_axis *axis);
void surface_release(void *summary);
int surface_compare(struct diff *diff, const struct saved_audit *old_audit,
		    const struct saved_audit *new_audit);
