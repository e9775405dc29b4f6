/*
 * From a Docker or podman container's name to its processes on this host. The engine is asked
 * through its own client, so DOCKER_HOST, contexts and containers.conf apply as they do for the
 * user.
 */
#pragma once

#include "base/json.h"
#include "host/procfs.h"

struct container {
	const char *client; /* "docker" or "podman", if container_find() found it */
	char *id;	    /* 64 hexadecimal digits */
	char *name, *image;
	char *runtime; /* the engine's name for it, or a path */
	pid_t pid;     /* as the engine sees it: init, or gVisor's Sentry */
	bool privileged;
};

/*
 * For --container: appends the host processes of a running container, the main one first. `name` is
 * a name or an id, after "docker:" or "podman:" where only that engine is to be asked.
 */
int container_find_pids(const char *name, pid_list *pids);
/* The same, for the engine's description of it. */
int container_find(const char *name, struct container *container);

/* `client` is the engine's program with its own options, and ends with NULL. */
int container_inspect(const char *const *client, const char *name, struct container *container);
/*
 * Reads what `container inspect` prints. Unless the container is running it fails with -ESRCH, or
 * with -EAGAIN if the engine is about to restart it.
 */
int container_from_json(const cJSON *inspected, struct container *container);
/* As container_find_pids(). Fails with -EREMOTE where the engine's PIDs are not this host's. */
int container_pids(const struct container *container, pid_list *pids);
/* The parent of a container's process, which for its init is the shim or conmon; or 0. */
pid_t container_monitor(pid_t pid);
void container_free(struct container *container);
