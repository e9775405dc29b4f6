#include "watch/metrics_server.h"

#include <microhttpd.h>
#include <netdb.h>

#include "base/library.h"
#include "base/parse.h"
#include "watch/prometheus.h"

/*
 * A newcomer is never turned away: past these limits the oldest client is dropped. Clients that
 * have yet to ask are limited apart from those being answered, so they cannot cut a scrape short.
 */
#define CLIENT_LIMIT 128
#define OLD_PAGE_LIMIT 16 /* a client that stalls keeps its page in memory */
#define IDLE_SECONDS 10
/* After it has run out of descriptors, libmicrohttpd listens again only when it is next run. */
#define LONGEST_WAIT_MS 1000

/* clang-format off */
#define MHD_FUNCTIONS(X) \
	X(add_response_header) X(create_response_from_buffer) X(destroy_response) \
	X(get_connection_info) X(get_daemon_info) X(get_timeout) X(queue_response) X(run) \
	X(start_daemon) X(stop_daemon)
/* clang-format on */
#define POINTER(name) __typeof__(MHD_##name) *(name);
#define LOOKUP(name) { "MHD_" #name, &mhd.name },

static struct {
	MHD_FUNCTIONS(POINTER)
} mhd;

static const struct library_function functions[] = { MHD_FUNCTIONS(LOOKUP) };
static struct library libmicrohttpd = { "libmicrohttpd.so.12", "--listen", functions,
					ARRAY_SIZE(functions) };

static bool forget(client_list *clients, const struct MHD_Connection *connection)
{
	vec_each(client, clients) {
		if (client->connection != connection)
			continue;
		clients->count--;
		memmove(client, client + 1,
			(clients->items + clients->count - client) * sizeof(*client));
		return true;
	}
	return false;
}

/* libmicrohttpd sees the end of the stream, and frees the connection. */
static void drop_oldest(client_list *clients)
{
	struct MHD_Connection *connection = clients->items[0].connection;
	int fd = mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	shutdown(fd, SHUT_RDWR);
	forget(clients, connection);
}

static void admit(client_list *clients, struct metrics_client client)
{
	*vec_push(clients) = client;
	while (clients->count > CLIENT_LIMIT ||
	       client.page - clients->items[0].page >= OLD_PAGE_LIMIT)
		drop_oldest(clients);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **unused,
			  enum MHD_ConnectionNotificationCode code)
{
	struct metrics_server *server = context;

	(void)unused;
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		admit(&server->silent, (struct metrics_client){ connection });
	else if (!forget(&server->silent, connection))
		forget(&server->reading, connection);
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned int status,
				 const char *text)
{
	struct MHD_Response *response =
		mhd.create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		mhd.add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = mhd.queue_response(connection, status, response);
	mhd.destroy_response(response);
	return result;
}

static void refresh_page(struct metrics_server *server)
{
	autobuffer struct buffer text = { 0 };
	LOCK_SCOPE(&server->fleet->lock);

	if (server->page && server->page_interval == server->fleet->intervals)
		return;
	if (server->page)
		mhd.destroy_response(server->page);
	prometheus_render(server->fleet, &text);
	server->page_interval = server->fleet->intervals;
	server->pages++;
	server->page = mhd.create_response_from_buffer(text.size, text.data, MHD_RESPMEM_MUST_FREE);
	if (!server->page)
		return;
	text.data = NULL;
	mhd.add_response_header(server->page, MHD_HTTP_HEADER_CONTENT_TYPE,
				PROMETHEUS_CONTENT_TYPE);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	struct metrics_server *server = context;

	(void)version, (void)upload, (void)upload_size, (void)request;
	if (!streq(method, MHD_HTTP_METHOD_GET) && !streq(method, MHD_HTTP_METHOD_HEAD))
		return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD.\n");
	if (!streq(path, "/metrics"))
		return send_text(connection, streq(path, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
				 "sandgauge's metrics are at /metrics.\n");
	refresh_page(server);
	if (forget(&server->silent, connection))
		admit(&server->reading, (struct metrics_client){ connection, server->pages });
	return server->page ? mhd.queue_response(connection, MHD_HTTP_OK, server->page) : MHD_NO;
}

static void serve(void *context)
{
	struct metrics_server *server = context;
	int events = mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	MHD_UNSIGNED_LONG_LONG timeout;

	do {
		mhd.run(server->daemon);
		if (mhd.get_timeout(server->daemon, &timeout) != MHD_YES ||
		    timeout > LONGEST_WAIT_MS)
			timeout = LONGEST_WAIT_MS;
	} while (worker_wait(&server->worker, events, (int)timeout));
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
	TRY(library_load(&libmicrohttpd));
	fd = socket(resolved->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, resolved->ai_addr, resolved->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return fail_host_errno("cannot listen on %s", address);
	name_address(server, fd);
	server->daemon = mhd.start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, take_fd(fd),
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_CONNECTION_TIMEOUT,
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
		mhd.stop_daemon(take(server->daemon));
	if (server->page)
		mhd.destroy_response(take(server->page));
	vec_free(&server->silent);
	vec_free(&server->reading);
}
