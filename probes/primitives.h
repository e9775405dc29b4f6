/* The 14 primitives, and the control call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "probes/protocol.h"

void record_primitives(uint64_t cookie);
/* Records the guest's seccomp mode and the control call. True if the guest has no filter. */
bool record_control(uint64_t cookie);
/* One attempt. Returns as a probe does. */
long try_primitive(enum primitive_id id, uint64_t mark);
