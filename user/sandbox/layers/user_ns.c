/* A user namespace that separates the thread's ids from the host's. */
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

#include "base/file_write.h"
#include "sandbox/posture.h"

static const char *host_lacks(struct host_posture *host)
{
	autofree char *most = posture_file(host->root, "proc/sys/user/max_user_namespaces");

	if (!host->uid_map)
		return "this kernel has no user namespaces";
	return streq(most, "0") ? "user.max_user_namespaces is 0 on this host" : NULL;
}

static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	autofree char *map = posture_file(thread->directory, "uid_map");
	uint64_t inside, outside, count;
	char *rest;

	if (!map)
		return layer_says(value, STATE_UNKNOWN, "an unreadable uid_map");
	inside = strtoull(map, &rest, 10);
	outside = strtoull(rest, &rest, 10);
	count = strtoull(rest, NULL, 10);
	/* One that maps every id to itself separates none, and the paper does not count it either.
	 */
	if (streq(map, thread->host->uid_map) || count == UINT32_MAX) {
		buffer_printf(value, "the host's ids, as uid %" PRIu64, thread->task->euid);
		return STATE_OFF;
	}
	if (count)
		buffer_printf(value, "uid %" PRIu64 " is host uid %" PRIu64, inside, outside);
	else
		buffer_printf(value, "no id mapped");
	return thread->task->euid ? STATE_ON
				  : layer_says(value, STATE_ON, ", running as the host's root");
}

/* Like PrivateUsers=, this maps our own user and group and no other. */
static int wrap(const struct hardening *hardening)
{
	autofree char *users = xasprintf("%u %u 1", geteuid(), geteuid());
	autofree char *groups = xasprintf("%u %u 1", getegid(), getegid());

	(void)hardening;
	if (unshare(CLONE_NEWUSER) < 0)
		return -errno;
	TRY(control_file_write("/proc/self/setgroups", "deny"));
	TRY(control_file_write("/proc/self/uid_map", users));
	return control_file_write("/proc/self/gid_map", groups);
}

static const struct layer_type user_ns_layer = {
	.id = LAYER_USER_NS,
	.name = "user-ns",
	.host_lacks = host_lacks,
	.read = read_thread,
	.wrap = wrap,
	.wrap_position = 40,
	.remedy = "PrivateUsers=yes",
};
REGISTRY_ADD(layers, user_ns_layer);
