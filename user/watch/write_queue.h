/* Writes to a descriptor from a thread of its own, so that a stuck reader holds nobody up. */
#pragma once

#include "base/buffer.h"
#include "watch/worker.h"

struct write_queue {
	struct worker worker;
	pthread_mutex_t lock;
	struct buffer pending;
	atomic_size_t unwritten;
	atomic_int error; /* of the write that failed; nothing is written after it */
	int fd;
};

int write_queue_open(struct write_queue *queue, int fd);
/* Never waits. Fails if an earlier write did. */
int write_queue_put(struct write_queue *queue, const char *data, size_t size);
/* Waits until everything is written. A zeroed queue is closed already. */
int write_queue_close(struct write_queue *queue);
