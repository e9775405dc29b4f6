/* Where the cgroup hierarchies are mounted, and where in them a task is. */
#pragma once

#include "base/memory.h"

struct cgroup_mount {
	char *path;
	char *root;	   /* the cgroup that shows at `path` */
	char *controllers; /* a v1 mount's options; NULL for v2 */
};

typedef VEC(struct cgroup_mount) cgroup_mounts;

void cgroup_mounts_parse(const char *mountinfo, cgroup_mounts *mounts);
int cgroup_mounts_read(cgroup_mounts *mounts);
void cgroup_mounts_free(cgroup_mounts *mounts);

/* "v1", "v2", "hybrid", or NULL where none is mounted. */
const char *cgroup_layout_name(const cgroup_mounts *mounts);
/* The hierarchy that has the controller, or NULL. */
const struct cgroup_mount *cgroup_mount_with(const cgroup_mounts *mounts, const char *controller);
/*
 * The directory of the task whose /proc/PID/cgroup reads `membership`, to be freed. NULL where its
 * cgroup lies outside what is mounted.
 */
char *cgroup_directory(const struct cgroup_mount *mount, const char *membership);
/* Whether a file of the cgroup, such as cgroup.controllers, lists the controller. */
bool cgroup_file_lists(const char *directory, const char *file, const char *controller);
