/* ioctl request names. */
#pragma once

#include "model/syscall_names.h"

/*
 * NULL for a request that we do not know. A few numbers mean one thing on x86 and another on arm,
 * so the ABI chooses.
 */
const char *ioctl_name(enum abi abi, uint32_t request);
/* The name, "A or B" where it depends on the file, or the request as _IOWR('x', 0x12, 8). */
struct short_text ioctl_label(enum abi abi, uint32_t request);
bool ioctl_from_name(enum abi abi, const char *name, uint32_t *request);
