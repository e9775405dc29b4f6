/* Firecracker's kinds of thread, each of which has a filter of its own. */
#pragma once

#include "base/memory.h"

enum thread_category {
	CATEGORY_VMM,
	CATEGORY_API,
	CATEGORY_VCPU,
	CATEGORY_ALL, /* no thread's own */
};

static inline enum thread_category thread_category(const char *comm)
{
	if (strstr(comm, "vcpu") || starts_with(comm, "CPU "))
		return CATEGORY_VCPU;
	return streq(comm, "fc_api") || streq(comm, "api") ? CATEGORY_API : CATEGORY_VMM;
}

static inline const char *thread_category_name(enum thread_category category)
{
	static const char *const names[] = { "vmm", "api", "vcpu", "all" };

	return names[category];
}
