#include "audit/setup/facts/shares.h"

#include <regex.h>

#include "audit/setup/facts/names.h"
#include "base/json_lookup.h"

#define MOUNT_LIMIT 10000

const char *const share_kind_names[SHARE_KIND_COUNT] = { "private", "kernel", "system", "workspace",
							 "host" };

/* What engines keep for one sandbox. Their directories can be moved, so only the ends count. */
#define ENGINE_PATHS                                                               \
	"containers/[0-9a-f]{64}/|/sandboxes/[0-9a-f]{64}/|/volumes/[^/]+/_data$|" \
	"/pods/[-0-9a-f]{32,36}/|^/run/(firejail|systemd/inaccessible|systemd/nspawn)/"

/* The host may show one directory in several places. The best name is one that the user knows. */
static int familiarity(const char *path, const struct mount *mount, const struct scope *scope)
{
	return 4 * !!scope_workspace(scope, path) + 2 * !!path_below(path, scope->home) +
	       streq(path, mount->path);
}

char *find_on_host(const struct mount *mount, const struct mount_table *host,
		   const struct scope *scope)
{
	char *best = NULL;
	int best_score = -1;

	vec_each(candidate, &host->mounts) {
		const char *below = candidate->device == mount->device
					    ? path_below(mount->root, candidate->root)
					    : NULL;
		autofree char *path = below ? path_join(candidate->path, below) : NULL;
		int score = path ? familiarity(path, mount, scope) : -1;

		if (score > best_score && mount_at(host, path) == candidate) {
			free(best);
			best = take(path);
			best_score = score;
		}
		/* Thousands of binds of one directory would each be compared with all. */
		if (best && candidate - host->mounts.items > 256 &&
		    streq(candidate->root, mount->root))
			break;
	}
	return best;
}

static bool is_kernels(const struct share *share)
{
	return is_one_of(share->mount->type, "proc", "sysfs", "devtmpfs", "devpts", "cgroup",
			 "cgroup2", "mqueue", "nsfs", "autofs", "binfmt_misc", "hugetlbfs",
			 "rpc_pipefs") ||
	       (share->host && (path_below(share->host, "/proc") ||
				path_below(share->host, "/sys") || streq(share->host, "/dev")));
}

static bool is_engines(const char *path, const struct scope *scope)
{
	static regex_t pattern;
	static bool compiled;

	compiled = compiled || regcomp(&pattern, ENGINE_PATHS, REG_EXTENDED | REG_NOSUB) == 0;
	return (compiled && regexec(&pattern, path, 0, NULL, 0) == 0) ||
	       (scope->run_directory && path_below(path, scope->run_directory));
}

/* A tmpfs that was made for the sandbox, or a part of one that is mounted again. */
static bool is_made_for_it(const struct mount *mount, const struct mount_table *table)
{
	if (!is_one_of(mount->type, "tmpfs", "ramfs", "rootfs", "overlay"))
		return false;
	vec_each(other, &table->mounts)
		if (other->device == mount->device &&
		    (streq(other->root, "/") || streq(other->path, "/")))
			return true;
	return false;
}

static bool holds_home_or_workspace(const struct scope *scope, const char *path)
{
	vec_each(workspace, &scope->workspaces)
		if (path_below(*workspace, path))
			return true;
	return path_below(scope->home, path);
}

static enum share_kind classify(struct share *share, const struct scope *scope)
{
	const struct mount *mount = share->mount;

	if (is_kernels(share))
		return SHARE_KERNEL;
	/* The guest keeps a file that the host has replaced, and an old key may still work. */
	if (mount->deleted && !(share->host && secret_named(share->host, scope)))
		return SHARE_PRIVATE;
	share->writable &= !mount->deleted;
	if (!share->host && is_made_for_it(mount, &share->view->table))
		return SHARE_PRIVATE;
	share->unseen = !share->host;
	share->host = share->host ?: xstrdup(mount->root);
	if (is_engines(share->host, scope))
		return SHARE_PRIVATE;
	if (scope_workspace(scope, share->host))
		return SHARE_WORKSPACE;
	/* A root of its own is an image, wherever that is kept. */
	if (share->view->is_guests && streq(mount->path, "/") &&
	    (share->unseen || !holds_home_or_workspace(scope, share->host)))
		return SHARE_PRIVATE;
	return scope_is_system(scope, share->host) ? SHARE_SYSTEM : SHARE_HOST;
}

/* Of a mount that holds more than the served directory, only that directory counts. */
static bool narrow(const struct file_view *view, const struct mount *mount, struct mount *part)
{
	const char *below = view->only ? path_below(view->only, mount->path) : NULL;

	*part = *mount;
	if (!below)
		return (!view->only || path_below(mount->path, view->only)) &&
		       mount_at(&view->table, mount->path) == mount;
	if (mount_at(&view->table, view->only) != mount)
		return false;
	part->path = view->only;
	part->root = path_join(mount->root, below);
	return true;
}

static bool is_declared_read_only(const struct file_view *view, const char *path)
{
	return view->read_only || string_list_has(&view->read_only_paths, path);
}

static void add_share(struct file_view *view, const struct mount *mount,
		      const struct mount_table *host, const struct scope *scope)
{
	struct share *share;
	struct mount part;

	if (!narrow(view, mount, &part))
		return;
	share = vec_push(&view->shares);
	*share = (struct share){ .view = view,
				 .mount = &part,
				 .host = find_on_host(&part, host, scope),
				 .path = xstrdup(part.path),
				 .writable = !mount->read_only &&
					     !is_declared_read_only(view, part.path) };
	share->kind = classify(share, scope);
	share->mount = mount;
	if (part.root != mount->root)
		free(part.root);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct share *)left)->path, ((const struct share *)right)->path);
}

static void join_to_parent(struct share *share)
{
	autofree char *directory = path_parent(share->path), *expected = NULL;
	const struct share *parent = share_at(share->view, directory);

	share->top = share->writable_top = share;
	if (!parent || parent >= share || !share_is_hosts(parent))
		return;
	vec_each(covered, &share->view->covered_paths)
		if (path_below(directory, *covered) && path_below(*covered, parent->path))
			return;
	expected = share_host_path(parent, share->path);
	if (!share_is_hosts(share) || !streq(expected, share->host)) {
		share->covers = parent;
		return;
	}
	share->top = parent->top;
	if (parent->writable)
		share->writable_top = parent->writable_top;
}

void shares_find(struct file_view *view, const struct mount_table *host, const struct scope *scope)
{
	vec_each(mount, &view->table.mounts)
		if (view->shares.count < MOUNT_LIMIT)
			add_share(view, mount, host, scope);
		else
			view->left_out++;
	vec_sort(&view->shares, compare_paths);
	view->by_mount = xcalloc(view->table.mounts.count + 1, sizeof(void *));
	vec_each(share, &view->shares)
		view->by_mount[share->mount - view->table.mounts.items] = share;
	vec_each(share, &view->shares)
		join_to_parent(share);
}

void shares_find_in(struct file_view *view, const struct mount *mount,
		    const struct mount_table *host, const struct scope *scope)
{
	struct mount *copy = vec_push(&view->table.mounts);

	*copy = *mount;
	copy->parent = -1;
	copy->root = view->table.text = xstrdup(mount->root);
	*vec_push(&view->table.index) = copy;
	shares_find(view, host, scope);
}

void file_view_free(struct file_view *view)
{
	vec_each(share, &view->shares) {
		free(share->host);
		free(share->path);
	}
	vec_free(&view->shares);
	mount_table_free(&view->table);
	free(view->by_mount);
	free(view->only);
	string_list_free(&view->read_only_paths);
	string_list_free(&view->covered_paths);
	free(view);
}

void file_views_free(file_views *views)
{
	vec_each(view, views)
		file_view_free(*view);
	vec_free(views);
}

char *mount_inner_path(const struct mount *mount, const char *path)
{
	return path_join(mount->root, path_below(path, mount->path) ?: "");
}

const struct mount *mount_with_id(const struct mount_table *table, int id)
{
	vec_each(mount, &table->mounts)
		if (mount->id == id)
			return mount;
	return NULL;
}

struct share *share_at(const struct file_view *view, const char *path)
{
	const struct mount *mount = mount_at(&view->table, path);
	struct share *share = mount ? view->by_mount[mount - view->table.mounts.items] : NULL;

	return share && path_below(path, share->path) ? share : NULL;
}

char *share_shows(const struct share *share, const char *host_path)
{
	const char *below = share->host ? path_below(host_path, share->host) : NULL;
	autofree char *path = below ? path_join(share->path, below) : NULL;

	return path && share_at(share->view, path) == share ? take(path) : NULL;
}

char *share_host_path(const struct share *share, const char *path)
{
	return path_join(share->host ?: share->path, path_below(path, share->path) ?: "");
}
