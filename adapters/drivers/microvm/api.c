#include "adapters/drivers/microvm/api.h"

#include "base/clock.h"
#include "base/http.h"

#define REPLY_LIMIT ((size_t)64 << 10)
#define VERSION_LENGTH_LIMIT 64
#define DYING_TIME (200 * MILLISECOND)

struct call {
	const char *method, *route, *body;
	struct http_reply reply;
};

static void call_free(struct call *call)
{
	http_reply_free(&call->reply);
}

char *vmm_api_socket(const struct sandbox *sandbox)
{
	const struct microvm *microvm = sandbox->state;

	return xasprintf("%s/api", microvm->sockets);
}

static int send_call(struct sandbox *sandbox, void *context)
{
	struct microvm *microvm = sandbox->state;
	struct call *call = context;
	autofree char *socket = vmm_api_socket(sandbox);
	autofree char *url = xasprintf("http://localhost%s", call->route);
	const struct http_request request = {
		.method = call->method,
		.url = url,
		.unix_socket = socket,
		.body = call->body,
		.body_size = call->body ? strlen(call->body) : 0,
		.timeout = sandbox->options.timeout,
		.reply_limit = REPLY_LIMIT,
	};
	int rc = http_send_checked(&request, &call->reply);
	autofree char *message = NULL;

	if (rc != -ECONNRESET)
		return rc;
	/* If the VMM died of the request, its last words say more than the cut reply. */
	message = xstrdup(error_message());
	if (channel_pause(&microvm->channel, DYING_TIME) < 0)
		return fail_context(rc, "%s", message);
	return fail_host(ECONNRESET, "%s", message);
}

int vmm_api_await(struct sandbox *sandbox, const char *route, const char *key)
{
	scoped(call_free) struct call call = { "GET", route };
	autojson cJSON *reply = NULL;
	const char *version;
	int rc;

	TRY(microvm_retry(sandbox, send_call, &call));
	rc = json_parse(buffer_text(&call.reply.body), call.reply.body.size, &reply);
	version = rc < 0 ? NULL : json_string(reply, key);
	if (!version || !*version || strlen(version) > VERSION_LENGTH_LIMIT)
		return fail_host(EPROTO,
				 "the reply to GET %s has no \"%s\"; is %s the right program?",
				 route, key, sandbox->engine_path);
	sandbox->version = xstrdup(version);
	return 0;
}

int vmm_api_put(struct sandbox *sandbox, const char *route,
		void (*write_members)(struct json_writer *json, const struct microvm *microvm))
{
	scoped(call_free) struct call call = { "PUT", route };
	autofree char *body = NULL;
	size_t size;

	if (write_members) {
		autofclose FILE *out = xopen_memstream(&body, &size);
		struct json_writer json = { .out = out, .one_line = true };

		json_open_object(&json, NULL);
		write_members(&json, sandbox->state);
		json_close_object(&json);
	}
	call.body = body;
	return send_call(sandbox, &call);
}
