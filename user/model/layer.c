#include "model/layer.h"

const char *layer_name(enum layer layer)
{
	static const char *const names[] = {
		[LAYER_SECCOMP] = "seccomp",   [LAYER_APPARMOR] = "apparmor",
		[LAYER_SELINUX] = "selinux",   [LAYER_USER_NS] = "user-ns",
		[LAYER_CAP_DROP] = "cap-drop", [LAYER_NO_NEW_PRIVS] = "no-new-privs",
		[LAYER_PIDS_MAX] = "pids-max",
	};

	return names[layer];
}

const char *layer_result_name(enum layer_result result)
{
	static const char *const names[] = {
		[LAYER_INCONCLUSIVE] = "inconclusive",	   [LAYER_PASS] = "pass",
		[LAYER_STACK_TRIVIAL] = "stack-trivial",   [LAYER_STACK_POLICY] = "stack-policy",
		[LAYER_STACK_REDEPLOY] = "stack-redeploy", [LAYER_NOT_EXPOSED] = "not-exposed",
		[LAYER_ENGINE_BLOCKS] = "engine-blocks",   [LAYER_SKIPPED] = "skipped",
	};

	return names[result];
}
