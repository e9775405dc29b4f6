/*
 * reach DEPTH PIDS...: which of the sandbox's own supervisors would let us take them over. Each
 * PIDS is one's numbers from the host's PID namespace inwards, and DEPTH is how many numbers we
 * have. It prints the place of each that would. No byte of their memory is read or written.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/applet.h"

/* 0 if it has none in that namespace. */
static pid_t number_at(char *numbers, long level)
{
	long number = 0;

	while (level-- >= 0)
		number = strtol(numbers, &numbers, 10);
	return (pid_t)number;
}

/* The /proc that we see may be that of an outer namespace. Returns how many numbers it gives us. */
static long levels_in_proc(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[512];
	long levels = 0;

	while (status && fgets(line, sizeof(line), status))
		while (strncmp(line, "NSpid:", 6) == 0 && number_at(line + 6, levels))
			levels++;
	if (status)
		fclose(status);
	return levels;
}

static bool is_in_reach(char *numbers, long depth)
{
	long levels = levels_in_proc();
	pid_t in_proc = levels ? number_at(numbers, depth - levels) : 0;
	pid_t beside_us = number_at(numbers, depth - 1);
	char path[64], byte;

	snprintf(path, sizeof(path), "/proc/%d/mem", in_proc);
	if (in_proc && open(path, O_RDWR | O_CLOEXEC) >= 0)
		return true;
	/* The kernel checks the right to attach before it finds that address 0 holds nothing. */
	return beside_us &&
	       process_vm_readv(beside_us, &(struct iovec){ &byte, 1 }, 1,
				&(struct iovec){ NULL, 1 }, 1, 0) < 0 &&
	       errno == EFAULT;
}

static int run_reach(char **arguments)
{
	for (int place = 0; arguments[place + 1]; place++) {
		pid_t child = fork();
		int status;

		/* A filter may kill whoever tries. */
		if (child == 0)
			_exit(!is_in_reach(arguments[place + 1], strtol(arguments[0], NULL, 10)));
		if (child < 0 || waitpid(child, &status, 0) < 0)
			return 1;
		if (status == 0)
			dprintf(STDOUT_FILENO, "<%d>\n", place);
	}
	return 0;
}

static const struct applet reach_applet = { "reach", 1, run_reach };
REGISTRY_ADD(applets, reach_applet);
