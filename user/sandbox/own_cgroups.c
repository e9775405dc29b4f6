#include "sandbox/own_cgroups.h"

#include <ftw.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file_write.h"
#include "host/cgroup_layout.h"
#include "host/procfs.h"
#include "sandbox/run_directory.h"

/* A cgroup stays busy for a moment after its last task has gone. */
#define REMOVAL_PATIENCE (5 * SECOND)
#define OPEN_DIRECTORIES 16

/* Turns a cgroup's directory into its parent's. False at the root of the mount. */
static bool go_up(const struct cgroup_mount *mount, char *path)
{
	if (strlen(path) <= strlen(mount->path))
		return false;
	*strrchr(path, '/') = '\0';
	return true;
}

int own_cgroups_note(const char *directory)
{
	scoped(cgroup_mounts_free) cgroup_mounts mounts = { 0 };
	autobuffer struct buffer membership = { 0 }, parents = { 0 };

	TRY(cgroup_mounts_read(&mounts));
	if (proc_read(getpid(), "cgroup", &membership) < 0)
		return 0;
	vec_each(mount, &mounts) {
		autofree char *path =
			cgroup_directory(mount, buffer_text(&membership)) ?: xstrdup(mount->path);

		do
			buffer_printf(&parents, "%s\n", path);
		while (go_up(mount, path));
	}
	return run_note_write(directory, "cgroup-parents", buffer_text(&parents));
}

static int remove_cgroup(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)walk;
	return type == FTW_DP && rmdir(path) < 0 && errno != ENOENT ? -1 : 0;
}

int own_cgroups_remove(const char *directory)
{
	autofree char *parents = run_note_read(directory, "cgroup-parents");
	uint64_t deadline = clock_now() + REMOVAL_PATIENCE;

	for (char *rest = parents, *parent; (parent = strsep(&rest, "\n")) && *parent;) {
		autofree char *path = xasprintf("%s/%s", parent, run_directory_id(directory));

		while (access(path, F_OK) == 0 &&
		       nftw(path, remove_cgroup, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) < 0) {
			if (errno != EBUSY || clock_now() > deadline)
				return fail_host_errno("cannot remove the cgroup %s", path);
			usleep(2000);
		}
	}
	return 0;
}

/* On v2 it is absolute, since runsc cannot make a relative one near the root. */
char *own_cgroups_path(const char *id)
{
	scoped(cgroup_mounts_free) cgroup_mounts mounts = { 0 };
	autobuffer struct buffer membership = { 0 };
	autofree char *ours = NULL;

	if (cgroup_mounts_read(&mounts) == 0 && streq(cgroup_layout_name(&mounts), "v2") &&
	    proc_read(getpid(), "cgroup", &membership) == 0)
		ours = cgroup_directory(mounts.items, buffer_text(&membership));
	if (!ours)
		return xstrdup(id);
	/* A cgroup with processes can have no children that use controllers. */
	go_up(mounts.items, ours);
	return xasprintf("%s/%s", ours + strlen(mounts.items->path), id);
}

static int find_pids_parent(char **parent)
{
	scoped(cgroup_mounts_free) cgroup_mounts mounts = { 0 };
	autobuffer struct buffer membership = { 0 };
	const struct cgroup_mount *mount;

	TRY(cgroup_mounts_read(&mounts));
	TRY(proc_read(getpid(), "cgroup", &membership));
	mount = cgroup_mount_with(&mounts, "pids");
	if (!mount)
		return fail_host(ENOTSUP, "this host has no pids controller");
	*parent = cgroup_directory(mount, buffer_text(&membership)) ?: xstrdup(mount->path);
	while (!mount->controllers && !cgroup_file_lists(*parent, "cgroup.subtree_control", "pids"))
		if (!go_up(mount, *parent))
			return fail_host(ENOTSUP, "%s does not delegate the pids controller",
					 mount->path);
	return 0;
}

int own_cgroups_limit_pids(const char *directory, unsigned int limit, char **procs_path)
{
	autofree char *parent = NULL, *cgroup = NULL, *limit_path = NULL;
	autofree char *number = xasprintf("%u", limit);

	TRY(find_pids_parent(&parent));
	cgroup = xasprintf("%s/%s", parent, run_directory_id(directory));
	limit_path = xasprintf("%s/pids.max", cgroup);
	TRY(directory_create(cgroup, 0755));
	TRY(control_file_write(limit_path, number));
	*procs_path = xasprintf("%s/cgroup.procs", cgroup);
	return 0;
}

int own_cgroups_join(const char *id)
{
	scoped(cgroup_mounts_free) cgroup_mounts mounts = { 0 };
	autobuffer struct buffer membership = { 0 };

	TRY(cgroup_mounts_read(&mounts));
	TRY(proc_read(getpid(), "cgroup", &membership));
	vec_each(mount, &mounts) {
		autofree char *parent = cgroup_directory(mount, buffer_text(&membership));
		autofree char *cgroup = xasprintf("%s/%s", parent ?: mount->path, id);
		autofree char *procs = xasprintf("%s/cgroup.procs", cgroup);

		if (mount->controllers && !strstr(mount->controllers, "name=systemd"))
			continue;
		TRY(directory_create(cgroup, 0755));
		TRY(control_file_write(procs, "0"));
	}
	return 0;
}
