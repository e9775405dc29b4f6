/*
 * Tells a sandbox's host processes from all others. Engines daemonise, clear their environment and
 * change cgroup, but pass on their resource limits, and the kernel has ignored RLIMIT_LOCKS since
 * 2.4.25. So that limit carries the random number in the sandbox's id.
 */
#pragma once

#include "host/procfs.h"

/* A new id, to be freed. */
int tag_new_id(char **id);
bool tag_is_id(const char *text);

/* Tags the calling process and all that it will start. It fits child_spec.prepare. */
int tag_self(void *id);
/* Appends the living processes that bear the tag. */
int tag_find(const char *id, pid_list *pids);
/* Kills them, waits until they have gone, and reaps those that are our children. */
int tag_kill_all(const char *id);

/* "PID:START", which names one process even after its PID is reused; NULL if it has gone. */
char *process_token(pid_t pid);
/* The PID, or 0 if that process has gone. */
pid_t process_of_token(const char *token);
