#include "watch/worker.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/privileges.h"

static void *thread_main(void *argument)
{
	struct worker *worker = argument;
	int rc = privileges_keep(worker->capabilities);

	pthread_setname_np(pthread_self(), worker->name);
	worker->start_rc = rc;
	sem_post(&worker->ready);
	if (rc == 0)
		worker->run(worker->context);
	return NULL;
}

int worker_start(struct worker *worker)
{
	worker->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sem_init(&worker->ready, 0, 0);
	if (worker->wake_fd < 0 ||
	    (errno = pthread_create(&worker->thread, NULL, thread_main, worker))) {
		int rc = fail_host_errno("cannot start the %s thread", worker->name);

		close_fd(&worker->wake_fd);
		return rc;
	}
	worker->running = true;
	TEMP_FAILURE_RETRY(sem_wait(&worker->ready));
	if (worker->start_rc < 0)
		return fail_host(-worker->start_rc, "the %s thread cannot drop its capabilities",
				 worker->name);
	return 0;
}

void worker_wake(struct worker *worker)
{
	if (worker->running)
		eventfd_write(worker->wake_fd, 1);
}

bool worker_wait(struct worker *worker, int fd, int timeout_ms)
{
	struct pollfd sources[] = { { worker->wake_fd, POLLIN }, { fd, POLLIN } };
	eventfd_t ignored;

	if (!worker->stopping && poll(sources, ARRAY_SIZE(sources), timeout_ms) > 0 &&
	    sources[0].revents)
		eventfd_read(worker->wake_fd, &ignored);
	return !worker->stopping;
}

bool worker_stop_within(struct worker *worker, uint64_t timeout)
{
	struct timespec deadline = clock_timespec(clock_now() + timeout);

	if (!worker->running)
		return true;
	worker->stopping = true;
	worker_wake(worker);
	if (pthread_clockjoin_np(worker->thread, NULL, CLOCK_MONOTONIC, &deadline) != 0)
		return false;
	worker->running = false;
	close_fd(&worker->wake_fd);
	return true;
}

void worker_stop(struct worker *worker)
{
	while (!worker_stop_within(worker, 60 * SECOND))
		continue;
}
