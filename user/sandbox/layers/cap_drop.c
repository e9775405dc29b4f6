/* Fewer capabilities than the host's bounding set. */
#include <sys/capability.h>

#include "base/phrase.h"
#include "host/privileges.h"
#include "model/capabilities.h"
#include "sandbox/posture.h"

#define NAMES_SHOWN 8

static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	scoped(string_list_free) string_list names = { 0 };
	autofree char *listed = NULL;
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
	listed = join_some(&names, ", ", NAMES_SHOWN);
	buffer_printf(value, "%s %s", held <= gone ? "only" : "all but", listed);
	return STATE_ON;
}

/* The permitted set empties at exec, so what follows here still has its privileges. */
static int wrap(const struct hardening *hardening)
{
	(void)hardening;
	for (int bit = 0; bit < cap_max_bits(); bit++)
		if (cap_drop_bound(bit) < 0)
			return -errno;
	return privileges_keep(UINT64_MAX);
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
