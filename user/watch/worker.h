/* A thread with one job and only the capabilities that the job needs. Zeroed, it is not running. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/memory.h"

#define WORKER_FOREVER (-1)

struct worker {
	const char *name;
	uint64_t capabilities;
	void (*run)(void *context);
	void *context;

	pthread_t thread;
	sem_t ready;
	int wake_fd, start_rc;
	bool running;
	atomic_bool stopping;
};

/* The thread has dropped its capabilities on return. */
int worker_start(struct worker *worker);
/* Safe in a signal handler. */
void worker_wake(struct worker *worker);
/* For the thread: waits to be woken, or for `fd` unless that is -1. False once it is to stop. */
bool worker_wait(struct worker *worker, int fd, int timeout_ms);
/* Asks the thread to stop, and waits for it. */
void worker_stop(struct worker *worker);
/* The same, but gives false if the thread still runs after so many nanoseconds. */
bool worker_stop_within(struct worker *worker, uint64_t timeout);

/* Holds a mutex until the scope ends. */
#define LOCK_SCOPE(mutex)                                                            \
	scoped(mutex_release) __attribute__((unused)) pthread_mutex_t *const held_ = \
		(pthread_mutex_lock(mutex), (mutex))

static inline void mutex_release(pthread_mutex_t *const *mutex)
{
	pthread_mutex_unlock(*mutex);
}
