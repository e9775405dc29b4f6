#include "watch/restarts.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"

/* `docker restart` is a stop and then a start, and nothing tells it from a stop alone. */
#define RESTART_GRACE (5 * SECOND)
#define ASKING_PERIOD_MS 100

static bool has_ended(int pid_fd)
{
	return pid_fd < 0 || poll(&(struct pollfd){ pid_fd, POLLIN }, 1, 0) > 0;
}

/* For a moment after its end, an engine still names the old process. */
static int look_for_new_run(struct restart_follower *follower)
{
	scoped(container_free) struct container container = { 0 };
	autovec pid_list pids = { 0 };

	TRY(container_inspect(ARGV(follower->client), follower->name, &container));
	close_fd(&follower->init_fd);
	follower->init_fd = (int)syscall(SYS_pidfd_open, container.pid, 0);
	if (has_ended(follower->init_fd))
		return -ESRCH;
	TRY(container_pids(&container, &pids));

	LOCK_SCOPE(&follower->lock);
	vec_free(&follower->pids);
	follower->pids = take(pids);
	return 0;
}

static bool await_new_run(struct restart_follower *follower)
{
	uint64_t deadline = clock_now() + RESTART_GRACE;

	do {
		uint64_t asked_at = clock_now();
		int rc = look_for_new_run(follower);

		if (rc == 0)
			return true;
		if (rc == -EAGAIN)
			deadline = clock_now() + RESTART_GRACE;
		if (asked_at > deadline)
			break;
	} while (worker_wait(&follower->worker, -1, ASKING_PERIOD_MS));
	return false;
}

static void follow(void *context)
{
	struct restart_follower *follower = context;

	while (!follower->given_up && worker_wait(&follower->worker, follower->init_fd,
						  follower->init_fd < 0 ? 0 : WORKER_FOREVER)) {
		if (has_ended(follower->init_fd) && !await_new_run(follower)) {
			LOCK_SCOPE(&follower->lock);

			follower->given_up = true;
		}
		eventfd_write(follower->news_fd, 1);
	}
}

int restart_follower_start(struct restart_follower *follower, const struct container *container,
			   int news_fd)
{
	*follower = (struct restart_follower){
		.worker = { "restarts", UINT64_MAX, follow, follower },
		.name = xstrdup(container->name),
		.client = container->client,
		.init_fd = (int)syscall(SYS_pidfd_open, container->pid, 0),
		.news_fd = news_fd,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return worker_start(&follower->worker);
}

void restart_follower_collect(struct restart_follower *follower, pid_list *pids)
{
	LOCK_SCOPE(&follower->lock);

	*pids = take(follower->pids);
}

bool restart_follower_done(struct restart_follower *follower)
{
	LOCK_SCOPE(&follower->lock);

	return follower->given_up && !follower->pids.count;
}

void restart_follower_close(struct restart_follower *follower)
{
	worker_stop(&follower->worker);
	close_fd(&follower->init_fd);
	vec_free(&follower->pids);
	free(follower->name);
}
