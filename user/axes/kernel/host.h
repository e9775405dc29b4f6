/* What the host's files say of its kernel. */
#pragma once

#include "axes/kernel/bugs.h"

enum module_state {
	MODULE_SETTLED,	 /* it is there, or cannot come: opening the interface loads nothing */
	MODULE_LOADABLE, /* the kernel would load it for whoever opens the interface */
	MODULE_DISABLED, /* it is not loaded, and modprobe is told not to load it */
	MODULE_UNKNOWN,
};

/* The module behind an entry point, or NULL. */
const char *entry_module(enum entry_id id);
const char *module_state_name(enum module_state state);
void host_read_modules(const char *release, enum module_state states[ENTRY_COUNT]);
void host_read_kernel(struct kernel_build *build);
