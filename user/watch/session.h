/* Takes the tracer's counts at each interval, and with `all` gives it the sandboxes that appear. */
#pragma once

#include "watch/arrivals.h"
#include "watch/restarts.h"

struct session_options {
	uint64_t interval, duration;
	bool all;
	bool paced; /* an interval may be several long, to keep the cost down */
	const string_list *runtime_roots;
	struct fleet_policy policy;
};

struct followed_container {
	struct restart_follower follower;
	struct watched *latest; /* its current or last run, which the fleet holds on to */
};

struct session {
	struct session_options options;
	struct tracer *tracer;
	struct fleet fleet;
	struct arrivals arrivals;
	struct runtime_records records;
	VEC(struct followed_container *) containers;
	int restarts_fd; /* open if there are any */
	uint64_t started, last_take;
	uint64_t take_cost; /* CPU time, smoothed */
	bool over, interrupted;
};

/* With `all`, every sandbox that runs now is being counted on return. Starts no thread. */
int session_open(struct session *session, struct tracer *tracer,
		 const struct session_options *options);
/* Makes a sandbox of a target that the tracer has. `name` may be NULL, and `pid` 0. */
void session_adopt(struct session *session, uint32_t target, pid_t pid, const char *name);
/* The same for a container, and starts the thread that follows it through restarts. */
int session_adopt_container(struct session *session, uint32_t target, const char *name,
			    const struct container *container);
/* Starts the clock, and the search for further sandboxes. */
int session_begin(struct session *session);
/* Waits for the end of the next interval. It sets `over` if that was the last. */
int session_next(struct session *session, struct interval *interval);
void session_close(struct session *session);

/* What the thread that calls session_next() needs. */
uint64_t session_capabilities(void);
