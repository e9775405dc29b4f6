/* Fewer capabilities than the host's bounding set. */
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/capabilities.h"
#include "sandbox/posture.h"

#define NAMES_SHOWN 8

static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	scoped(string_list_free) string_list names = { 0 };
	uint64_t dropped = thread->host->capabilities & ~thread->task->permitted;
	int held = __builtin_popcountll(thread->task->permitted),
	    gone = __builtin_popcountll(dropped);

	if (!dropped) {
		buffer_printf(value, "all %d capabilities", held);
		return STATE_OFF;
	}
	if (!held)
		return layer_says(value, STATE_ON, "no capability");
	capability_names(held <= gone ? thread->task->permitted : dropped, &names);
	buffer_printf(value, held <= gone ? "only" : "all but");
	for (size_t i = 0; i < names.count && i < NAMES_SHOWN; i++)
		buffer_printf(value, "%s %s", i ? "," : "", names.items[i]);
	if (names.count > NAMES_SHOWN)
		buffer_printf(value, " and %zu more", names.count - NAMES_SHOWN);
	return STATE_ON;
}

/* The permitted set empties at exec, so what follows here still has its privileges. */
static int wrap(const struct hardening *hardening)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	(void)hardening;
	for (int bit = 0; prctl(PR_CAPBSET_READ, bit) >= 0; bit++)
		if (prctl(PR_CAPBSET_DROP, bit) < 0)
			return -errno;
	if (syscall(SYS_capget, &header, sets) < 0)
		return -errno;
	array_each(set, sets)
		set->inheritable = 0;
	return syscall(SYS_capset, &header, sets) < 0 ? -errno : 0;
}

static const struct layer_type cap_drop_layer = {
	.id = LAYER_CAP_DROP,
	.name = "cap-drop",
	.read = read_thread,
	.wrap = wrap,
	.wrap_position = 50,
	.remedy = "CapabilityBoundingSet=",
};
REGISTRY_ADD(layers, cap_drop_layer);
