#include "watch/write_queue.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"

/* Small enough that a slow reader is seen to make progress. */
#define PIECE_SIZE 65536
/* After a signal, how long a reader may take over one piece, and over them all. */
#define STALL_LIMIT (2 * SECOND)
#define CLOSING_LIMIT (8 * SECOND)
#define CHECK_PERIOD (20 * MILLISECOND)
/* Its default action is to do nothing, so a handler that does nothing changes little. */
#define INTERRUPT_SIGNAL SIGURG

static struct buffer take_pending(struct write_queue *queue)
{
	LOCK_SCOPE(&queue->lock);

	return take(queue->pending);
}

static void write_batch(struct write_queue *queue, const struct buffer *batch)
{
	for (size_t done = 0; done < batch->size && !queue->error && !queue->abandoned;) {
		ssize_t written =
			write(queue->fd, batch->data + done, MIN(batch->size - done, PIECE_SIZE));

		if (written < 0 && errno != EINTR)
			queue->error = errno;
		done += MAX(written, 0);
		queue->unwritten -= MAX(written, 0);
	}
}

static void drain(void *context)
{
	struct write_queue *queue = context;

	for (bool more = true; more;) {
		autobuffer struct buffer batch = { 0 };

		more = worker_wait(&queue->worker, -1, WORKER_FOREVER);
		batch = take_pending(queue);
		write_batch(queue, &batch);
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

	if (queue->abandoned)
		return fail_host(
			EAGAIN,
			"the reader is stalled, so the last %zu bytes of the result were not written",
			(size_t)queue->unwritten);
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

static void do_nothing(int number)
{
	(void)number;
}

/* Without SA_RESTART, the signal ends a write() that is blocked. */
static void abandon(struct write_queue *queue)
{
	queue->abandoned = true;
	sigaction(INTERRUPT_SIGNAL, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	pthread_kill(queue->worker.thread, INTERRUPT_SIGNAL);
}

/* Standard error may be the same stalled pipe, where saying so would block us again. */
static void silence_blocked_diagnostics(void)
{
	autoclose int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, 0) == 0)
		dup2(nowhere, STDERR_FILENO);
}

void write_queue_stop(struct write_queue *queue)
{
	uint64_t asked_at = clock_now(), moved_at = asked_at;
	size_t unwritten = queue->unwritten;

	while (!worker_stop_within(&queue->worker, CHECK_PERIOD)) {
		uint64_t now = clock_now();

		if (!signals_received())
			asked_at = moved_at = now;
		if (queue->unwritten < unwritten)
			moved_at = now;
		unwritten = queue->unwritten;
		if (now - moved_at > STALL_LIMIT || now - asked_at > CLOSING_LIMIT)
			abandon(queue);
	}
	if (queue->abandoned)
		silence_blocked_diagnostics();
}

int write_queue_close(struct write_queue *queue)
{
	write_queue_stop(queue);
	return check(queue);
}
