/* A seccomp filter, or strict mode. */
#include <inttypes.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sandbox/posture.h"

static const char *host_lacks(struct host_posture *host)
{
	autofree char *status = posture_file(host->root, "proc/self/status");

	return status && strstr(status, "\nSeccomp:") ? NULL : "this kernel has no seccomp";
}

static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	uint64_t mode = 0, filters = 0;

	proc_status_number(thread->status, "Seccomp", 10, &mode);
	proc_status_number(thread->status, "Seccomp_filters", 10, &filters);
	if (mode == SECCOMP_MODE_STRICT)
		return layer_says(value, STATE_ON, "strict mode");
	if (mode != SECCOMP_MODE_FILTER)
		return layer_says(value, STATE_OFF, "no filter");
	if (filters <= 1)
		return layer_says(value, STATE_ON, "a filter");
	buffer_printf(value, "%" PRIu64 " filters", filters);
	return STATE_ON;
}

static int wrap(const struct hardening *hardening)
{
	if (geteuid() != 0)
		TRY(layer_type(LAYER_NO_NEW_PRIVS)->wrap(hardening));
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &hardening->seccomp_program) < 0 ? -errno
											   : 0;
}

static const struct layer_type seccomp_layer = {
	.id = LAYER_SECCOMP,
	.name = "seccomp",
	.needs_policy = true,
	.host_lacks = host_lacks,
	.read = read_thread,
	.wrap = wrap,
	.wrap_position = 90,
	.remedy = "SystemCallFilter=CALL...",
};
REGISTRY_ADD(layers, seccomp_layer);
