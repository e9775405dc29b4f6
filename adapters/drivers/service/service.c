#include "adapters/drivers/service/service.h"

#include <zlib.h>

#include "base/clock.h"
#include "base/signals.h"
#include "sandbox/run_directory.h"

#define ID_LIMIT 128
#define DESTROY_PATIENCE (30 * SECOND)
#define SWEEP_TIMEOUT (10 * SECOND)
/* In seconds: how long an unanswered request may still be carried out, and when we stop trying. */
#define LATE_CREATION_WINDOW 600
#define GIVE_UP_AFTER 86400

/* The values of the "stage" note. */
#define STAGE_UNANSWERED "unanswered"
#define STAGE_ANSWERED "answered"
#define STAGE_CLEAN "clean"

const char *service_variable(const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	return value && *value ? value : NULL;
}

char *service_base_url(const char *url)
{
	size_t length = strlen(url);

	while (length && url[length - 1] == '/')
		length--;
	return xstrndup(url, length);
}

/* An id goes into a path. An empty one, "..", "#" or "?" could turn a DELETE on every sandbox. */
static int set_id(struct service *service, const char *id)
{
	size_t length = id ? strlen(id) : 0;

	if (!length || length > ID_LIMIT ||
	    strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") !=
		    length)
		return fail_host(EPROTO, "%s gave no usable sandbox id", service->spec->name);
	service->id = xstrdup(id);
	return 0;
}

/* Too few bits to give the token away, and enough to keep another one from this address. */
static char *token_digest(const char *directory, const char *token)
{
	autofree char *salted = xasprintf("%s%s", run_directory_id(directory), token ?: "");

	return xasprintf("%05lx", crc32(0, (const Bytef *)salted, strlen(salted)) >> 12);
}

int service_open(struct sandbox *sandbox, const struct service_spec *spec, const char *fallback_url)
{
	const char *url = sandbox->options.url ?: service_variable(spec->url_variable) ?: fallback_url;
	struct service *service = sandbox->state;

	service->spec = spec;
	service->timeout = sandbox->options.timeout;
	service->token = service_variable(spec->token_variable);
	if (!url)
		return fail_input(EDESTADDRREQ, "say where %s is: give --url%s%s, such as %s",
				  spec->name, spec->url_variable ? " or set " : "",
				  spec->url_variable ?: "", spec->url_example);
	TRY(http_check_url(url));
	/* What follows either would not be part of the path. */
	if (strpbrk(url, "?#"))
		return fail_input(EINVAL, "the URL of %s must have no query or fragment",
				  spec->name);
	if (spec->token_variable && !service->token)
		return fail_input(ENOKEY,
				  "set %s to your API key (sudo drops it without "
				  "--preserve-env=%s)",
				  spec->token_variable, spec->token_variable);
	if (service->token && strncasecmp(url, "https:", 6) != 0 && !http_is_loopback(url))
		notice("the API key will cross the network unencrypted");
	service->url = service_base_url(url);
	return 0;
}

static const char *stage_after(int rc, int status)
{
	if (rc == -ECONNREFUSED || status / 100 == 3 || status / 100 == 4 ||
	    (rc < 0 && error_status() == STATUS_BAD_INPUT))
		return STAGE_CLEAN;
	/* A gateway that gave up says nothing of the server behind it. */
	return status && status != 502 && status != 504 ? STAGE_ANSWERED : STAGE_UNANSWERED;
}

int service_create(struct sandbox *sandbox, const char *route, const cJSON *body, cJSON **reply)
{
	struct service *service = sandbox->state;
	const struct service_spec *spec = service->spec;
	autofree char *url = xasprintf("%s%s", service->url, route);
	autofree char *digest = token_digest(sandbox->directory, service->token);
	autofree char *now = xasprintf("%lld", (long long)time(NULL));
	autofree char *text = cJSON_PrintUnformatted(body);
	autoreply struct http_reply answer = { 0 };
	/* Even after Ctrl-C we wait for the answer, to learn what there is to remove. */
	struct http_request request = {
		.method = "POST",
		.url = url,
		.token_header = spec->token_header,
		.token = service->token,
		.body = text,
		.body_size = strlen(text),
		.uninterruptible = true,
	};
	int rc;

	TRY(run_note_write(sandbox->directory, "url", service->url));
	TRY(run_note_write(sandbox->directory, "token-mark", digest));
	TRY(run_note_write(sandbox->directory, "asked", now));
	TRY(run_note_write(sandbox->directory, "stage", STAGE_UNANSWERED));
	rc = service_send(service, request, &answer);
	TRY(run_note_write(sandbox->directory, "stage", stage_after(rc, answer.status)));
	if (rc == -EACCES && spec->token_variable)
		return fail_context(rc, "check %s", spec->token_variable);
	if (rc < 0 && (answer.status == 400 || answer.status == 404 || answer.status == 405))
		return -EBADR;
	TRY(rc);
	if (json_parse(buffer_text(&answer.body), answer.body.size, reply) < 0)
		return fail_host(EPROTO, "%s did not answer in JSON: %s", url, error_message());
	TRY(set_id(service, spec->id_key ? json_string(*reply, spec->id_key) : sandbox->id));
	TRY(run_note_write(sandbox->directory, "id", service->id));
	return signals_received() ? fail_host(EINTR, "interrupted") : 0;
}

int service_set_guest_url(struct service *service, const char *url)
{
	const char *name = service->spec->name;

	if (http_check_url(url) < 0 || strpbrk(url, "?#"))
		return fail_host(EPROTO, "%s gave no usable address for the sandbox", name);
	if (strncasecmp(service->url, "https:", 6) == 0 && strncasecmp(url, "https:", 6) != 0)
		return fail_host(EPROTO, "%s is on https but puts the sandbox at %s", name, url);
	if (http_is_loopback(service->url) != http_is_loopback(url))
		return fail_host(EPROTO, "%s is %s this machine but puts the sandbox at %s", name,
				 http_is_loopback(url) ? "not on" : "on", url);
	service->guest_url = service_base_url(url);
	return 0;
}

int service_find_host(struct sandbox *sandbox, process_matcher *matches)
{
	struct service *service = sandbox->state;
	int rc = host_search(matches, service->id, &service->pid);

	if (rc == -ESRCH)
		sandbox->no_host_side = "no process of the sandbox is visible on this machine; "
					"for the host's side, audit as root where it runs";
	else if (rc == -ENOTUNIQ)
		sandbox->no_host_side = "several processes on this machine claim to be the sandbox";
	else
		return rc;
	sandbox->version_opaque = true;
	return 0;
}

int service_processes(struct sandbox *sandbox, host_processes *found)
{
	const struct service *service = sandbox->state;

	return host_processes_add_tree(found, service->pid, ROLE_ENGINE,
				       sandbox->class == SANDBOX_CONTAINER ? ROLE_WORKLOAD
									   : ROLE_HELPER);
}

char *service_guest_path(const struct sandbox *sandbox, const char *name)
{
	return xasprintf("/tmp/%s-%s", sandbox->id, name);
}

int service_run_checked(struct sandbox *sandbox, const char *const *argv)
{
	scoped(child_result_free) struct child_result result = { 0 };
	const struct guest_command command = {
		.argv = argv,
		.timeout = sandbox->options.timeout,
		.output_limit = 64 << 10,
	};

	TRY(sandbox->adapter->run(sandbox, &command, &result));
	if (result.status != 0)
		return fail_host(ECHILD, "%s exited with status %d in the guest: %.300s", argv[0],
				 result.status, buffer_text(&result.err));
	return 0;
}

int service_await_guest(struct sandbox *sandbox)
{
	const struct service *service = sandbox->state;
	uint64_t deadline = clock_now() + service->timeout;

	for (uint64_t wait = 100 * MILLISECOND;; wait *= 2) {
		int rc = service_run_checked(sandbox, ARGV("true"));

		if (rc == 0 || rc == -EINTR)
			return rc;
		/* A proxy answers with an error of its own until the guest's daemon listens. */
		if (rc != -EREMOTEIO || clock_now() + wait > deadline)
			return fail_context(rc, "the sandbox did not start");
		TRY(service_pause(service, wait));
	}
}

/* Fails with -ENOENT where there is no such sandbox. */
static int destroy(struct service *service, const char *name)
{
	const struct service_spec *spec = service->spec;
	autojson cJSON *listing = NULL;
	int rc;

	if (!service->id) {
		const char *id = name;

		if (spec->id_key)
			TRY(spec->find(service, name, &id, &listing));
		TRY(set_id(service, id));
	}
	rc = service_call(service, "DELETE", NULL, NULL, "%s/%s", spec->collection, service->id);
	if (rc == -EREMOTEIO && spec->gone_words && strstr(error_message(), spec->gone_words))
		return -ENOENT;
	return rc;
}

static time_t seconds_since_asking(const char *directory)
{
	autofree char *asked = run_note_read(directory, "asked");

	return asked ? time(NULL) - strtoll(asked, NULL, 10) : 0;
}

static bool is_clean(const char *directory)
{
	autofree char *stage = run_note_read(directory, "stage");

	return !stage || streq(stage, STAGE_CLEAN);
}

/* Fails with -EINPROGRESS where there is nothing yet, but the server may be at work on it. */
static int clean_up(struct service *service, const char *directory)
{
	autofree char *stage = run_note_read(directory, "stage");
	int rc = destroy(service, run_directory_id(directory));

	if (rc == -ENOENT && streq(stage, STAGE_UNANSWERED) &&
	    seconds_since_asking(directory) < LATE_CREATION_WINDOW)
		return fail_host(EINPROGRESS, "%s never answered, and may yet create it",
				 service->spec->name);
	if (rc < 0 && rc != -ENOENT)
		return rc;
	return run_note_write(directory, "stage", STAGE_CLEAN);
}

static void service_free(struct service *service)
{
	free(service->url);
	free(service->id);
	free(service->guest_url);
	free(service->guest_token);
}

void service_stop(struct sandbox *sandbox)
{
	struct service *service = sandbox->state;
	uint64_t deadline = clock_now() + (service->timeout < DESTROY_PATIENCE ? service->timeout
									       : DESTROY_PATIENCE);

	service->cleaning_up = true;
	/* A server may refuse while the sandbox changes state. sweep() reports a last failure. */
	for (uint64_t wait = 100 * MILLISECOND; !is_clean(sandbox->directory); wait *= 2) {
		int rc = clean_up(service, sandbox->directory);

		if (rc == 0 || rc == -EACCES || rc == -ECONNREFUSED ||
		    clock_now() + wait > deadline)
			break;
		service_pause(service, wait);
	}
	service_free(service);
}

int service_sweep(const struct service_spec *spec, const char *directory)
{
	scoped(service_free) struct service service = {
		.spec = spec,
		.url = run_note_read(directory, "url"),
		.token = service_variable(spec->token_variable),
		.timeout = SWEEP_TIMEOUT,
		.cleaning_up = true,
	};
	autofree char *noted_digest = run_note_read(directory, "token-mark");
	autofree char *digest = token_digest(directory, service.token);
	autofree char *id = run_note_read(directory, "id");
	int rc = 0;

	if (!service.url || is_clean(directory))
		return 0;
	if (!streq(digest, noted_digest))
		rc = fail_host(ENOKEY, "%s is not the key that created it", spec->token_variable);
	else if (id)
		rc = set_id(&service, id);
	rc = rc ?: clean_up(&service, directory);
	if (rc == 0)
		return 0;
	error_prefix("the %s sandbox %s may be left", spec->name,
		     id ?: run_directory_id(directory));
	if (seconds_since_asking(directory) < GIVE_UP_AFTER)
		return rc;
	notice("%s; giving up on it", error_message());
	return 0;
}
