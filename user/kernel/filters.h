/* Each thread's seccomp filters, read from the kernel without stopping the thread. */
#pragma once

#include "model/filter.h"

/*
 * A thread id stands for its process. One that has ended is left out, and if all have, this fails
 * with -ESRCH. Where BPF cannot be used, the modes come from /proc and the filtered threads are
 * unreadable.
 */
int filters_read(const pid_t *pids, size_t count, struct filter_census *census);
