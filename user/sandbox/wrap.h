/* Puts hardening layers around a process from outside, as a systemd unit's settings do. */
#pragma once

#include "model/layer.h"

struct wrapping {
	struct hardening hardening;
	char *cgroup_procs; /* of the cgroup with the limit, for LAYER_PIDS_MAX */
};

/* Between fork and exec. On failure `failed` is the layer that the kernel refused. */
int wrap_self(const struct wrapping *wrapping, enum layer *failed);
/* The systemd line that does the same. */
const char *wrap_remedy(enum layer layer);
