/*
 * resident TOKEN [remove]: the agent, as the one command that a wrapper is given. The host knows
 * the process by its token.
 *
 * A wrapper may keep standard input back, or pass the output through a filter that buffers. So the
 * agent also offers two pipes of its own, which the host opens through /proc, and serves whichever
 * the host speaks on.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "probes/agent.h"
#include "probes/agent_protocol.h"
#include "probes/applet.h"

#define GREETING_INTERVAL_MS 200
#define MOST_GREETINGS 3000

static void greet(int fd, const char *path)
{
	uint8_t wire[FRAME_WIRE_LIMIT + 1];
	size_t size = frame_encode(FRAME_READY, 0, path, strnlen(path, FRAME_PAYLOAD_LIMIT), wire);

	wire[size++] = '\n';
	(void)!write(fd, wire, size);
}

/* The far ends stay open until the host has its own. */
static void offer_pipes(int far_ends[2], const char *path)
{
	int input[2], output[2];

	if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
		return;
	far_ends[0] = input[1];
	far_ends[1] = output[0];
	greet(output[1], path);
	dup3(input[0], RESIDENT_INPUT, O_CLOEXEC);
	dup3(output[1], RESIDENT_OUTPUT, O_CLOEXEC);
	close(input[0]);
	close(output[1]);
}

static bool has_input(int fd)
{
	int size = 0;

	return ioctl(fd, FIONREAD, &size) == 0 && size > 0;
}

static bool await_host(const char *path)
{
	struct pollfd inputs[] = { { RESIDENT_INPUT, POLLIN }, { STDIN_FILENO, POLLIN } };
	int far_ends[2] = { -1, -1 };
	struct termios mode;
	struct stat status;

	/* It is this program's own file if that is how the program came in. */
	if (fstat(STDIN_FILENO, &status) < 0 || S_ISREG(status.st_mode))
		inputs[1].fd = -1;
	if (tcgetattr(STDIN_FILENO, &mode) == 0) {
		cfmakeraw(&mode);
		tcsetattr(STDIN_FILENO, TCSANOW, &mode);
	}
	offer_pipes(far_ends, path);
	for (int round = 0; round < MOST_GREETINGS; round++) {
		greet(STDOUT_FILENO, path);
		poll(inputs, COUNT_OF(inputs), GREETING_INTERVAL_MS);
		for (size_t i = 0; i < COUNT_OF(inputs); i++) {
			if (!inputs[i].revents)
				continue;
			if (!has_input(inputs[i].fd)) {
				inputs[i].fd = -1;
				continue;
			}
			close(far_ends[0]);
			close(far_ends[1]);
			return i || (dup2(RESIDENT_INPUT, STDIN_FILENO) >= 0 &&
				     dup2(RESIDENT_OUTPUT, STDOUT_FILENO) >= 0);
		}
	}
	return false;
}

static int run_resident(char **arguments)
{
	char resolved[PATH_MAX];
	const char *path = own_path();
	int status;

	if (strncmp(path, "/proc/", strlen("/proc/")) == 0)
		path = "/proc/self/exe";
	else if (*path != '/')
		path = realpath(path, resolved) ?: path;
	prctl(PR_SET_NAME, "sandgauge-probe");
	status = await_host(path) ? agent_serve(path) : 1;
	if (arguments[1])
		unlink(path);
	return status;
}

static const struct applet resident_applet = { "resident", 1, run_resident };
REGISTRY_ADD(applets, resident_applet);
