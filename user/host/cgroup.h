/* Finding the cgroup that a user means. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Opens a cgroup v2 directory, given by its path on disk or within the hierarchy. */
int cgroup_open(const char *path, int *fd, uint64_t *id);
bool cgroup_exists(int fd);
/* Where cgroup v2 is mounted, or NULL. */
const char *cgroup2_mount(void);
