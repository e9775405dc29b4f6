/* For fixtures that act out one of several scenarios, named by their first argument. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct scenario {
	const char *name;
	void (*run)(long number);
};

#define must(call) must_succeed((long)(call), #call)

static inline long must_succeed(long result, const char *what)
{
	if (result < 0) {
		perror(what);
		_exit(1);
	}
	return result;
}

/* Tests count getppid, since nothing in libc calls it. */
static inline void call_getppid(long times)
{
	while (times-- > 0)
		syscall(SYS_getppid); /* NOLINT(bugprone-signal-handler): it touches only errno */
}

/* Says that we are ready, then waits for a byte. */
static inline void await_go(void)
{
	char byte;

	must(write(STDOUT_FILENO, "ready\n", 6));
	must(read(STDIN_FILENO, &byte, 1));
}

static inline pthread_t spawn(void *(*run)(void *), long argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 17);
	errno = pthread_create(&thread, &attributes, run, (void *)argument);
	must(-errno);
	return thread;
}

static inline void reap_all(void)
{
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
}

#define RUN_SCENARIO(scenarios, argc, argv) \
	run_scenario(scenarios, sizeof(scenarios) / sizeof(*(scenarios)), argc, argv)

static inline int run_scenario(const struct scenario *scenarios, size_t count, int argc,
			       char **argv)
{
	for (size_t i = 0; argc > 1 && i < count; i++)
		if (strcmp(scenarios[i].name, argv[1]) == 0) {
			scenarios[i].run(argc > 2 ? strtol(argv[2], NULL, 0) : 0);
			return 0;
		}
	fprintf(stderr, "usage: %s SCENARIO [NUMBER]\n", argv[0]);
	return 2;
}
