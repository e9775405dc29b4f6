/* Capability sets, as the masks that /proc shows. */
#pragma once

#include "base/memory.h"

/* Appends names such as CAP_KILL; one newer than libcap is CAP_41. */
void capability_names(uint64_t set, string_list *names);
/* Our own bounding set: all that a process which we start can hold. */
uint64_t capabilities_available(void);
