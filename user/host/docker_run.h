/* A daemon starts the container of `docker run`, so that it is found by a cgroup of our making. */
#pragma once

#include "base/memory.h"

struct docker_run {
	string_list command; /* with --cgroup-parent, and then NULL */
	char *cgroup;	     /* within each hierarchy; NULL for a command that cannot be followed */
};

/* Leaves `run` empty for any other command, or a daemon on another host or without root. */
int docker_run_prepare(char *const *command, struct docker_run *run);
/* Removes the cgroup, unless the container is still in it. */
void docker_run_release(const struct docker_run *run);
void docker_run_free(struct docker_run *run);
