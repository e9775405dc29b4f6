/* The flag that keeps an exec from granting privileges. */
#include <sys/prctl.h>

#include "sandbox/posture.h"

static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	return thread->task->no_new_privs ? layer_says(value, STATE_ON, "set")
					  : layer_says(value, STATE_OFF, "not set");
}

static int wrap(const struct hardening *hardening)
{
	(void)hardening;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : 0;
}

static const struct layer_type no_new_privs_layer = {
	.id = LAYER_NO_NEW_PRIVS,
	.name = "no-new-privs",
	.read = read_thread,
	.wrap = wrap,
	.wrap_position = 60,
	.remedy = "NoNewPrivileges=yes",
};
REGISTRY_ADD(layers, no_new_privs_layer);
