#include "probes/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/agent_protocol.h"
#include "probes/applet.h"

#define GREETING_INTERVAL_MS 200

struct agent {
	struct frame_decoder decoder;
	uint16_t id;
	char *request; /* the payloads so far, and a NUL */
	size_t request_size;

	pid_t command; /* 0 if none is running */
	int streams[2];
	struct frame_outcome outcome;
};

static int write_whole(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

static void reply(const struct agent *agent, enum frame_type type, const void *payload, size_t size)
{
	uint8_t wire[FRAME_WIRE_LIMIT];

	write_whole(STDOUT_FILENO, wire, frame_encode(type, agent->id, payload, size, wire));
}

static void reply_done(struct agent *agent, int status)
{
	agent->outcome.status = status;
	reply(agent, FRAME_DONE, &agent->outcome, sizeof(agent->outcome));
}

static void close_stream(struct agent *agent, int stream)
{
	if (agent->streams[stream] >= 0)
		close(agent->streams[stream]);
	agent->streams[stream] = -1;
}

static void forget_command(struct agent *agent)
{
	agent->command = 0;
	close_stream(agent, 0);
	close_stream(agent, 1);
}

/* Returns the number of bytes. */
static int forward_output(struct agent *agent, int stream)
{
	char chunk[FRAME_PAYLOAD_LIMIT];
	ssize_t size = read(agent->streams[stream], chunk, sizeof(chunk));

	if (size <= 0) {
		close_stream(agent, stream);
		return 0;
	}
	agent->outcome.sent[stream] += size;
	reply(agent, stream ? FRAME_STDERR : FRAME_STDOUT, chunk, size);
	return size;
}

/* Sends what is in the pipes now, and no more: a daemon may go on writing to them. */
static void finish_command(struct agent *agent, int status)
{
	for (int stream = 0; stream < 2; stream++) {
		int left = 0;

		ioctl(agent->streams[stream], FIONREAD, &left);
		while (left > 0 && agent->streams[stream] >= 0)
			left -= forward_output(agent, stream);
	}
	forget_command(agent);
	reply_done(agent, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static void reap_children(struct agent *agent, int signals)
{
	struct signalfd_siginfo signal;
	int status;

	if (read(signals, &signal, sizeof(signal)) < 0)
		return;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		if (pid == agent->command)
			finish_command(agent, status);
}

static _Noreturn void become_command(const struct agent *agent, const int streams[2])
{
	char **argv = calloc(agent->request_size + 1, sizeof(*argv));
	sigset_t none;
	int code, empty[2];

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* Not a new session: a terminal that a wrapper shares must stay the command's. */
	setpgid(0, 0);
	/* A guest need not have /dev/null. */
	if (!argv || pipe2(empty, O_CLOEXEC) < 0 || dup2(empty[0], STDIN_FILENO) < 0 ||
	    dup2(streams[0], STDOUT_FILENO) < 0 || dup2(streams[1], STDERR_FILENO) < 0)
		_exit(126);
	for (size_t at = 0, count = 0; at < agent->request_size; at += strlen(argv[count++]) + 1)
		argv[count] = agent->request + at;
	execvp(agent->request, argv);
	code = errno;
	dprintf(STDERR_FILENO, "%s: %s\n", agent->request, strerror(code));
	_exit(code == ENOENT ? 127 : 126);
}

static int start_command(struct agent *agent)
{
	int theirs[2] = { -1, -1 }, ends[2], rc;
	pid_t pid = -1;

	for (int stream = 0; stream < 2 && pipe2(ends, O_CLOEXEC) == 0; stream++) {
		agent->streams[stream] = ends[0];
		theirs[stream] = ends[1];
	}
	if (theirs[1] >= 0 && (pid = fork()) == 0)
		become_command(agent, theirs);
	rc = pid < 0 ? -errno : 0;
	close(theirs[0]);
	close(theirs[1]);
	if (rc < 0)
		forget_command(agent);
	else
		agent->command = pid;
	return rc;
}

static int put_file(const struct agent *agent, bool own_program)
{
	size_t name_size = strlen(agent->request) + 1;
	char path[PATH_MAX];
	int fd, rc;

	if (name_size > agent->request_size)
		return -EINVAL;
	snprintf(path, sizeof(path), "." AGENT_FILES "/%s", agent->request);
	unlink(path);
	if (own_program)
		return link(AGENT_PROGRAM, path) < 0 ? -errno : 0;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
	if (fd < 0)
		return -errno;
	rc = write_whole(fd, agent->request + name_size, agent->request_size - name_size);
	close(fd);
	return rc;
}

static int add_to_request(struct agent *agent)
{
	size_t size = frame_payload_size(&agent->decoder);
	char *grown;

	if (agent->decoder.frame.id != agent->id)
		agent->request_size = 0;
	agent->id = agent->decoder.frame.id;
	grown = realloc(agent->request, agent->request_size + size + 1);
	if (!grown)
		return -ENOMEM;
	agent->request = grown;
	memcpy(grown + agent->request_size, agent->decoder.frame.payload, size);
	agent->request_size += size;
	grown[agent->request_size] = '\0';
	return 0;
}

static void handle_frame(struct agent *agent)
{
	enum frame_type type = agent->decoder.frame.type;
	int rc;

	if (agent->command) {
		/* It may not have made its own group yet. */
		kill(agent->command, SIGKILL);
		kill(-agent->command, SIGKILL);
		forget_command(agent);
	}
	agent->outcome = (struct frame_outcome){ 0 };
	rc = add_to_request(agent);
	if (rc == 0 && (type == FRAME_PUT || type == FRAME_PUT_SELF))
		rc = put_file(agent, type == FRAME_PUT_SELF);
	if (rc == 0 && type == FRAME_RUN)
		rc = start_command(agent);
	if (!agent->command)
		reply_done(agent, rc);
}

static bool receive_frames(struct agent *agent)
{
	uint8_t chunk[FRAME_WIRE_LIMIT];
	ssize_t size = read(STDIN_FILENO, chunk, sizeof(chunk));

	for (ssize_t i = 0; i < size; i++)
		if (frame_decode(&agent->decoder, chunk[i]) == DECODED_FRAME)
			handle_frame(agent);
	return size > 0;
}

int agent_serve(const char *greeting)
{
	struct agent agent = { .streams = { -1, -1 } };
	struct pollfd host = { STDIN_FILENO, POLLIN };
	sigset_t children;
	int signals;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	signals = signalfd(-1, &children, SFD_CLOEXEC);
	if (signals < 0)
		return 1;
	/* What is sent before the host has connected to a serial socket is lost. */
	do
		reply(&agent, FRAME_READY, greeting, strnlen(greeting, FRAME_PAYLOAD_LIMIT));
	while (poll(&host, 1, GREETING_INTERVAL_MS) <= 0);

	for (;;) {
		struct pollfd fds[] = { { agent.streams[0], POLLIN },
					{ agent.streams[1], POLLIN },
					{ signals, POLLIN },
					host };

		if (poll(fds, COUNT_OF(fds), -1) < 0)
			continue;
		for (int stream = 0; stream < 2; stream++)
			if (fds[stream].revents)
				forward_output(&agent, stream);
		if (fds[2].revents)
			reap_children(&agent, signals);
		if (fds[3].revents && !receive_frames(&agent))
			return 0;
	}
}

/* Serves a pair of pipes as it would the serial port, which lets tests do without a VM. */
static int run_agent(char **arguments)
{
	(void)arguments;
	return agent_serve("");
}

static const struct applet agent_applet = { "agent", 0, run_agent };
REGISTRY_ADD(applets, agent_applet);
