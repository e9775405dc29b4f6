/* The cgroups named after a sandbox, whether its engine made them or we did. */
#pragma once

/* Notes where they can appear: at a hierarchy's root, or beside or below one of our own cgroups. */
int own_cgroups_note(const char *directory);
int own_cgroups_remove(const char *directory);
/* A cgroupsPath for one that lies within the limits that were put on us, to be freed. */
char *own_cgroups_path(const char *id);

/* Makes one with a pids.max, changing no other cgroup. Gives its cgroup.procs, to be freed. */
int own_cgroups_limit_pids(const char *directory, unsigned int limit, char **procs_path);
/* Moves the calling process into a new one in each hierarchy that systemd would manage. */
int own_cgroups_join(const char *id);
