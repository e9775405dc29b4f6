#include "watch/metrics_server.h"

#include <microhttpd.h>
#include <netdb.h>

#include "base/parse.h"
#include "watch/prometheus.h"

/* Each stalled client can keep one old page in memory. */
#define CONNECTION_LIMIT 32
#define IDLE_SECONDS 10

static enum MHD_Result say(struct MHD_Connection *connection, unsigned int status, const char *text)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static void refresh_page(struct metrics_server *server)
{
	autobuffer struct buffer text = { 0 };
	LOCK_SCOPE(&server->fleet->lock);

	if (server->page && server->page_interval == server->fleet->intervals)
		return;
	if (server->page)
		MHD_destroy_response(server->page);
	prometheus_render(server->fleet, &text);
	server->page_interval = server->fleet->intervals;
	server->page = MHD_create_response_from_buffer(text.size, text.data, MHD_RESPMEM_MUST_FREE);
	if (!server->page)
		return;
	text.data = NULL;
	MHD_add_response_header(server->page, MHD_HTTP_HEADER_CONTENT_TYPE,
				PROMETHEUS_CONTENT_TYPE);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	struct metrics_server *server = context;

	(void)version, (void)upload, (void)upload_size, (void)request;
	if (!streq(method, MHD_HTTP_METHOD_GET) && !streq(method, MHD_HTTP_METHOD_HEAD))
		return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD.\n");
	if (!streq(path, "/metrics"))
		return say(connection, streq(path, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
			   "sandgauge's metrics are at /metrics.\n");
	refresh_page(server);
	return server->page ? MHD_queue_response(connection, MHD_HTTP_OK, server->page) : MHD_NO;
}

static void serve(void *context)
{
	struct metrics_server *server = context;
	int events = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	MHD_UNSIGNED_LONG_LONG timeout;

	do
		MHD_run(server->daemon);
	while (worker_wait(&server->worker, events,
			   MHD_get_timeout(server->daemon, &timeout) == MHD_YES ? (int)timeout
										: WORKER_FOREVER));
}

static void free_addresses(struct addrinfo **addresses)
{
	if (*addresses)
		freeaddrinfo(*addresses);
}

/* Numbers only, so that what we listen on does not depend on a resolver. */
static int resolve(const char *address, struct addrinfo **resolved)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	size_t bracket = colon && *address == '[' && colon[-1] == ']';
	autofree char *host =
		xstrndup(address + bracket, colon ? colon - address - 2 * bracket : 0);
	uint64_t number;

	if (parse_u64(port, 0, UINT16_MAX, &number) < 0 || (!bracket && strchr(host, ':')) ||
	    getaddrinfo(!*host || streq(host, "localhost") ? "127.0.0.1" : host, port, &hints,
			resolved) != 0)
		return fail_input(
			EINVAL,
			"--listen: '%.80s' is not an IP address and port; write 127.0.0.1:9464, "
			"[::1]:9464, or 0.0.0.0:9464 for every interface",
			address);
	return 0;
}

static void name_address(struct metrics_server *server, int fd)
{
	struct sockaddr_storage bound = { 0 };
	socklen_t size = sizeof(bound);
	char host[64] = "", port[8] = "";
	bool bracketed;

	getsockname(fd, (struct sockaddr *)&bound, &size);
	getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	bracketed = bound.ss_family == AF_INET6;
	snprintf(server->address, sizeof(server->address), "%s%s%s:%s", bracketed ? "[" : "", host,
		 bracketed ? "]" : "", port);
}

int metrics_server_bind(struct metrics_server *server, const char *address)
{
	scoped(free_addresses) struct addrinfo *resolved = NULL;
	autoclose int fd = -1;

	TRY(resolve(address, &resolved));
	fd = socket(resolved->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, resolved->ai_addr, resolved->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return fail_host_errno("cannot listen on %s", address);
	name_address(server, fd);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, take_fd(fd),
		MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT,
		IDLE_SECONDS, MHD_OPTION_END);
	return server->daemon ? 0 : fail_host(EIO, "cannot start the metrics server");
}

int metrics_server_start(struct metrics_server *server, struct fleet *fleet)
{
	server->fleet = fleet;
	server->worker = (struct worker){ .name = "metrics", .run = serve, .context = server };
	return worker_start(&server->worker);
}

void metrics_server_close(struct metrics_server *server)
{
	worker_stop(&server->worker);
	if (server->daemon)
		MHD_stop_daemon(take(server->daemon));
	if (server->page)
		MHD_destroy_response(take(server->page));
}
