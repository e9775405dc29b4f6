#include "host/mounts.h"

#include <sys/sysmacros.h>

#include "base/file.h"

#define MOUNTINFO_LIMIT ((size_t)64 << 20)
#define DELETED "//deleted"
#define NO_PARENT (-1)

const char *path_below(const char *path, const char *top)
{
	size_t length = top ? strlen(top) : 0;

	while (length && top[length - 1] == '/')
		length--;
	if (!path || !top || strncmp(path, top, length) != 0 ||
	    (path[length] && path[length] != '/'))
		return NULL;
	return streq(path + length, "/") ? "" : path + length;
}

char *path_join(const char *top, const char *below)
{
	return xasprintf("%s%s", *below && streq(top, "/") ? "" : top, below);
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash > path ? xstrndup(path, slash - path) : xstrdup("/");
}

/* The kernel writes a space in a path as \040. */
static char *unescape(char *field)
{
	char *out = field;

	for (const char *in = field; *in; out++) {
		if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out = (char)((in[1] & 3) << 6 | (in[2] & 7) << 3 | (in[3] & 7));
			in += 4;
		} else {
			*out = *in++;
		}
	}
	*out = '\0';
	return field;
}

static bool is_read_only(const char *options)
{
	return streq(options, "ro") || starts_with(options, "ro,");
}

/* ID PARENT DEVICE ROOT PATH OPTIONS [TAG...] - TYPE SOURCE SUPER-OPTIONS */
static void parse_mount(char *line, struct mount_table *table)
{
	char *tail = strstr(line, " - "), *before[6], *after[3], *minor;
	unsigned long major;
	struct mount *mount;

	if (!tail)
		return;
	*tail = '\0';
	tail += strlen(" - ");
	array_each(field, before)
		*field = strsep(&line, " ");
	array_each(field, after)
		*field = strsep(&tail, " ");
	if (!before[5] || !after[2] || *before[4] != '/')
		return;
	major = strtoul(before[2], &minor, 10);
	mount = vec_push(&table->mounts);
	*mount = (struct mount){
		.id = (int)strtol(before[0], NULL, 10),
		.parent = (int)strtol(before[1], NULL, 10),
		.device = makedev(major, strtoul(minor + (*minor == ':'), NULL, 10)),
		.deleted = ends_with(before[3], DELETED),
		.type = after[0],
		.options = after[2],
		.read_only = is_read_only(before[5]) || is_read_only(after[2]),
		.no_devices = strstr(before[5], "nodev"),
	};
	if (mount->deleted)
		before[3][strlen(before[3]) - strlen(DELETED)] = '\0';
	mount->root = unescape(before[3]);
	mount->path = unescape(before[4]);
}

static int compare_ids(const void *left, const void *right)
{
	return compare_values((*(const struct mount *const *)left)->id,
			      (*(const struct mount *const *)right)->id);
}

static int compare_places(const void *left_item, const void *right_item)
{
	const struct mount *left = *(const struct mount *const *)left_item;
	const struct mount *right = *(const struct mount *const *)right_item;

	return compare_values(left->parent, right->parent) ?: strcmp(left->path, right->path);
}

static const struct mount *find(const struct mount_table *table, const struct mount *like,
				int (*compare)(const void *, const void *))
{
	const struct mount **found = table->index.count
					     ? bsearch(&like, table->index.items,
						       table->index.count, sizeof(void *), compare)
					     : NULL;

	return found ? *found : NULL;
}

void mount_table_parse(const char *mountinfo, struct mount_table *table)
{
	table->text = xstrdup(mountinfo);
	for (char *rest = table->text, *line; (line = strsep(&rest, "\n"));)
		parse_mount(line, table);
	vec_each(mount, &table->mounts)
		*vec_push(&table->index) = mount;
	/* NOLINTBEGIN(bugprone-sizeof-expression): the items are pointers. */
	vec_sort(&table->index, compare_ids);
	vec_each(mount, &table->mounts)
		if (mount->parent == mount->id ||
		    !find(table, &(struct mount){ .id = mount->parent }, compare_ids))
			mount->parent = NO_PARENT;
	vec_sort(&table->index, compare_places);
	/* NOLINTEND(bugprone-sizeof-expression) */
}

int mount_table_read(pid_t pid, struct mount_table *table)
{
	autofree char *path = pid ? xasprintf("/proc/%d/mountinfo", pid) : NULL;
	autobuffer struct buffer text = { 0 };

	TRY(file_read(path ?: "/proc/self/mountinfo", MOUNTINFO_LIMIT, &text));
	mount_table_parse(buffer_text(&text), table);
	return 0;
}

void mount_table_free(struct mount_table *table)
{
	free(take(table->text));
	vec_free(&table->mounts);
	vec_free(&table->index);
}

/* As the kernel does it: at each component, go on to whatever is mounted there. */
const struct mount *mount_at(const struct mount_table *table, const char *path)
{
	autofree char *prefix = xstrdup(path);
	struct mount wanted = { .parent = NO_PARENT, .path = prefix };
	const struct mount *at = NULL, *above;
	size_t crossed = 0;

	for (size_t end = 1; *path; end += 1 + strcspn(path + end + 1, "/")) {
		prefix[end] = '\0';
		while (crossed < table->index.count &&
		       (above = find(table, &wanted, compare_places))) {
			at = above;
			wanted.parent = at->id;
			crossed++;
		}
		prefix[end] = path[end];
		if (!path[end])
			break;
	}
	return at;
}
