/* The efforts of a product whose VMM inherits whatever systemd puts on the unit that starts it. */
#pragma once

#include "sandbox/adapter.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is joined to other string literals. */
#define UNIT_FILE_EFFORTS(unit)                                                                  \
	{                                                                                        \
		[LAYER_SECCOMP] = { LAYER_STACK_REDEPLOY, "SystemCallFilter= on " unit },        \
		[LAYER_APPARMOR] = { LAYER_STACK_REDEPLOY, "AppArmorProfile= on " unit },        \
		[LAYER_SELINUX] = { LAYER_STACK_REDEPLOY, "SELinuxContext= on " unit },          \
		[LAYER_USER_NS] = { LAYER_STACK_REDEPLOY, "PrivateUsers= on " unit },            \
		[LAYER_CAP_DROP] = { LAYER_STACK_REDEPLOY, "CapabilityBoundingSet= on " unit },  \
		[LAYER_NO_NEW_PRIVS] = { LAYER_STACK_REDEPLOY, "NoNewPrivileges=yes on " unit }, \
		[LAYER_PIDS_MAX] = { LAYER_STACK_REDEPLOY, "TasksMax= on " unit },               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* The layers that a unit has a setting for. */
#define UNIT_FILE_LAYERS                                                                         \
	(LAYER_BIT(LAYER_SECCOMP) | LAYER_BIT(LAYER_APPARMOR) | LAYER_BIT(LAYER_SELINUX) |       \
	 LAYER_BIT(LAYER_CAP_DROP) | LAYER_BIT(LAYER_NO_NEW_PRIVS) | LAYER_BIT(LAYER_PIDS_MAX) | \
	 LAYER_BIT(LAYER_USER_NS))
