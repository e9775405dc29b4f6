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
	atomic_bool abandoned;
	int fd;
};

int write_queue_open(struct write_queue *queue, int fd);
/* Never waits. Fails if an earlier write did. */
int write_queue_put(struct write_queue *queue, const char *data, size_t size);
/*
 * Waits until everything is written. Once a signal has asked us to stop, it fails rather than wait
 * long for a stalled reader. A zeroed queue is closed already.
 */
int write_queue_close(struct write_queue *queue);
/* The same, leaving the error message alone. */
void write_queue_stop(struct write_queue *queue);
