#include "watch/write_queue.h"

#include "base/file.h"

static struct buffer take_pending(struct write_queue *queue)
{
	LOCK_SCOPE(&queue->lock);

	return take(queue->pending);
}

static void drain(void *context)
{
	struct write_queue *queue = context;

	for (bool more = true; more;) {
		autobuffer struct buffer batch = { 0 };

		more = worker_wait(&queue->worker, -1, WORKER_FOREVER);
		batch = take_pending(queue);
		if (!queue->error)
			queue->error = -fd_write_all(queue->fd, batch.data, batch.size);
		queue->unwritten -= batch.size;
	}
}

int write_queue_open(struct write_queue *queue, int fd)
{
	*queue = (struct write_queue){
		.worker = { .name = "output", .run = drain, .context = queue },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.fd = fd,
	};
	return worker_start(&queue->worker);
}

static int check(const struct write_queue *queue)
{
	int error = queue->error;

	return error ? fail_host(error, "cannot write the result: %s", strerror(error)) : 0;
}

int write_queue_put(struct write_queue *queue, const char *data, size_t size)
{
	LOCK_SCOPE(&queue->lock);

	if (size) {
		queue->unwritten += size;
		buffer_append(&queue->pending, data, size);
		worker_wake(&queue->worker);
	}
	return check(queue);
}

int write_queue_close(struct write_queue *queue)
{
	worker_stop(&queue->worker);
	return check(queue);
}
