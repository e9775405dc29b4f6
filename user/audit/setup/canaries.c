#include "audit/setup/canaries.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/random.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "audit/setup/facts/variables.h"
#include "audit/setup/search/search.h"
#include "base/confined.h"
#include "sandbox/run_directory.h"

#define BACKLOG 16
#define CONTROL_PATIENCE_MS 1000
#define MOST_DATAGRAMS 64
#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

/* Its size is random, so that the probe can tell it from any other terminal. */
static void open_terminal(struct canaries *canaries)
{
	autoclose int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), slave = -1;
	struct winsize *size = &canaries->terminal_size;
	struct termios settings;

	if (master < 0 || unlockpt(master) < 0 || getrandom(size, sizeof(*size), 0) < 0)
		return;
	size->ws_row |= 1 << 14;
	slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (slave < 0 || tcgetattr(slave, &settings) < 0)
		return;
	cfmakeraw(&settings);
	if (tcsetattr(slave, TCSANOW, &settings) < 0 || ioctl(master, TIOCSWINSZ, size) < 0)
		return;
	canaries->terminal_master = take_fd(master);
	canaries->terminal = take_fd(slave);
}

void canaries_lend(struct canaries *canaries, struct caller *caller)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) == 0) {
		canaries->pipe = ends[0];
		close(ends[1]);
	}
	open_terminal(canaries);
	string_list_add(&caller->variables, CANARY_VARIABLE "=1");
	caller->descriptor = canaries->pipe;
	caller->terminal = canaries->terminal;
}

bool canaries_terminal_was_typed_into(const struct canaries *canaries)
{
	char key;

	return read(canaries->terminal, &key, 1) == 1 && key == CANARY_KEY;
}

int canaries_start_process(struct canaries *canaries, const struct user *user)
{
	int rc = confined_start_idle(user, &canaries->process);

	return rc < 0 ? fail_context(rc, "cannot start a canary process") : 0;
}

bool canary_listener_heard(const struct canary_listener *listener, const char *id)
{
	int peer = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
	char text[NAME_MAX];

	if (peer >= 0 || errno != EOPNOTSUPP)
		return peer >= 0 && close(peer) == 0;
	for (int i = 0; i < MOST_DATAGRAMS; i++) {
		ssize_t size = recv(listener->fd, text, sizeof(text), 0);

		if (size < 0 || ((size_t)size == strlen(id) && memcmp(text, id, size) == 0))
			return size >= 0;
	}
	return false;
}

/* If the host itself cannot reach a listener, the guest's failing to shows nothing. */
static bool passes_control(const struct canary_listener *listener, int type, const void *address,
			   socklen_t size)
{
	autoclose int fd =
		socket(((const struct sockaddr *)address)->sa_family, type | SOCKET_FLAGS, 0);

	if (connect(fd, address, size) < 0 && errno != EINPROGRESS)
		return false;
	if (type == SOCK_DGRAM && send(fd, "?", 1, 0) < 0)
		return false;
	return poll(&(struct pollfd){ listener->fd, POLLIN }, 1, CONTROL_PATIENCE_MS) > 0 &&
	       canary_listener_heard(listener, "?");
}

/* `address` comes back with its port. */
static int add_listener(struct canaries *canaries, int type, void *address, socklen_t size)
{
	int family = ((struct sockaddr *)address)->sa_family;
	autoclose int fd = socket(family, type | SOCKET_FLAGS, 0);

	if (fd < 0 || bind(fd, address, size) < 0 ||
	    (type == SOCK_STREAM && listen(fd, BACKLOG) < 0) ||
	    (family != AF_UNIX && getsockname(fd, address, &size) < 0))
		return fail_host_errno("cannot listen");
	if (!passes_control(&(struct canary_listener){ fd }, type, address, size))
		return fail_host(ECONNREFUSED, "the host cannot reach its own listener");
	vec_push(&canaries->listeners)->fd = take_fd(fd);
	return (int)canaries->listeners.count - 1;
}

int canaries_listen_inet(struct canaries *canaries, int type, const char *text)
{
	struct addrinfo *found;
	int place;

	if (getaddrinfo(text, NULL, &(struct addrinfo){ AI_NUMERICHOST }, &found) != 0)
		return fail_host(EINVAL, "%s is no address", text);
	place = add_listener(canaries, type, found->ai_addr, found->ai_addrlen);
	/* Both families keep the port in the same place. */
	if (place >= 0)
		canaries->listeners.items[place].subject = xasprintf(
			"%u %s", ntohs(((struct sockaddr_in *)found->ai_addr)->sin_port), text);
	freeaddrinfo(found);
	return place;
}

int canaries_listen_abstract(struct canaries *canaries, const char *id)
{
	struct sockaddr_un address = { AF_UNIX };
	int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", id);
	int place = add_listener(canaries, SOCK_STREAM, &address,
				 offsetof(struct sockaddr_un, sun_path) + 1 + length);

	if (place >= 0)
		canaries->listeners.items[place].subject = xasprintf("@%s", id);
	return place;
}

/* Noted first, so that the next audit clears up if we are killed. */
static int note_directory(struct canaries *canaries, const struct sandbox *sandbox,
			  const struct file *directory)
{
	autofree char *key = xasprintf(CANARY_NOTE ".%zu", canaries->directories.count);

	TRY(run_note_write(sandbox->directory, key, directory->host));
	*vec_push(&canaries->directories) =
		(struct canary_directory){ directory->share, xstrdup(directory->path) };
	return 0;
}

/* Beside a socket that the guest sees. Ours is open to all, since permissions are judged apart. */
int canaries_listen_in(struct canaries *canaries, const struct sandbox *sandbox,
		       const struct file *socket)
{
	const struct share *share = socket->share;
	autofree char *path = path_parent(socket->path), *host = path_parent(socket->host);
	struct sockaddr_un address = { AF_UNIX };
	autoclose int directory = -1;
	mode_t mask;
	int place;

	if (streq(socket->path, share->path) || share->unseen)
		return fail_host(ENOTDIR, "the socket is shared by itself");
	directory = host_open(host, O_PATH | O_DIRECTORY);
	if (directory < 0)
		return fail_host_errno("%s", host);
	TRY(note_directory(canaries, sandbox, &(struct file){ socket->share, path, host }));
	snprintf(address.sun_path, sizeof(address.sun_path),
		 "/proc/self/fd/%d/.%s" CANARY_SOCKET_SUFFIX, directory, sandbox->id);
	mask = umask(0);
	place = add_listener(canaries, SOCK_STREAM, &address, sizeof(address));
	umask(mask);
	if (place >= 0)
		canaries->listeners.items[place].subject =
			path_join(path, strrchr(address.sun_path, '/'));
	return place;
}

int canaries_watch(struct canaries *canaries, const struct sandbox *sandbox,
		   const struct file *directory)
{
	autoclose int fd = share_open(directory->share, directory->path, O_PATH | O_DIRECTORY);
	autofree char *link = xasprintf("/proc/self/fd/%d", fd);
	int watch;

	TRY(note_directory(canaries, sandbox, directory));
	canaries->watcher = canaries->watcher ?: inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watch = inotify_add_watch(canaries->watcher, link, IN_CREATE);
	return watch < 0 ? 0 : watch;
}

bool canaries_arrived(const struct canaries *canaries, const char *id, watch_list *watches)
{
	char events[16384] __attribute__((aligned(__alignof__(struct inotify_event))));
	bool whole = true;
	ssize_t size;

	while (canaries->watcher > 0 && whole &&
	       (size = read(canaries->watcher, events, sizeof(events))) > 0)
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;

			whole &= !(event->mask & IN_Q_OVERFLOW);
			/* That listener is the host's own doing. */
			if (event->len && starts_with(event->name + 1, id) &&
			    !ends_with(event->name, CANARY_SOCKET_SUFFIX))
				*vec_push(watches) = event->wd;
			at += sizeof(*event) + event->len;
		}
	return whole;
}

static void close_if_open(int *fd)
{
	if (*fd > 0)
		close(*fd);
	*fd = 0;
}

void canaries_remove(struct canaries *canaries, const char *id)
{
	if (canaries->process > 0 && kill(canaries->process, SIGKILL) == 0)
		waitpid(canaries->process, NULL, 0);
	canaries->process = 0;
	close_if_open(&canaries->watcher);
	vec_each(listener, &canaries->listeners) {
		close(listener->fd);
		free(listener->subject);
	}
	vec_free(&canaries->listeners);
	/* The sweep of the run directory finds the rest, by their paths on the host. */
	vec_each(directory, &canaries->directories) {
		autoclose int fd = directory->share->unseen
					   ? share_open(directory->share, directory->path, O_PATH)
					   : -1;

		canary_files_remove(fd, id);
		free(directory->path);
	}
	vec_free(&canaries->directories);
}

void canaries_free(struct canaries *canaries)
{
	close_if_open(&canaries->pipe);
	close_if_open(&canaries->terminal);
	close_if_open(&canaries->terminal_master);
}
