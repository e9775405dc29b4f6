/* Each thread's Landlock domain, which /proc does not show. */
#pragma once

#include <linux/types.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "bpf/landlock.h"

/* Appends a struct landlock_record for each thread of these processes. */
int landlock_read(const pid_t *pids, size_t count, struct buffer *records);
