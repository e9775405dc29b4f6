/*
 * What the products with an HTTP API share: the address and token, patient requests, and removing
 * the one sandbox that we created. Their sandbox->state is, or begins with, a struct service.
 */
#pragma once

#include "adapters/drivers/host_search.h"
#include "base/http.h"
#include "base/json.h"
#include "sandbox/sandbox.h"

struct service;

struct service_spec {
	const char *name;
	const char *url_variable, *url_example;
	const char *token_variable, *token_header; /* NULL where there is no authentication */
	const char *collection;			   /* DELETE on COLLECTION/ID destroys */
	const char *id_key; /* in the reply to a creation; NULL where our name is the id */
	/*
	 * Gives the id of the sandbox that we asked for under this name, for when the answer was
	 * lost. Fails with -ENOENT if there is none. Needed with an id_key.
	 */
	int (*find)(const struct service *service, const char *name, const char **id,
		    cJSON **reply);
	const char *gone_words; /* in an error that means 404, or NULL */
};

struct service {
	const struct service_spec *spec;
	char *url, *id;
	const char *token;
	char *guest_url, *guest_token; /* where commands and files go, if not to the API */
	uint64_t timeout;
	bool cleaning_up;
	pid_t pid; /* of the engine, where it is on this machine */
};

/* An environment variable; NULL if it is unset or empty. */
const char *service_variable(const char *name);
/* The URL without its last slashes, to be freed. */
char *service_base_url(const char *url);

/* Reads the address and the token. `fallback_url` is the last resort, or NULL. */
int service_open(struct sandbox *sandbox, const struct service_spec *spec,
		 const char *fallback_url);
/*
 * Creates the sandbox by a POST to `route`, and sets service->id. From here on, stop or sweep
 * removes it. Fails with -EBADR where the server does not take the request, and so made nothing.
 */
int service_create(struct sandbox *sandbox, const char *route, const cJSON *body, cJSON **reply);
/* Takes an address that the server named, unless it is less safe than the one the user gave. */
int service_set_guest_url(struct service *service, const char *url);
/* Waits until the guest runs a command. */
int service_await_guest(struct sandbox *sandbox);
/* Sets service->pid, or notes that the sandbox has no host side. */
int service_find_host(struct sandbox *sandbox, process_matcher *matches);

/* http_send_checked(), which waits out a few 429s and strikes our tokens from the reply. */
int service_send(const struct service *service, struct http_request request,
		 struct http_reply *reply);
/* The same with JSON both ways. `body` and `reply` may be NULL. */
int service_send_json(const struct service *service, struct http_request request, const cJSON *body,
		      cJSON **reply);
/* The same for a path of the API, with its token. */
printf_like(5) int service_call(const struct service *service, const char *method,
				const cJSON *body, cJSON **reply, const char *path_format, ...);
/* Sleeps. Fails with -EINTR if we are signalled, except during clean-up. */
int service_pause(const struct service *service, uint64_t duration);

/* Where a file of that name goes in the guest, to be freed. */
char *service_guest_path(const struct sandbox *sandbox, const char *name);
/* Runs a command of our own in the guest, and fails with its words unless it exits 0. */
int service_run_checked(struct sandbox *sandbox, const char *const *argv);

/* For struct adapter. */
int service_processes(struct sandbox *sandbox, host_processes *found);
void service_stop(struct sandbox *sandbox);
int service_sweep(const struct service_spec *spec, const char *directory);
