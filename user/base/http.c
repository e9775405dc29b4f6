#include "base/http.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <pthread.h>
#include <strings.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/signals.h"
#include "base/version.h"

#define DEFAULT_TIMEOUT (60 * SECOND)
#define DEFAULT_REPLY_LIMIT ((size_t)4 << 20)
#define HEADERS_LIMIT ((size_t)256 << 10)
#define REDIRECT_LIMIT 5
#define QUOTED_SIZE 300

/* clang-format off */
#define CURL_FUNCTIONS(X) \
	X(easy_cleanup) X(easy_escape) X(easy_getinfo) X(easy_init) X(easy_setopt) \
	X(easy_strerror) X(free) X(global_init) X(mime_addpart) X(mime_data) X(mime_filename) \
	X(mime_free) X(mime_init) X(mime_name) X(mime_type) X(multi_add_handle) X(multi_cleanup) \
	X(multi_info_read) X(multi_init) X(multi_perform) X(multi_poll) X(multi_remove_handle) \
	X(multi_strerror) X(slist_append) X(slist_free_all) X(url) X(url_cleanup) X(url_get) \
	X(url_set) X(getdate)
/* clang-format on */
#define POINTER(name) __typeof__(curl_##name) *(name);
#define LOOKUP(name) { "curl_" #name, &curl.name },

static struct {
	CURL_FUNCTIONS(POINTER)
} curl;

static const struct library_function functions[] = { CURL_FUNCTIONS(LOOKUP) };
static struct library libcurl = { "libcurl.so.4", "an HTTP request", functions,
				  ARRAY_SIZE(functions) };

struct exchange {
	const struct http_request *request;
	struct http_reply *reply;
	CURL *easy;
	CURLM *multi;
	curl_mime *form;
	struct curl_slist *headers;
	size_t headers_size;
	bool too_large;
	char detail[CURL_ERROR_SIZE];
};

static void free_url(CURLU **url)
{
	if (*url)
		curl.url_cleanup(*url);
}

/* NULL where the URL is malformed or lacks the part. */
static char *url_part(const char *text, CURLUPart which)
{
	scoped(free_url) CURLU *url = library_load(&libcurl) == 0 ? curl.url() : NULL;
	char *part, *copy;

	if (!url || curl.url_set(url, CURLUPART_URL, text, 0) ||
	    curl.url_get(url, which, &part, CURLU_DEFAULT_PORT))
		return NULL;
	copy = xstrdup(part);
	curl.free(part);
	return copy;
}

int http_check_url(const char *url)
{
	autofree char *scheme = url_part(url, CURLUPART_SCHEME);
	autofree char *user = url_part(url, CURLUPART_USER);

	TRY(library_load(&libcurl));
	/* Not quoted where it may hold a password. */
	if (user || (!scheme && strchr(url, '@')))
		return fail_input(EINVAL, "a URL must hold no user name or password");
	if (!streq(scheme, "http") && !streq(scheme, "https"))
		return fail_input(EINVAL, "'%.*s' is not an http:// or https:// URL",
				  (int)strcspn(url, "?"), url);
	return 0;
}

bool http_is_loopback(const char *url)
{
	autofree char *host = url_part(url, CURLUPART_HOST);
	struct in_addr address;

	if (!host)
		return false;
	for (char *letter = host; *letter; letter++)
		*letter = tolower((unsigned char)*letter);
	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return streq(host, "[::1]") || streq(host, "localhost") || ends_with(host, ".localhost");
}

bool http_same_origin(const char *left, const char *right)
{
	static const CURLUPart parts[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };

	array_each(part, parts) {
		autofree char *ours = url_part(left, *part), *theirs = url_part(right, *part);

		if (!ours || !theirs || strcasecmp(ours, theirs) != 0)
			return false;
	}
	return true;
}

char *http_escape(const char *text)
{
	char *escaped, *copy;

	/* The request that this is for will fail, and say why. */
	if (library_load(&libcurl) < 0)
		return xstrdup("");
	escaped = curl.easy_escape(NULL, text, 0);
	copy = xstrdup(escaped ?: "");
	curl.free(escaped);
	return copy;
}

time_t http_parse_date(const char *text)
{
	return library_load(&libcurl) == 0 ? curl.getdate(text, NULL) : -1;
}

void http_strike_token(char *text, size_t size, const char *token)
{
	size_t length = token ? strlen(token) : 0;
	char *found = text;

	while (text && length && (found = memmem(found, text + size - found, token, length))) {
		memset(found, '*', length);
		found += length;
	}
}

/* Names the request, without its query, before the message of a failure. */
static int fail_request(int rc, const struct http_request *request)
{
	autofree char *address = xasprintf(
		"%s %.*s%s%s", request->method ?: "GET", (int)strcspn(request->url, "?"),
		request->url, request->unix_socket ? " on " : "", request->unix_socket ?: "");
	autofree char *message = xasprintf("%s: %s", request->label ?: address, error_message());

	http_strike_token(message, strlen(message), request->token);
	return fail_host(-rc, "%s", message);
}

static size_t on_body(char *data, size_t one, size_t size, void *context)
{
	struct exchange *exchange = context;
	size_t limit = exchange->request->reply_limit ?: DEFAULT_REPLY_LIMIT;

	size *= one;
	if (size > limit - exchange->reply->body.size) {
		exchange->too_large = true;
		return 0;
	}
	buffer_append(&exchange->reply->body, data, size);
	return size;
}

static size_t on_header(char *data, size_t one, size_t size, void *context)
{
	struct exchange *exchange = context;
	size_t length = size * one;
	char *line;

	exchange->headers_size += length;
	if (exchange->headers_size > HEADERS_LIMIT) {
		exchange->too_large = true;
		return 0;
	}
	while (length && isspace((unsigned char)data[length - 1]))
		length--;
	line = xstrndup(data, length);
	http_strike_token(line, strlen(line), exchange->request->token);
	/* A proxy's answer or a 100 Continue may come first. */
	if (starts_with(line, "HTTP/"))
		string_list_free(&exchange->reply->headers);
	*vec_push(&exchange->reply->headers) = line;
	return size * one;
}

static int add_header(struct exchange *exchange, const char *start, const char *rest)
{
	autofree char *line = xasprintf("%s%s", start, rest);
	struct curl_slist *longer;

	for (const char *letter = line; *letter; letter++)
		if (iscntrl((unsigned char)*letter))
			return fail_input(EINVAL, "the %.*s header would hold a control character",
					  (int)strcspn(line, ":"), line);
	longer = curl.slist_append(exchange->headers, line);
	if (!longer)
		return fail_host(ENOMEM, "out of memory");
	exchange->headers = longer;
	return 0;
}

static int set_headers(struct exchange *exchange)
{
	const struct http_request *request = exchange->request;

	/* Waiting for a 100 Continue costs a second with a server that sends none. */
	TRY(add_header(exchange, "Expect:", ""));
	TRY(add_header(exchange, "User-Agent: sandgauge/", sandgauge_version));
	for (const char *const *header = request->headers; header && *header; header++)
		TRY(add_header(exchange, *header, ""));
	if (request->token && *request->token)
		TRY(add_header(exchange, request->token_header, request->token));
	if (request->body && !request->form.field)
		TRY(add_header(exchange,
			       "Content-Type: ", request->content_type ?: "application/json"));
	curl.easy_setopt(exchange->easy, CURLOPT_HTTPHEADER, exchange->headers);
	return 0;
}

static void set_body(struct exchange *exchange)
{
	const struct http_request *request = exchange->request;

	if (request->form.field) {
		curl_mimepart *part;

		exchange->form = curl.mime_init(exchange->easy);
		part = curl.mime_addpart(exchange->form);
		curl.mime_name(part, request->form.field);
		curl.mime_filename(part, request->form.name);
		curl.mime_type(part, request->content_type ?: "application/octet-stream");
		curl.mime_data(part, request->body ?: "", request->body_size);
		curl.easy_setopt(exchange->easy, CURLOPT_MIMEPOST, exchange->form);
	} else if (request->body) {
		curl.easy_setopt(exchange->easy, CURLOPT_POSTFIELDSIZE_LARGE,
				 (curl_off_t)request->body_size);
		curl.easy_setopt(exchange->easy, CURLOPT_POSTFIELDS, request->body);
	}
	curl.easy_setopt(exchange->easy, CURLOPT_CUSTOMREQUEST, request->method ?: "GET");
}

static void set_transport(struct exchange *exchange, uint64_t timeout)
{
	const struct http_request *request = exchange->request;
	CURL *easy = exchange->easy;

	curl.easy_setopt(easy, CURLOPT_URL, request->url);
	curl.easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	curl.easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
	if (request->unix_socket || http_is_loopback(request->url))
		curl.easy_setopt(easy, CURLOPT_PROXY, "");
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(timeout / MILLISECOND + 1));
	curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->detail);
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
	curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl.easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
}

static int explain(const struct exchange *exchange, CURLcode code)
{
	const struct http_request *request = exchange->request;
	const char *detail = *exchange->detail ? exchange->detail : curl.easy_strerror(code);
	long cause = 0;

	if (exchange->too_large)
		return fail_host(EFBIG, "the reply is larger than the limit of %zu KiB",
				 (request->reply_limit ?: DEFAULT_REPLY_LIMIT) >> 10);
	switch (code) {
	case CURLE_OK:
		return 0;
	case CURLE_OPERATION_TIMEDOUT:
		return fail_host(ETIMEDOUT, "timed out after %g s",
				 (double)(request->timeout ?: DEFAULT_TIMEOUT) / SECOND);
	case CURLE_COULDNT_CONNECT:
		curl.easy_getinfo(exchange->easy, CURLINFO_OS_ERRNO, &cause);
		return fail_host(ECONNREFUSED, "cannot connect: %s",
				 cause ? strerror(cause) : detail);
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_PEER_FAILED_VERIFICATION:
		return fail_host(ECONNREFUSED, "cannot connect: %s", detail);
	case CURLE_PARTIAL_FILE:
	case CURLE_GOT_NOTHING:
	case CURLE_RECV_ERROR:
	case CURLE_HTTP2_STREAM:
		return fail_host(ECONNRESET, "the reply was cut short (%s)", detail);
	default:
		return fail_host(EIO, "%s", detail);
	}
}

static int transfer(struct exchange *exchange)
{
	bool stoppable = !exchange->request->uninterruptible;
	struct curl_waitfd stop = { .fd = signals_fd(), .events = CURL_WAIT_POLLIN };
	CURLMcode code = curl.multi_add_handle(exchange->multi, exchange->easy);
	const CURLMsg *outcome;
	int running = 1, queued;

	while (!code && running) {
		if (stoppable && signals_received())
			return fail_host(EINTR, "interrupted");
		code = curl.multi_perform(exchange->multi, &running);
		if (!code && running)
			code = curl.multi_poll(exchange->multi, &stop, stoppable && stop.fd >= 0,
					       1000, NULL);
	}
	outcome = code ? NULL : curl.multi_info_read(exchange->multi, &queued);
	if (!outcome)
		return fail_host(EIO, "libcurl: %s", curl.multi_strerror(code));
	return explain(exchange, outcome->data.result);
}

static void exchange_free(struct exchange *exchange)
{
	if (!exchange->multi && !exchange->easy)
		return;
	if (exchange->multi && exchange->easy)
		curl.multi_remove_handle(exchange->multi, exchange->easy);
	curl.easy_cleanup(exchange->easy);
	curl.multi_cleanup(exchange->multi);
	curl.mime_free(exchange->form);
	curl.slist_free_all(exchange->headers);
}

static void start_library(void)
{
	curl.global_init(CURL_GLOBAL_DEFAULT);
}

/* `redirect` gets the absolute URL that a 3xx reply points to. */
static int send_once(const struct http_request *request, uint64_t timeout, struct http_reply *reply,
		     char **redirect)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	scoped(exchange_free) struct exchange exchange = { .request = request, .reply = reply };
	char *location = NULL;
	long status = 0;
	int rc;

	http_reply_free(reply);
	TRY(http_check_url(request->url));
	pthread_once(&started, start_library);
	exchange.easy = curl.easy_init();
	exchange.multi = curl.multi_init();
	if (!exchange.easy || !exchange.multi)
		return fail_host(ENOMEM, "cannot start libcurl");
	TRY(set_headers(&exchange));
	set_body(&exchange);
	set_transport(&exchange, timeout);

	rc = transfer(&exchange);
	curl.easy_getinfo(exchange.easy, CURLINFO_RESPONSE_CODE, &status);
	curl.easy_getinfo(exchange.easy, CURLINFO_REDIRECT_URL, &location);
	reply->status = status;
	*redirect = location ? xstrdup(location) : NULL;
	return rc < 0 ? fail_request(rc, request) : 0;
}

int http_send(const struct http_request *request, struct http_reply *reply)
{
	uint64_t deadline = clock_now() + (request->timeout ?: DEFAULT_TIMEOUT);
	bool follows = request->follow_redirects && streq(request->method ?: "GET", "GET");
	struct http_request hop = *request;
	autofree char *url = NULL;

	for (int hops = 0;; hops++) {
		autofree char *next = NULL;
		uint64_t now = clock_now();
		int rc = send_once(&hop, deadline > now ? deadline - now : 0, reply, &next);

		if (reply->status / 100 != 2)
			http_strike_token(reply->body.data, reply->body.size, request->token);
		if (rc < 0 || !follows || !next || hops == REDIRECT_LIMIT ||
		    !http_same_origin(request->url, next))
			return rc;
		free(url);
		url = take(next);
		http_strike_token(url, strlen(url), request->token);
		hop.url = url;
		hop.token = NULL;
	}
}

int http_check_status(const struct http_request *request, const struct http_reply *reply)
{
	static const struct {
		int first, last, code;
		const char *meaning;
	} meanings[] = {
		{ 300, 399, EREMOTEIO, "a redirect, which is not followed" },
		{ 401, 401, EACCES, "the credentials were refused" },
		{ 403, 403, EACCES, "forbidden" },
		{ 404, 404, ENOENT, "not found" },
		{ 429, 429, EAGAIN, "too many requests" },
		{ 500, 599, EREMOTEIO, "the server failed" },
		{ 0, 999, EREMOTEIO, "the request was refused" },
	};
	const char *words = buffer_text(&reply->body);
	size_t length = strnlen(words, QUOTED_SIZE);
	__auto_type row = &meanings[0];

	if (reply->status / 100 == 2)
		return 0;
	while (row < &meanings[ARRAY_SIZE(meanings) - 1] &&
	       (reply->status < row->first || reply->status > row->last))
		row++;
	while (length && isspace((unsigned char)words[length - 1]))
		length--;
	return fail_request(fail_host(row->code, "HTTP %d, %s%s%.*s", reply->status, row->meaning,
				      length ? ": " : "", (int)length, words),
			    request);
}

int http_send_checked(const struct http_request *request, struct http_reply *reply)
{
	TRY(http_send(request, reply));
	return http_check_status(request, reply);
}

void http_reply_free(struct http_reply *reply)
{
	buffer_free(&reply->body);
	string_list_free(&reply->headers);
	reply->status = 0;
}

const char *http_reply_header(const struct http_reply *reply, const char *name)
{
	size_t length = strlen(name);

	vec_each(line, &reply->headers)
		if (strncasecmp(*line, name, length) == 0 && (*line)[length] == ':')
			return *line + length + 1 + strspn(*line + length + 1, " \t");
	return NULL;
}
