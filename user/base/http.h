/*
 * One HTTP exchange through libcurl, bounded in size and time. Only http and https are spoken.
 * Proxies come from the environment, except for loopback and Unix sockets.
 */
#pragma once

#include <time.h>

#include "base/buffer.h"

/* A multipart/form-data body that holds one file. */
struct http_form_file {
	const char *field, *name;
};

struct http_request {
	const char *method;	    /* GET if NULL */
	const char *url;	    /* over a Unix socket, "http://localhost/PATH" */
	const char *unix_socket;    /* optional */
	const char *const *headers; /* "Name: value"; ends with NULL; optional */
	const char *label; /* names the request in messages, where its URL is not to be shown */

	/* Sent as token_header followed by token, unless the token is NULL or empty. */
	const char *token_header; /* such as "Authorization: Bearer " */
	const char *token;

	const void *body;
	size_t body_size;
	const char *content_type;   /* application/json if NULL and there is a body */
	struct http_form_file form; /* with a field, the body goes as that file */

	uint64_t timeout;     /* for the whole exchange; 60 s if 0 */
	size_t reply_limit;   /* after decompression; 4 MiB if 0 */
	bool uninterruptible; /* for clean-up, which must go on after Ctrl-C */
	/* A GET then follows redirects within its own origin, without the token. */
	bool follow_redirects;
};

struct http_reply {
	int status;
	struct buffer body; /* the token is struck from it unless the status is 2xx */
	string_list headers;
};

#define autoreply scoped(http_reply_free)

/*
 * An error status is no failure here. Fails with -ECONNREFUSED (nothing was sent), -ETIMEDOUT,
 * -EFBIG, -EINTR (we were signalled), -ECONNRESET (the reply was cut) or -EIO, keeping what came.
 * `reply` must be zeroed or hold an earlier reply, which is freed.
 */
int http_send(const struct http_request *request, struct http_reply *reply);
/*
 * Fails unless the status is 2xx, with the server's own words: -EACCES for 401 and 403, -ENOENT for
 * 404, -EAGAIN for 429, else -EREMOTEIO.
 */
int http_check_status(const struct http_request *request, const struct http_reply *reply);
/* http_send(), then http_check_status(). */
int http_send_checked(const struct http_request *request, struct http_reply *reply);
void http_reply_free(struct http_reply *reply);

/* The first header of that name in any case, or NULL. */
const char *http_reply_header(const struct http_reply *reply, const char *name);
/* Seconds since 1970 for the date in a header, or -1. */
time_t http_parse_date(const char *text);
/* Overwrites each occurrence of the token, for a server's words that go into a message. */
void http_strike_token(char *text, size_t size, const char *token);

/* Fails, as bad input, for anything but an http or https URL with no user name or password. */
int http_check_url(const char *url);
bool http_is_loopback(const char *url);
bool http_same_origin(const char *left, const char *right);
/* Percent-encodes a path segment or a query value. The caller frees the result. */
char *http_escape(const char *text);
