/* Writes to a descriptor from a thread of its own, so that a stuck reader holds nobody up. */
#pragma once

#include "base/buffer.h"
#include "watch/worker.h"

struct outbox {
	struct worker worker;
	pthread_mutex_t lock;
	struct buffer queue;
	atomic_size_t unwritten;
	atomic_int error; /* of the write that failed; nothing is written after it */
	int fd;
};

int outbox_open(struct outbox *outbox, int fd);
/* Never waits. Fails if an earlier write did. */
int outbox_put(struct outbox *outbox, const char *data, size_t size);
/* Waits until everything is written. A zeroed outbox is closed already. */
int outbox_close(struct outbox *outbox);
