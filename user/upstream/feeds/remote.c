#include "upstream/feeds/remote.h"

#include <ctype.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/terminal.h"

#define REQUEST_TIMEOUT (120 * SECOND)
#define LONGEST_WAIT_SECONDS (366 * 86400LL)

struct remote_kind {
	const char *name, *title;
	const char *url, *url_variable;
	const char *token_variable, *token_header;
	const char *headers[3];
	uint64_t interval, interval_with_token;
	uint64_t throttled_wait; /* where it throttles us and does not say for how long */
};

static const struct remote_kind kinds[REMOTE_COUNT] = {
	[REMOTE_OSV] = { "osv", "OSV", "https://api.osv.dev", "SANDGAUGE_OSV_URL" },
	[REMOTE_NVD] = { "nvd", "NVD", "https://services.nvd.nist.gov", "SANDGAUGE_NVD_URL",
			 "NVD_API_KEY", "apiKey: ", .interval = 6100 * MILLISECOND,
			 .interval_with_token = 700 * MILLISECOND },
	[REMOTE_GITHUB] = { "github",
			    "GitHub",
			    "https://api.github.com",
			    "SANDGAUGE_GITHUB_URL",
			    "GITHUB_TOKEN",
			    "Authorization: Bearer ",
			    { "Accept: application/vnd.github+json",
			      "X-GitHub-Api-Version: 2022-11-28" },
			    .throttled_wait = 60 * SECOND },
	[REMOTE_CVE] = { "cve", "CVE Services", "https://cveawg.mitre.org", "SANDGAUGE_CVE_URL" },
	[REMOTE_KEV] = { "kev", "CISA", "https://www.cisa.gov/sites/default/files/feeds",
			 "SANDGAUGE_KEV_URL" },
};

const char *remote_name(enum remote_id id)
{
	return kinds[id].name;
}

const char *remote_title(enum remote_id id)
{
	return kinds[id].title;
}

bool remote_is_mirrored(enum remote_id id, const struct remote_settings *settings)
{
	return settings->urls[id] || environment_value(kinds[id].url_variable);
}

int remote_open(struct remote *service, enum remote_id id, const struct remote_settings *settings)
{
	const struct remote_kind *kind = &kinds[id];
	const char *url = settings->urls[id] ?: environment_value(kind->url_variable) ?: kind->url;
	int rc = http_check_url(url);

	*service = (struct remote){ kind, settings, xstrdup(url),
				    environment_value(kind->token_variable) };
	if (rc < 0)
		return fail_context(rc, "the URL of %s", kind->title);
	while (ends_with(service->base, "/"))
		service->base[strlen(service->base) - 1] = '\0';
	if (service->token && strncasecmp(url, "https:", 6) != 0 && !http_is_loopback(url)) {
		notice("%s is not sent over plain HTTP", kind->token_variable);
		service->token = NULL;
	}
	/* The pace is the real service's rule, and no mirror's. */
	if (http_same_origin(url, kind->url))
		service->interval = service->token ? kind->interval_with_token : kind->interval;
	if (id == REMOTE_NVD && settings->nvd_interval)
		service->interval = settings->nvd_interval;
	return 0;
}

void remote_close(struct remote *service)
{
	free_pointee(&service->base);
}

void remote_reply_free(struct remote_reply *answer)
{
	json_free(&answer->json);
	free_pointee(&answer->next);
}

static void sleep_for(uint64_t duration)
{
	struct timespec left = clock_timespec(duration);

	TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}

static bool is_throttled(const struct remote *service, const struct http_reply *reply)
{
	return reply->status == 429 ||
	       (reply->status == 403 &&
		(service->kind == &kinds[REMOTE_NVD] || http_reply_header(reply, "retry-after") ||
		 streq(http_reply_header(reply, "x-ratelimit-remaining"), "0") ||
		 strcasestr(buffer_text(&reply->body), "rate limit")));
}

static uint64_t seconds_as_wait(long long seconds)
{
	return (seconds < 0			 ? 0
		: seconds < LONGEST_WAIT_SECONDS ? seconds
						 : LONGEST_WAIT_SECONDS) *
	       SECOND;
}

static uint64_t wait_before_retry(const struct remote *service, const struct http_reply *reply,
				  uint64_t attempt)
{
	const char *after = http_reply_header(reply, "retry-after");
	const char *reset = http_reply_header(reply, "x-ratelimit-reset");
	uint64_t first = service->interval ?: SECOND;

	if (after && isdigit((unsigned char)*after))
		return seconds_as_wait(strtoll(after, NULL, 10));
	if (after && http_parse_date(after) > 0)
		return seconds_as_wait(http_parse_date(after) - time(NULL));
	if (reset && isdigit((unsigned char)*reset) &&
	    streq(http_reply_header(reply, "x-ratelimit-remaining"), "0"))
		return seconds_as_wait(strtoll(reset, NULL, 10) - time(NULL) + 1);
	if (is_throttled(service, reply) && service->kind->throttled_wait)
		first = service->kind->throttled_wait;
	return first << (attempt < 8 ? attempt - 1 : 7);
}

static char *next_link(const struct http_reply *reply)
{
	const char *links = http_reply_header(reply, "link");
	const char *relation = links ? strstr(links, "rel=\"next\"") : NULL;
	const char *open = relation ? memrchr(links, '<', relation - links) : NULL;

	return open ? xstrndup(open + 1, strcspn(open + 1, ">")) : NULL;
}

static int ask_once(struct remote *service, const struct http_request *request,
		    struct http_reply *reply)
{
	uint64_t now = clock_now(), due = service->last_request + service->interval;
	const char *reason;
	int rc;

	if (service->last_request && now < due)
		sleep_for(due - now);
	rc = http_send_checked(request, reply);
	service->last_request = clock_now();
	/* NVD gives its reason in a header. */
	reason = http_reply_header(reply, "message");
	if (rc < 0 && reason) {
		autofree char *words = xstrndup(reason, 200);

		http_strike_token(words, strlen(words), service->token);
		error_prefix("%s", words);
	}
	return rc;
}

static int fail_rate_limit(const struct remote *service, uint64_t wait)
{
	const char *variable = service->token ? NULL : service->kind->token_variable;

	return fail_host(EAGAIN, "asked to wait %s, which is longer than --max-wait; try later%s%s",
			 format_duration(wait).text, variable ? ", or set " : "", variable ?: "");
}

static int ask_patiently(struct remote *service, const struct http_request *request,
			 struct http_reply *reply)
{
	for (uint64_t attempt = 1;; attempt++) {
		int rc = ask_once(service, request, reply);
		bool passing = is_throttled(service, reply) || reply->status >= 500 ||
			       rc == -ETIMEDOUT || rc == -ECONNRESET;
		uint64_t wait = wait_before_retry(service, reply, attempt);

		if (rc == 0 || !passing)
			return rc;
		if (attempt >= service->settings->attempts)
			return fail_context(rc, "after %s attempt%s", format_count(attempt).text,
					    plural(attempt));
		if (wait > service->settings->max_wait)
			return fail_rate_limit(service, wait);
		notice("%s %s; trying again in %s", service->kind->title,
		       is_throttled(service, reply) ? "limits our rate" : "failed",
		       format_duration(wait).text);
		sleep_for(wait);
	}
}

int remote_ask(struct remote *service, const char *url, const char *body,
	       struct remote_reply *answer)
{
	const struct http_request request = {
		.method = body ? "POST" : "GET",
		.url = url,
		.headers = service->kind->headers,
		.token_header = service->kind->token_header,
		.token = service->token,
		.body = body,
		.body_size = body ? strlen(body) : 0,
		.timeout = REQUEST_TIMEOUT,
		.reply_limit = DOCUMENT_SIZE_LIMIT,
		.follow_redirects = true,
	};
	autoreply struct http_reply reply = { 0 };

	/* The token goes with each request, and a page's link is the server's to choose. */
	if (!http_same_origin(url, service->base))
		return fail_host(EPROTO, "the next page is on another server");
	TRY(ask_patiently(service, &request, &reply));
	if (json_parse(buffer_text(&reply.body), reply.body.size, &answer->json) < 0)
		return fail_context(-EPROTO, "its reply");
	answer->next = next_link(&reply);
	return 0;
}
