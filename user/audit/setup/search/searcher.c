#include "audit/setup/search/searcher.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "audit/setup/search/record.h"
#include "base/clock.h"
#include "host/privileges.h"

#define EXPOSURE_LIMIT 4096
/* What the modes refuse is tried too, as a check on our reading, while there is room. */
#define REFUSED_LIMIT 256
#define ACL_ENTRY_LIMIT 1024
#define REPORT_INTERVAL (SECOND / 10)

static int open_without_links(int directory, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

int host_open(const char *path, int flags)
{
	return open_without_links(AT_FDCWD, path, flags);
}

static int open_root(const struct file_view *view)
{
	autofree char *link = xasprintf("/proc/%d/root", view->pid);

	return view->pid ? open(link, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Through the process's own root where we may, since that is what it sees. */
static int open_below(int root, const struct share *share, const char *path, int flags)
{
	autofree char *host = NULL;

	if (root >= 0)
		return open_without_links(root, path[1] ? path + 1 : ".", flags);
	if (!share->host || share->unseen) {
		errno = ENXIO;
		return -1;
	}
	host = share_host_path(share, path);
	return host_open(host, flags);
}

int share_open(const struct share *share, const char *path, int flags)
{
	autoclose int root = open_root(share->view);

	return open_below(root, share, path, flags);
}

static int open_in_share(struct searcher *searcher, const struct share *share, const char *path,
			 int flags)
{
	if (searcher->root_of != share->view) {
		if (searcher->root_of)
			close_fd(&searcher->root);
		searcher->root = open_root(share->view);
		searcher->root_of = share->view;
	}
	return open_below(searcher->root, share, path, flags);
}

bool touch_mount(struct searcher *searcher, const struct mount *mount)
{
	uint64_t now = clock_now();

	if (mount_is_stalled(&searcher->facts->stalls, mount))
		return false;
	if (mount->device != searcher->busy_with || now - searcher->reported > REPORT_INTERVAL) {
		record_send(
			searcher->answer,
			(struct record){ RECORD_PROGRESS,
					 .progress = { mount->device, mount_is_remote(mount) } },
			NULL, NULL);
		searcher->busy_with = mount->device;
		searcher->reported = now;
	}
	return true;
}

bool touch_host(struct searcher *searcher, const char *path)
{
	const struct mount *mount = mount_at(&searcher->facts->host, path);

	if (!mount || touch_mount(searcher, mount))
		return true;
	search_omit(&searcher->result, TOPIC_STARTUP | TOPIC_SECRETS, mount->path,
		    "its file system does not answer");
	return false;
}

bool may_write_in(const struct searcher *searcher, const struct share *share)
{
	return share->writable ||
	       (searcher->plan->may_mount && !share->view->read_only && !share->mount->deleted);
}

static bool is_in_group(const struct credentials *credentials, gid_t group)
{
	vec_each(own, &credentials->groups)
		if (*own == group)
			return true;
	return false;
}

/* The bits of a file's group are the most that its list can give. */
static bool acl_permits(const struct credentials *credentials, int fd, const char *name,
			const struct stat *status, int rights)
{
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[ACL_ENTRY_LIMIT];
	} list;
	autofree char *path = NULL;
	ssize_t size;

	if (((int)status->st_mode >> 3 & rights) != rights)
		return false;
	path = xasprintf("/proc/self/fd/%d%s%s", fd, *name ? "/" : "", name);
	size = (*name ? lgetxattr : getxattr)(path, "system.posix_acl_access", &list, sizeof(list));
	for (ssize_t i = 0;
	     i < (size - (ssize_t)sizeof(list.header)) / (ssize_t)sizeof(*list.entries); i++) {
		const struct posix_acl_xattr_entry *entry = &list.entries[i];

		if ((entry->e_perm & rights) == rights &&
		    ((entry->e_tag == ACL_USER && entry->e_id == credentials->uid) ||
		     (entry->e_tag == ACL_GROUP && is_in_group(credentials, entry->e_id))))
			return true;
	}
	return size < 0 && errno == ERANGE;
}

bool could_be_permitted(const struct searcher *searcher, int directory, const char *name,
			const struct stat *status, int rights)
{
	const struct credentials *credentials = searcher->plan->credentials;

	return credentials_permit(credentials, status, rights) ||
	       credentials_own(credentials, status) ||
	       acl_permits(credentials, directory, name, status, rights);
}

/* There it is root over the files of its user and group. Only CAP_SETFCAP lets root map itself. */
static bool owns_in_user_namespace(const struct searcher *searcher, const struct stat *status)
{
	const struct credentials *credentials = searcher->plan->credentials;

	return searcher->plan->host_kernel && status->st_uid == credentials->uid &&
	       credentials->groups.count && status->st_gid == *credentials->groups.items &&
	       (credentials->inner_uid || credentials->capabilities & CAPABILITY(CAP_SETFCAP));
}

static struct permission by_mode(const struct searcher *searcher, const struct file *file, int fd,
				 int rights)
{
	const struct credentials *credentials = searcher->plan->credentials;
	const struct stat *status = &file->is.stat;
	bool owns = credentials_own(credentials, status);

	/* No capability overrides the mode of a file whose group its namespace has not mapped. */
	if (status->st_uid == credentials->uid && file->share->writable &&
	    ((int)status->st_mode >> 6 & rights) != rights &&
	    !is_in_group(credentials, status->st_gid))
		return (struct permission){ true, STEP_CHMOD };
	if (credentials_permit(credentials, status, rights) ||
	    acl_permits(credentials, fd, "", status, rights))
		return (struct permission){ true };
	/* An overlay copies the file up, and changes the mode of the copy. */
	if (owns && (file->share->view->overlay ?: file->share)->writable)
		return (struct permission){ true, STEP_CHMOD };
	if (owns_in_user_namespace(searcher, status))
		return (struct permission){ true, STEP_USER_NAMESPACE };
	return (struct permission){ owns && may_write_in(searcher, file->share),
				    STEP_REMOUNT | STEP_CHMOD };
}

static struct permission both(struct permission one, struct permission other)
{
	bool possible = one.possible && other.possible;

	return (struct permission){ possible, possible ? one.steps | other.steps : 0 };
}

/* Landlock has no say in a connection, or in a change of mode. */
static void read_permissions(const struct searcher *searcher, struct file *file, int fd,
			     struct permission way)
{
	uint32_t rights = landlock_rights_at(&searcher->facts->landlock, file->path);
	mode_t mode = file->is.stat.st_mode;
	bool is_directory = S_ISDIR(mode);
	struct permission write =
		both(way, by_mode(searcher, file, fd, W_OK | is_directory * X_OK));

	if ((is_directory || S_ISREG(mode)) && !file->share->writable)
		write = both(write, (struct permission){ may_write_in(searcher, file->share),
							 STEP_REMOUNT });
	file->is.enter = both(way, by_mode(searcher, file, fd, X_OK));
	if (rights & (is_directory ? LANDLOCK_LISTS : LANDLOCK_READS))
		file->is.read = both(way, by_mode(searcher, file, fd, R_OK));
	if (S_ISSOCK(mode) || rights & (is_directory ? LANDLOCK_CREATES : LANDLOCK_WRITES))
		file->is.write = write;
	file->is.destroyed = write.possible && (is_directory || S_ISREG(mode)) &&
			     rights & (is_directory ? LANDLOCK_REMOVES : LANDLOCK_TRUNCATES);
	file->is.exposed_to_flaw = searcher->facts->is_gvisors && way.possible &&
				   file->share->writable && S_ISREG(mode);
	file->is.owned = way.possible && may_write_in(searcher, file->share) &&
			 credentials_own(searcher->plan->credentials, &file->is.stat);
}

/* FUSE and NFS can refuse root what they grant the guest. */
static void note_error(struct searcher *searcher, const struct share *share, int error)
{
	if (error != ENOENT && error != ENOTDIR && error != ELOOP && share_is_hosts(share))
		search_omit(&searcher->result, TOPICS_OF_FILES, share->host,
			    "part of it cannot be looked at from here");
}

static bool is_hidden(const struct share *share, const char *path)
{
	const struct share *overlay = share->view->overlay;

	vec_each(covered, &share->view->covered_paths)
		if (path_below(path, *covered) && path_below(*covered, share->path))
			return true;

	return overlay && share_at(overlay->view, path) != overlay;
}

/* A directory has the owner and mode of its highest layer, whatever those of the others are. */
static void take_merged_mode(struct searcher *searcher, struct file *file)
{
	const struct share *overlay = file->share->view->overlay;
	const struct file *merged = overlay && S_ISDIR(file->is.stat.st_mode)
					    ? inspect_at(searcher, overlay->view, file->path)
					    : NULL;

	if (merged && merged->is.enter.possible && !file->is.enter.possible)
		file->is.enter = merged->is.enter;
	if (merged && merged->is.read.possible && !file->is.read.possible)
		file->is.read = merged->is.read;
}

static void look_at(struct searcher *searcher, struct file *file)
{
	struct share *share = file->share;
	autofree char *above = path_parent(file->path);
	struct share *holder =
		streq(file->path, share->view->only ?: "/") ? NULL : share_at(share->view, above);
	const struct file *parent = holder ? inspect_file(searcher, holder, above) : NULL;
	struct permission way = parent ? parent->is.enter : (struct permission){ true };
	autoclose int fd = -1;

	if ((holder == share && !parent) || share_is_stalled(&searcher->facts->stalls, share) ||
	    is_hidden(share, file->path) || !touch_mount(searcher, share->mount))
		return;
	fd = open_in_share(searcher, share, file->path, O_PATH | O_NOFOLLOW);
	if (fd >= 0 && fstat(fd, &file->is.stat) == 0)
		read_permissions(searcher, file, fd, way);
	else if (way.possible)
		note_error(searcher, share, errno);
	take_merged_mode(searcher, file);
}

static int compare_files(const void *left_item, const void *right_item)
{
	const struct file *left = *(struct file *const *)left_item;
	const struct file *right = *(struct file *const *)right_item;

	return compare_values(left->share, right->share) ?: strcmp(left->path, right->path);
}

struct file *inspect_file(struct searcher *searcher, struct share *share, const char *path)
{
	struct file wanted = { share, (char *)path }, *key = &wanted;
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
	struct file **known = vec_find_or_insert(&searcher->inspected, &key, compare_files);
	struct file *file = *known;

	if (file == &wanted) {
		file = *known = xnew(struct file);
		*file = (struct file){ share, xstrdup(path), share_host_path(share, path) };
		look_at(searcher, file);
	}
	return file->is.stat.st_mode ? file : NULL;
}

struct file *inspect_at(struct searcher *searcher, const struct file_view *view, const char *path)
{
	struct share *share = share_at(view, path);

	return share ? inspect_file(searcher, share, path) : NULL;
}

/* The host may have mounted one directory twice, and a share may go by the other name. */
static char *shows_by_identity(const struct share *share, dev_t device, const char *inner)
{
	const char *below =
		share->mount->device == device ? path_below(inner, share->mount->root) : NULL;
	autofree char *path = below ? path_join(share->mount->path, below) : NULL;

	return path && share_at(share->view, path) == share ? take(path) : NULL;
}

void find_aliases(struct searcher *searcher, const char *host_path, file_list *aliases)
{
	const struct mount *mount = mount_at(&searcher->facts->host, host_path);
	autofree char *inner = mount ? mount_inner_path(mount, host_path) : NULL;

	shares_each(share, &searcher->facts->views) {
		autofree char *path = NULL;
		struct file *file;

		if (!share_is_hosts(share))
			continue;
		path = share_shows(share, host_path)
			       ?: (mount ? shows_by_identity(share, mount->device, inner) : NULL);
		file = path ? inspect_file(searcher, share, path) : NULL;
		if (file)
			*vec_push(aliases) = file;
	}
}

int open_directory(struct searcher *searcher, struct share *share, const char *path)
{
	const struct file *directory;
	int fd, error;

	if (!touch_mount(searcher, share->mount))
		return -1;
	fd = open_in_share(searcher, share, path, O_RDONLY | O_DIRECTORY);
	error = errno;
	directory = fd < 0 ? inspect_file(searcher, share, path) : NULL;
	if (directory && (directory->is.enter.possible || mount_is_remote(share->mount)))
		note_error(searcher, share, error);
	return fd;
}

static bool is_refused(const struct file *file, unsigned int uses)
{
	return !(uses & USE_READ && file->is.read.possible) &&
	       !(uses & USE_WRITE && file->is.write.possible) && !(uses & ~(USE_READ | USE_WRITE));
}

void add_exposure(struct searcher *searcher, struct exposure exposure, unsigned int uses)
{
	struct search *result = &searcher->result;
	struct file *file = exposure.file;
	bool is_kept = false;

	vec_each(other, &result->exposures) {
		is_kept |= other->file == file;
		if (other->file == file && other->kind == exposure.kind &&
		    other->way == exposure.way && streq(other->item, exposure.item))
			return;
	}
	if (uses && is_refused(file, uses) && result->exposures.count >= REFUSED_LIMIT &&
	    !mount_is_remote(file->share->mount))
		return;
	if (result->exposures.count == EXPOSURE_LIMIT) {
		search_omit(result, TOPICS_OF_FILES, file->share->top->host,
			    "it holds more to try than the limit");
		return;
	}
	if (!is_kept)
		*vec_push(&result->files) = file;
	file->is.uses |= uses;
	exposure.item = search_text(result, exposure.item);
	*vec_push(&result->exposures) = exposure;
}

void note_links(struct searcher *searcher, const struct stat *status, struct exposure exposure)
{
	struct named_inode named = { status->st_dev, status->st_ino, exposure };
	bool is_held = false;

	vec_each(held, &searcher->plan->held)
		is_held |= held->device == status->st_dev && held->inode == status->st_ino;
	if (!S_ISREG(status->st_mode) || (status->st_nlink < 2 && !is_held))
		return;
	named.exposure.item = search_text(&searcher->result, exposure.item);
	named.exposure.way = WAY_HARD_LINK;
	if (is_held)
		*vec_push(&searcher->result.held) = named;
	if (status->st_nlink > 1)
		*vec_push(&searcher->linked_names) = named;
}
