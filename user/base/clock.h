/* Durations are nanoseconds in a uint64_t. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND 1000ULL
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* The CPU time that the calling thread has used. */
static inline uint64_t clock_thread_cpu(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SECOND + used.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t duration)
{
	return (struct timespec){ .tv_sec = duration / SECOND, .tv_nsec = duration % SECOND };
}
