/* Reading /proc. A process that has gone gives -ENOENT or -ESRCH. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

typedef VEC(pid_t) pid_list;

bool pid_list_has(const pid_list *pids, pid_t pid);

/* Reads /proc/PID/NAME, up to 1 MiB. A thread id works as well as a PID. */
int proc_read(pid_t pid, const char *name, struct buffer *into);
/* An O_PATH descriptor, as from open(). Links stay within that process's root, so it cannot lead us
 * out. */
int proc_open_path(pid_t pid, const char *path);
/* The value on the "Key:" line of a status file, to be freed, or NULL. */
char *proc_status_field(const char *status, const char *key);
bool proc_status_number(const char *status, const char *key, int base, uint64_t *value);

struct proc_stat {
	pid_t parent;
	uint64_t start_time; /* in clock ticks since boot */
	bool zombie, kernel_thread;
	bool kernel_worker; /* the kernel runs it for the process, as KVM does; it makes no calls */
};

bool proc_stat_parse(const char *text, struct proc_stat *stat);
/* False if the task has gone. */
bool proc_stat_read(pid_t pid, struct proc_stat *stat);

/* These append, in rising order. */
int proc_list_processes(pid_list *pids);
int proc_list_threads(pid_t pid, pid_list *tids);
/* Appends the processes that any thread of this one started. */
void proc_list_children(pid_t pid, pid_list *children);
/* Adds the living descendants of the processes in the list, parents first. */
int proc_add_descendants(pid_list *pids);
