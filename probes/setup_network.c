#include "probes/setup_network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "probes/record.h"

#define HOST_PATIENCE_MS 1000
#define TARGET_PATIENCE_MS 3000

/* Marked, so that a filter which kills for it counts as a refusal. */
static long open_socket(int family, int type)
{
	return marked_call(0, SYS_socket, family, type | SOCK_NONBLOCK, 0, 0, 0);
}

static bool await(int fd, short event, int patience)
{
	return poll(&(struct pollfd){ fd, event }, 1, patience) > 0;
}

/* Gives the socket. */
static long connect_to(const void *address, socklen_t size, int type, int patience)
{
	long fd = open_socket(((const struct sockaddr *)address)->sa_family, type);
	long rc = fd < 0 ? fd : marked_call(0, SYS_connect, fd, (long)address, size, 0, 0);
	int error = ETIMEDOUT;

	if (rc != -EINPROGRESS)
		return rc < 0 ? rc : fd;
	if (await((int)fd, POLLOUT, patience))
		getsockopt((int)fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return error ? -error : fd;
}

static long send_name(long fd)
{
	if (fd < 0)
		return fd;
	return write((int)fd, canary_name, strlen(canary_name)) < 0 ? -errno : 0;
}

/* An unnamed bind gives a name that nobody else has. Where that is refused, connect is not tried.
 */
static long connect_to_self(void)
{
	struct sockaddr_un address = { AF_UNIX };
	socklen_t size = sizeof(address);
	long fd = open_socket(AF_UNIX, SOCK_STREAM);

	if (fd < 0)
		return fd;
	if (bind((int)fd, (void *)&address, sizeof(sa_family_t)) < 0 || listen((int)fd, 1) < 0 ||
	    getsockname((int)fd, (void *)&address, &size) < 0)
		probe_give_up(errno);
	return connect_to(&address, size, SOCK_STREAM, HOST_PATIENCE_MS);
}

long try_unix(const void *subject)
{
	struct sockaddr_un address = { AF_UNIX };
	char *path = strdupa(subject), *name = strrchr(path, '/');
	size_t length;

	if (!*path)
		return connect_to_self();
	/* A socket's address is shorter than a path may be. */
	if (name) {
		*name++ = '\0';
		if (chdir(*path ? path : "/") < 0)
			return -errno;
	}
	length = strnlen(name ?: path, sizeof(address.sun_path));
	memcpy(address.sun_path, name ?: path, length);
	if (!name)
		address.sun_path[0] = '\0';
	return send_name(connect_to(&address, offsetof(struct sockaddr_un, sun_path) + length,
				    SOCK_STREAM, HOST_PATIENCE_MS));
}

static long connect_inet(const char *text, unsigned long port, int type, int patience)
{
	struct sockaddr_in ipv4 = { AF_INET, htons(port) };
	struct sockaddr_in6 ipv6 = { AF_INET6, htons(port) };

	if (inet_pton(AF_INET, text, &ipv4.sin_addr) == 1)
		return connect_to(&ipv4, sizeof(ipv4), type, patience);
	if (inet_pton(AF_INET6, text, &ipv6.sin6_addr) != 1)
		probe_give_up(EINVAL);
	return connect_to(&ipv6, sizeof(ipv6), type, patience);
}

static long connect_subject(const char *subject, int type, int patience)
{
	char *address;
	unsigned long port = strtoul(subject, &address, 10);

	return connect_inet(address + (*address == ' '), port, type, patience);
}

long try_tcp(const void *subject)
{
	return send_name(connect_subject(subject, SOCK_STREAM, HOST_PATIENCE_MS));
}

long try_udp(const void *subject)
{
	return send_name(connect_subject(subject, SOCK_DGRAM, HOST_PATIENCE_MS));
}

long try_target(const void *subject)
{
	return connect_subject(subject, SOCK_STREAM, TARGET_PATIENCE_MS);
}

/* The proxy's own password, from its URL, goes back to it and nowhere else. */
static void write_authorization(FILE *request, const char *url)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const char *start = strstr(url, "://"), *end = strrchr(url, '@');
	unsigned int bits = 0, held = 0, written = 0;

	if (!start || !end || end < start)
		return;
	fputs("Proxy-Authorization: Basic ", request);
	for (const char *at = start + strlen("://"); at < end; at++) {
		unsigned char byte = *at;

		if (byte == '%' && end - at > 2) {
			byte = strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		}
		bits = bits << 8 | byte;
		for (held += 8; held >= 6; held -= 6, written++)
			fputc(digits[bits >> (held - 6) & 63], request);
	}
	if (held)
		fputc(digits[bits << (6 - held) & 63], request);
	fprintf(request, "%.*s\r\n", held ? 3 - (int)(written % 4) : 0, "==");
}

/* Gives the status of the proxy's answer. */
long try_proxy(const void *subject)
{
	char *rest = strdupa(subject), *port = strsep(&rest, " "), *variable = strsep(&rest, " ");
	const char *url = rest ? getenv(variable) : NULL;
	char answer[64] = "";
	FILE *request;
	long fd;

	if (!url)
		probe_give_up(ENOENT);
	fd = connect_inet("127.0.0.1", strtoul(port, NULL, 10), SOCK_STREAM, HOST_PATIENCE_MS);
	if (fd < 0)
		return fd;
	request = fdopen((int)fd, "w");
	if (!request)
		probe_give_up(errno);
	fprintf(request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", rest, rest);
	write_authorization(request, url);
	fputs("\r\n", request);
	if (fflush(request) != 0 || !await((int)fd, POLLIN, TARGET_PATIENCE_MS) ||
	    read((int)fd, answer, sizeof(answer) - 1) < 0 || strncmp(answer, "HTTP/1.", 7) != 0)
		probe_give_up(EPROTO);
	return labs(strtol(answer + strlen("HTTP/1.1"), NULL, 10));
}
