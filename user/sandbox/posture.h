/* What /proc and the cgroup files say about the host, and about each thread of a sandbox. */
#pragma once

#include "host/cgroup_layout.h"
#include "sandbox/adapter.h"

struct host_posture {
	const char *root;		/* put before /proc and /sys: empty except in tests */
	const char *lacks[LAYER_COUNT]; /* why the host cannot give the layer, or NULL */
	uint64_t capabilities;		/* our bounding set */
	char *uid_map;			/* ours */
	cgroup_mounts cgroups;
};

struct task_posture {
	pid_t pid, tid; /* 0 for a guest's own report */
	enum process_role role;
	char *comm; /* NULL if it could not be read */
	uint64_t euid, no_new_privs;
	uint64_t permitted, bounding;
	struct thread_layer {
		enum layer_state state;
		char *value;
	} layers[LAYER_COUNT];
};

typedef VEC(struct task_posture) task_postures;

int host_posture_read(const char *root, struct host_posture *host);
void host_posture_free(struct host_posture *host);

/* Appends the living threads that run user code. Fails if an engine process cannot be read. */
int task_postures_read(const struct host_posture *host, const host_processes *processes,
		       task_postures *tasks);
/* Appends what the probe's `posture` applet printed. False if that makes no sense. */
bool task_postures_add_report(const struct host_posture *host, const char *report,
			      task_postures *tasks);
void task_postures_free(task_postures *tasks);

/* The rest is for layers. */

struct layer_survey {
	struct buffer found;
	char *failure; /* why it found nothing, or NULL */
};

struct thread_files {
	const struct host_posture *host;
	const struct task_posture *task;
	const char *status;		    /* the text of that file, or the guest's report */
	const char *directory;		    /* under /proc; NULL for a guest's report */
	const struct layer_survey *surveys; /* by layer; empty where there is none */
};

/* A file without its last newline, to be freed; NULL if `directory` is, or it cannot be read. */
char *posture_file(const char *directory, const char *name);

static inline enum layer_state layer_says(struct buffer *value, enum layer_state state,
					  const char *text)
{
	buffer_printf(value, "%s", text);
	return state;
}
