/* Asking one public service for JSON, at the pace that it allows. */
#pragma once

#include "base/http.h"
#include "base/json.h"

enum remote_id {
	REMOTE_OSV,
	REMOTE_NVD,
	REMOTE_GITHUB,
	REMOTE_CVE,
	REMOTE_KEV, /* last, as it alone is asked about no engine */
	REMOTE_COUNT,
};

struct remote_settings {
	const char *urls[REMOTE_COUNT]; /* each from the environment or the default, if NULL */
	uint64_t nvd_interval;		/* as NVD asks, if 0 */
	uint64_t max_wait;		/* for a rate limit to pass */
	uint64_t attempts;
};

struct remote {
	const struct remote_kind *kind;
	const struct remote_settings *settings;
	char *base;
	const char *token;
	uint64_t interval, last_request;
};

struct remote_reply {
	cJSON *json;
	char *next; /* the URL of the next page, from the Link header; or NULL */
};

#define autoanswer scoped(remote_reply_free)

/* "osv", "nvd", "github", "cve" or "kev". */
const char *remote_name(enum remote_id id);
const char *remote_title(enum remote_id id);
/* Whether the user gave its URL. */
bool remote_is_mirrored(enum remote_id id, const struct remote_settings *settings);
int remote_open(struct remote *service, enum remote_id id, const struct remote_settings *settings);
void remote_close(struct remote *service);

/* POSTs `body` if it is not NULL. Tries again where that may help. A 404 fails with -ENOENT. */
int remote_ask(struct remote *service, const char *url, const char *body,
	       struct remote_reply *answer);
void remote_reply_free(struct remote_reply *answer);
