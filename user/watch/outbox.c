#include "watch/outbox.h"

#include "base/file.h"

static struct buffer take_queue(struct outbox *outbox)
{
	LOCK_SCOPE(&outbox->lock);

	return take(outbox->queue);
}

static void write_queue(void *context)
{
	struct outbox *outbox = context;

	for (bool more = true; more;) {
		autobuffer struct buffer batch = { 0 };

		more = worker_wait(&outbox->worker, -1, WORKER_FOREVER);
		batch = take_queue(outbox);
		if (!outbox->error)
			outbox->error = -fd_write_all(outbox->fd, batch.data, batch.size);
		outbox->unwritten -= batch.size;
	}
}

int outbox_open(struct outbox *outbox, int fd)
{
	*outbox = (struct outbox){
		.worker = { .name = "output", .run = write_queue, .context = outbox },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.fd = fd,
	};
	return worker_start(&outbox->worker);
}

static int check(const struct outbox *outbox)
{
	int error = outbox->error;

	return error ? fail_host(error, "cannot write the result: %s", strerror(error)) : 0;
}

int outbox_put(struct outbox *outbox, const char *data, size_t size)
{
	LOCK_SCOPE(&outbox->lock);

	if (size) {
		outbox->unwritten += size;
		buffer_append(&outbox->queue, data, size);
		worker_wake(&outbox->worker);
	}
	return check(outbox);
}

int outbox_close(struct outbox *outbox)
{
	worker_stop(&outbox->worker);
	return check(outbox);
}
