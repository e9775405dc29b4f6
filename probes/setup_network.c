#include "probes/setup_network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "probes/record.h"
#include "probes/setup_ring.h"

#define HOST_PATIENCE_MS 1000

/* A filter may give any error, so all but a shortage count as its refusal. */
static long open_socket(int family, int type)
{
	struct io_uring_sqe request = { IORING_OP_SOCKET, .fd = family, .off = type };
	long fd = detour == DETOUR_RING ? ring_call(&request, HOST_PATIENCE_MS) : -ENOSYS;

	if (fd < 0)
		fd = marked_call(0, SYS_socket, family,
				 type | (detour == DETOUR_RING ? 0 : SOCK_NONBLOCK), 0, 0, 0);
	return fd >= 0 || is_shortage(-fd) ? fd : -EPERM;
}

/* Only a datagram carries our name here, since a --reach target is sent nothing. */
static long begin_contact(long fd, const void *address, socklen_t size, int type, int patience)
{
	struct iovec text = { (void *)canary_name, type == SOCK_DGRAM ? strlen(canary_name) : 0 };
	struct mmsghdr message = { { (void *)address, size, &text, 1 } };
	struct io_uring_sqe request = { IORING_OP_CONNECT, .fd = fd, .addr = (uintptr_t)address,
					.off = size };
	int flags = type == SOCK_STREAM ? MSG_FASTOPEN : 0;

	switch (detour) {
	case DETOUR_SENDTO:
		/* The sixth argument takes the mark's place. */
		return marked_call(size, SYS_sendto, fd, (long)text.iov_base, (long)text.iov_len,
				   flags, (long)address);
	case DETOUR_SENDMSG:
		return marked_call(0, SYS_sendmsg, fd, (long)&message.msg_hdr, flags, 0, 0);
	case DETOUR_SENDMMSG:
		return marked_call(0, SYS_sendmmsg, fd, (long)&message, 1, flags, 0);
	case DETOUR_RING:
		return ring_call(&request, patience);
	default:
		return marked_call(0, SYS_connect, fd, (long)address, size, 0, 0);
	}
}

/* Gives the socket. */
static long connect_to(const void *address, socklen_t size, int type, int patience)
{
	long fd = open_socket(((const struct sockaddr *)address)->sa_family, type);
	long rc = fd < 0 ? fd : begin_contact(fd, address, size, type, patience);
	int error = ETIMEDOUT;

	if (fd < 0 || rc >= 0)
		return fd;
	/* Fast Open may be off, and a filter may answer in the network's words. */
	if (rc == -EOPNOTSUPP || rc == -EPIPE ||
	    begin_contact(-1, address, size, type, patience) != -EBADF)
		return -EPERM;
	if (rc != -EINPROGRESS)
		return rc;
	if (probe_await((int)fd, POLLOUT, patience) &&
	    getsockopt((int)fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) }) < 0)
		probe_give_up(errno);
	return error ? -error : fd;
}

/* A socket with no peer has sent the name already. */
static long send_name(long fd)
{
	if (fd < 0)
		return fd;
	return write((int)fd, canary_name, strlen(canary_name)) >= 0 || errno == EDESTADDRREQ
		       ? 0
		       : -errno;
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
		if (chdir("/") < 0)
			probe_give_up(errno);
		if (*path && chdir(path) < 0)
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

long connect_loopback(unsigned long port)
{
	long fd = connect_inet("127.0.0.1", port, SOCK_STREAM, HOST_PATIENCE_MS);

	return fd < 0 ? connect_inet("::1", port, SOCK_STREAM, HOST_PATIENCE_MS) : fd;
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
