/* A process's mount table. Nothing here touches a file system, so a hung one costs nothing. */
#pragma once

#include <sys/types.h>

#include "base/memory.h"

struct mount {
	int id, parent;
	dev_t device;
	char *root; /* the directory of its file system that shows at `path` */
	char *path, *type;
	char *options; /* of the file system, not of this mount */
	bool read_only, no_devices;
	bool deleted; /* `root` has been unlinked */
};

struct mount_table {
	char *text;
	VEC(struct mount) mounts;	 /* in the kernel's order */
	VEC(const struct mount *) index; /* by parent and path */
};

/* Lines that make no sense are left out. */
void mount_table_parse(const char *mountinfo, struct mount_table *table);
/* A PID of 0 is this process. */
int mount_table_read(pid_t pid, struct mount_table *table);
void mount_table_free(struct mount_table *table);

/* The mount that serves an absolute path without links, or NULL. Covered mounts never do. */
const struct mount *mount_at(const struct mount_table *table, const char *path);

/* What follows `top` in `path`: "" or "/a/b". NULL if the path lies elsewhere. */
const char *path_below(const char *path, const char *top);
/* The reverse, to be freed. */
char *path_join(const char *top, const char *below);
/* To be freed. The root is its own parent. */
char *path_parent(const char *path);
