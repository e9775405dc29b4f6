#include <poll.h>
#include <stdarg.h>

#include "adapters/drivers/service/service.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/signals.h"

#define THROTTLE_RETRIES 3
/* Striking a shorter token from a good reply would more likely spoil the reply. */
#define SHORTEST_STRUCK_TOKEN 8

int service_pause(const struct service *service, uint64_t duration)
{
	struct pollfd stop = { .fd = service->cleaning_up ? -1 : signals_fd(), .events = POLLIN };

	poll(&stop, 1, duration / MILLISECOND);
	return !service->cleaning_up && signals_received() ? fail_host(EINTR, "interrupted") : 0;
}

static void strike_tokens(const struct service *service, struct buffer *text)
{
	const char *const tokens[] = { service->token, service->guest_token };

	array_each(token, tokens)
		if (*token && strlen(*token) >= SHORTEST_STRUCK_TOKEN)
			http_strike_token(text->data, text->size, *token);
}

static uint64_t advised_wait(const struct http_reply *reply, int retries)
{
	const char *advice = http_reply_header(reply, "Retry-After");
	uint64_t seconds;

	if (advice && parse_u64(advice, 0, UINT32_MAX, &seconds) == 0)
		return seconds * SECOND;
	return SECOND << retries;
}

int service_send(const struct service *service, struct http_request request,
		 struct http_reply *reply)
{
	uint64_t deadline;

	request.timeout = request.timeout ?: service->timeout;
	request.uninterruptible |= service->cleaning_up;
	deadline = clock_now() + request.timeout;
	for (int retries = 0;; retries++) {
		uint64_t wait;

		TRY(http_send(&request, reply));
		strike_tokens(service, &reply->body);
		if (reply->status != 429 || retries == THROTTLE_RETRIES)
			break;
		wait = advised_wait(reply, retries);
		if (clock_now() + wait > deadline)
			break;
		TRY(service_pause(service, wait));
	}
	return http_check_status(&request, reply);
}

int service_send_json(const struct service *service, struct http_request request, const cJSON *body,
		      cJSON **reply)
{
	autofree char *text = body ? cJSON_PrintUnformatted(body) : NULL;
	autoreply struct http_reply answer = { 0 };

	request.body = text;
	request.body_size = text ? strlen(text) : 0;
	TRY(service_send(service, request, &answer));
	if (reply && json_parse(buffer_text(&answer.body), answer.body.size, reply) < 0)
		return fail_host(EPROTO, "%s did not answer in JSON: %s", service->spec->name,
				 error_message());
	return 0;
}

int service_call(const struct service *service, const char *method, const cJSON *body,
		 cJSON **reply, const char *path_format, ...)
{
	struct http_request request = {
		.method = method,
		.token_header = service->spec->token_header,
		.token = service->token,
	};
	autofree char *url = NULL;
	char path[512];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	request.url = url = xasprintf("%s%s", service->url, path);
	/* Such a failure may be saved in a document, and those hold no address. */
	request.label = service->id && !service->cleaning_up ? service->spec->name : NULL;
	return service_send_json(service, request, body, reply);
}
