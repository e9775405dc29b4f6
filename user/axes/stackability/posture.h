/* What /proc and the cgroup files say about the host, and about each thread of a sandbox. */
#pragma once

#include "host/cgroup_layout.h"
#include "sandbox/adapter.h"

struct host_posture {
	const char *root;		/* put before /proc and /sys: empty except in tests */
	const char *lacks[LAYER_COUNT]; /* why the host cannot give the layer, or NULL */
	bool selinux_enforcing;
	uint64_t capabilities; /* our bounding set */
	char *uid_map;	       /* ours */
	cgroup_mounts cgroups;
	const struct cgroup_mount *pids_hierarchy;
};

struct pids_posture {
	char *cgroup; /* the one with the lowest limit, else the thread's own; NULL if unreadable */
	bool limited, inherited;
	bool delegated; /* the thread's own cgroup has the controller */
	uint64_t limit;
};

/* A NULL string could not be read. */
struct task_posture {
	pid_t pid, tid; /* 0 for a guest's own report */
	enum process_role role;
	char *comm;
	uint64_t euid, seccomp_mode, seccomp_filters, no_new_privs;
	uint64_t permitted, bounding;
	char *apparmor, *selinux, *uid_map;
	struct pids_posture pids;
};

typedef VEC(struct task_posture) task_postures;

int host_posture_read(const char *root, struct host_posture *host);
void host_posture_free(struct host_posture *host);

/* Appends the living threads that run user code. Fails if an engine process cannot be read. */
int task_postures_read(const struct host_posture *host, const host_processes *processes,
		       task_postures *tasks);
/* Appends what the probe's `posture` applet printed. False if that makes no sense. */
bool task_postures_add_report(const char *report, task_postures *tasks);
void task_postures_free(task_postures *tasks);
