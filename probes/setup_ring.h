/* One request through io_uring, whose work no seccomp filter sees. */
#pragma once

#include <linux/io_uring.h>

/* Returns as a probe does. The ring lasts as long as the probe's child. */
long ring_call(const struct io_uring_sqe *request, int patience);
