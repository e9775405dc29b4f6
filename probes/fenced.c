/* fenced PROGRAM [ARGUMENT...]: runs it between two lines that set its output apart from a
 * prefix's. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/applet.h"
#include "probes/protocol.h"

static int run_fenced(char **command)
{
	pid_t child;
	int status;

	dprintf(STDOUT_FILENO, FENCE_OPEN);
	child = fork();
	if (child == 0) {
		execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return 126;
	dprintf(STDOUT_FILENO, FENCE_CLOSE);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static const struct applet fenced_applet = { "fenced", 1, run_fenced };
REGISTRY_ADD(applets, fenced_applet);
