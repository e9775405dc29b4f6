/* What /proc says of one process. A failed read gives the answer that claims least. */
#pragma once

#include "host/procfs.h"

struct process {
	pid_t pid;
	pid_t task; /* a living thread: an ended leader has no exe, root or descriptors */
	struct proc_stat stat;
};

/* Fails with -ESRCH if it has ended. A thread's id stands for itself. */
int process_read(pid_t pid, struct process *process);
uint64_t process_age(const struct process *process);
/* The inode of a namespace such as "pid" or "mnt", or 0. */
uint64_t process_namespace(pid_t task, const char *kind);
/* Whether it is PID 1 of a namespace below ours. */
bool process_is_init(const struct process *process);
bool process_holds_vm(const struct process *process);
/* Whether its executable is a file of the host, or of the process that started it. */
bool process_runs_host_file(const struct process *process);
/* The file system type of its executable, to be freed; NULL unless it can see that mount itself. */
char *process_executable_mount(const struct process *process);
void process_arguments(const struct process *process, string_list *arguments);

/* The parsers behind those. Each takes the text of the file that it is named after. */
void cmdline_split(const struct buffer *text, string_list *arguments);
bool status_says_init(const char *text);
/* The file system type of that mount, to be freed, or NULL. */
char *mountinfo_type(const char *text, uint64_t mount_id);
/* A container's 64-digit id, the innermost of any, to be freed, or NULL. */
char *cgroup_container_id(const char *text);
/* The path of the first mapped file whose name begins so, to be freed, or NULL. */
char *maps_find_file(const char *text, const char *prefix);
