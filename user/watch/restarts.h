/* Follows a Docker or podman container through its restarts, from a thread of its own. */
#pragma once

#include "host/container.h"
#include "watch/worker.h"

struct restart_follower {
	struct worker worker;
	char *name;
	const char *client;
	int init_fd; /* a pidfd of the container's main process */
	int news_fd; /* borrowed; made readable when `pids` or `given_up` changes */

	pthread_mutex_t lock;
	pid_list pids; /* of a new run that nobody has collected yet */
	bool given_up;
};

/* Call it before privileges_seal(): podman's client needs all that its user has. */
int restart_follower_start(struct restart_follower *follower, const struct container *container,
			   int news_fd);
/* Moves the processes of a new run, if there is one, into `pids`. The main one is first. */
void restart_follower_collect(struct restart_follower *follower, pid_list *pids);
/* Whether the container has stopped for good, and every run has been collected. */
bool restart_follower_done(struct restart_follower *follower);
void restart_follower_close(struct restart_follower *follower);
