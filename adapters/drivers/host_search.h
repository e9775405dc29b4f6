/* Finding the host process of a sandbox that somebody else's program started for us. */
#pragma once

#include <sys/types.h>

#include "base/memory.h"

/* Says whether a process runs the sandbox of this name. */
typedef bool process_matcher(pid_t pid, const char *name);

/* Fails with -ESRCH for no match, and with -ENOTUNIQ for several that are not parent and child. */
int host_search(process_matcher *matches, const char *name, pid_t *pid);

/* The argument that follows `option` on a process's command line, to be freed, or NULL. */
char *process_option(pid_t pid, const char *option);
/* Whether the name of the file that a process runs begins so. */
bool process_runs(pid_t pid, const char *prefix);
/* A matcher for the init of a container with this host name. It needs root. */
bool process_is_init_of(pid_t pid, const char *host_name);
/* The runtime that the containerd shim above a container's init calls, to be freed, or NULL. */
char *process_runtime_name(pid_t init);
/*
 * The file that the containerd shim above a container's init runs as `program`, by the shim's own
 * PATH and root, to be freed. NULL if there is none. It is for reading, never for running.
 */
char *process_runtime_file(pid_t init, const char *program);
