#include "host/cgroup_layout.h"

#include "base/file.h"
#include "host/mounts.h"

#define CONTROL_FILE_LIMIT 4096

static bool list_has(const char *list, const char *word)
{
	autofree char *copy = xstrdup(list);

	for (char *rest = copy, *item; (item = strsep(&rest, ", \n"));)
		if (streq(item, word))
			return true;
	return false;
}

static void keep_cgroup_mounts(const struct mount_table *table, cgroup_mounts *mounts)
{
	vec_each(mount, &table->mounts)
		if (streq(mount->type, "cgroup") || streq(mount->type, "cgroup2"))
			*vec_push(mounts) = (struct cgroup_mount){
				.path = xstrdup(mount->path),
				.root = xstrdup(mount->root),
				.controllers = streq(mount->type, "cgroup")
						       ? xstrdup(mount->options)
						       : NULL,
			};
}

void cgroup_mounts_parse(const char *mountinfo, cgroup_mounts *mounts)
{
	scoped(mount_table_free) struct mount_table table = { 0 };

	mount_table_parse(mountinfo, &table);
	keep_cgroup_mounts(&table, mounts);
}

int cgroup_mounts_read(cgroup_mounts *mounts)
{
	scoped(mount_table_free) struct mount_table table = { 0 };

	TRY(mount_table_read(0, &table));
	keep_cgroup_mounts(&table, mounts);
	return 0;
}

void cgroup_mounts_free(cgroup_mounts *mounts)
{
	vec_each(mount, mounts) {
		free(mount->path);
		free(mount->root);
		free(mount->controllers);
	}
	vec_free(mounts);
}

const char *cgroup_layout_name(const cgroup_mounts *mounts)
{
	bool v1 = false, v2 = false;

	vec_each(mount, mounts) {
		v1 |= mount->controllers != NULL;
		v2 |= mount->controllers == NULL;
	}
	return v1 && v2 ? "hybrid" : v1 ? "v1" : v2 ? "v2" : NULL;
}

bool cgroup_file_lists(const char *directory, const char *file, const char *controller)
{
	autofree char *path = xasprintf("%s/%s", directory, file);
	autobuffer struct buffer text = { 0 };

	return file_read(path, CONTROL_FILE_LIMIT, &text) == 0 &&
	       list_has(buffer_text(&text), controller);
}

const struct cgroup_mount *cgroup_mount_with(const cgroup_mounts *mounts, const char *controller)
{
	const struct cgroup_mount *widest = NULL;

	vec_each(mount, mounts) {
		bool has = mount->controllers ? list_has(mount->controllers, controller)
					      : cgroup_file_lists(mount->path, "cgroup.controllers",
								  controller);

		if (has && (!widest || strlen(mount->root) < strlen(widest->root)))
			widest = mount;
	}
	return widest;
}

static char *directory_of(const struct cgroup_mount *mount, const char *cgroup)
{
	const char *root = streq(mount->root, "/") ? "" : mount->root, *below;

	if (!starts_with(cgroup, root))
		return NULL;
	below = cgroup + strlen(root);
	if ((*below && *below != '/') || strstr(below, "/../") || ends_with(below, "/.."))
		return NULL;
	return xasprintf("%s%s", mount->path, streq(below, "/") ? "" : below);
}

/* Each line is HIERARCHY:CONTROLLERS:PATH, with no controllers for v2. */
char *cgroup_directory(const struct cgroup_mount *mount, const char *membership)
{
	autofree char *copy = xstrdup(membership);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (!line)
			continue;
		controllers[strcspn(controllers, ",")] = '\0';
		if (mount->controllers ? *controllers && list_has(mount->controllers, controllers)
				       : !*controllers)
			return directory_of(mount, line);
	}
	return NULL;
}
