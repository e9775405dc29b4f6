/* Goes through a share, the shallow directories first. Most files cost no call and no memory. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "audit/setup/search/steps.h"
#include "base/clock.h"
#include "base/json_lookup.h"
#include "base/string_set.h"

/* Work is counted, so that an unchanged set-up gives the same result. Time is for a slow server. */
#define WORK_LIMIT 3200000
#define SAMPLING_WORK_LIMIT 200000 /* of the whole host */
#define WORK_OF_STAT 2
#define WORK_OF_DIRECTORY 10
#define TIME_LIMIT (15 * SECOND)
#define ENTRIES_BETWEEN_REPORTS 64
#define QUEUE_BYTES (24 << 20)
#define INSPECTED_LIMIT 40000
#define PROGRAM_LIMIT 1000
#define DEPENDENCY_SECRETS_TOLD 8

struct directory {
	struct share *share;
	char *path;
	bool is_dependency;
};

struct walk {
	struct searcher *searcher;
	unsigned int goals;
	uint64_t work_limit;
	VEC(struct directory) queue;
	size_t queue_bytes, dependency_secrets;
	string_list mount_parents;
	const struct share *sampled; /* the last that needed no more samples */
	bool is_cut;
};

/* Of the directory that is being listed. Each path has room for one more name. */
struct listing {
	struct directory directory;
	int fd;
	unsigned int samples;
	bool holds_mounts, is_remote;
	char path[PATH_MAX + NAME_MAX + 2], host[PATH_MAX + NAME_MAX + 2];
	char *name, *host_name;
};

static const struct known_name *secret_in(const struct walk *walk,
					  const struct directory *directory, const char *host)
{
	const struct known_name *name = wants(walk->searcher, TOPIC_SECRETS)
						? secret_named(host, walk->searcher->plan->scope)
						: NULL;

	return name && directory->is_dependency && name->flags & NAME_LIKELY ? NULL : name;
}

static const struct known_name *startup_in(const struct walk *walk,
					   const struct directory *directory, const char *host)
{
	return wants(walk->searcher, TOPIC_STARTUP) && share_is_hosts(directory->share) &&
			       !directory->is_dependency
		       ? startup_named(host)
		       : NULL;
}

static bool is_special(unsigned char type)
{
	return type == DT_SOCK || type == DT_BLK || type == DT_CHR || type == DT_FIFO;
}

static void add_special(struct searcher *searcher, struct file *file)
{
	add_socket(searcher, file, NULL);
	add_device(searcher, file);
	/* To open it would disturb whoever reads it. */
	if (S_ISFIFO(file->is.stat.st_mode) && file->share->kind == SHARE_HOST &&
	    file->is.write.possible && !scope_workspace(searcher->plan->scope, file->host))
		add_exposure(searcher,
			     (struct exposure){ EXPOSURE_WRITE, .item = file->host, .file = file },
			     0);
}

static void add_named(struct walk *walk, const struct directory *entry, unsigned char type)
{
	struct searcher *searcher = walk->searcher;
	autofree char *host = share_is_hosts(entry->share)
				      ? share_host_path(entry->share, entry->path)
				      : xstrdup(entry->path);
	const struct known_name *secret =
		type == DT_REG || type == DT_LNK ? secret_in(walk, entry, host) : NULL;
	const struct known_name *startup = startup_in(walk, entry, host);
	autofree char *parent =
		startup && startup->flags & NAME_MARKS_PARENT ? path_parent(host) : NULL;
	struct file *file = NULL;

	/* Outside a workspace, the share's own finding says all that these would. */
	if (startup &&
	    (!(startup->flags & NAME_LIKELY) || scope_workspace(searcher->plan->scope, host)))
		add_startup(searcher, parent ?: host, startup);
	if (ends_with(host, "/.git") && share_is_hosts(entry->share) && !entry->is_dependency)
		string_set_add(&searcher->repositories, host);
	if (secret && entry->is_dependency && ++walk->dependency_secrets > DEPENDENCY_SECRETS_TOLD)
		return;
	if (secret && type == DT_LNK && share_is_hosts(entry->share) && !entry->is_dependency)
		add_host_secret(searcher, host, secret);
	if (secret || is_special(type))
		file = inspect_file(searcher, entry->share, entry->path);
	if (file && secret) {
		struct exposure exposure = named_exposure(EXPOSURE_SECRET, host, secret, file);

		exposure.marks = entry->is_dependency ? MARK_DEPENDENCY : 0;
		add_secret(searcher, exposure);
	} else if (file) {
		add_special(searcher, file);
	}
}

static bool has_work_left(struct walk *walk)
{
	struct searcher *searcher = walk->searcher;

	walk->is_cut |= searcher->work > walk->work_limit || walk->queue_bytes > QUEUE_BYTES ||
			searcher->inspected.count > INSPECTED_LIMIT ||
			clock_now() - searcher->started > TIME_LIMIT;
	return !walk->is_cut;
}

static bool may_be_sample(const struct walk *walk, const struct listing *listing,
			  const struct stat *status)
{
	const struct searcher *searcher = walk->searcher;
	int write = S_ISDIR(status->st_mode) ? W_OK | X_OK : W_OK;

	return (listing->samples & SAMPLE_READ &&
		could_be_permitted(searcher, listing->fd, listing->name, status, R_OK)) ||
	       (listing->samples & SAMPLE_WRITE &&
		could_be_permitted(searcher, listing->fd, listing->name, status, write)) ||
	       (listing->samples & SAMPLE_OWNED &&
		(credentials_own(searcher->plan->credentials, status) ||
		 (searcher->facts->is_gvisors && S_ISREG(status->st_mode))));
}

static unsigned int samples_for(const struct walk *walk, const struct directory *directory)
{
	return walk->goals & WALK_SAMPLES
		       ? samples_wanted(walk->searcher, directory->share, directory->path)
		       : 0;
}

static bool is_linked_name(const struct searcher *searcher, ino_t inode)
{
	vec_each(name, &searcher->linked_names)
		if (name->inode == inode)
			return true;
	return false;
}

static void try_as_sample(struct walk *walk, struct listing *listing)
{
	struct file *file = inspect_file(walk->searcher, listing->directory.share, listing->path);

	if (!file ||
	    !((listing->samples & SAMPLE_READ && file->is.read.possible) ||
	      (listing->samples & SAMPLE_WRITE &&
	       (file->is.write.possible || file->is.destroyed)) ||
	      (listing->samples & SAMPLE_OWNED && (file->is.owned || file->is.exposed_to_flaw))))
		return;
	add_sample(walk->searcher, file);
	listing->samples = samples_for(walk, &listing->directory);
}

/* Gives its type, or DT_UNKNOWN if it has gone. */
static unsigned char stat_entry(struct walk *walk, struct listing *listing,
				const struct dirent64 *entry)
{
	struct searcher *searcher = walk->searcher;
	unsigned char type = entry->d_type;
	struct stat status;

	if (type == DT_LNK || (type != DT_UNKNOWN && !listing->samples &&
			       (type != DT_REG || !(walk->goals & WALK_LINKS ||
						    is_linked_name(searcher, entry->d_ino)))))
		return type;
	searcher->work += WORK_OF_STAT;
	if (fstatat(listing->fd, listing->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? DT_UNKNOWN : DT_DIR;
	if (S_ISREG(status.st_mode) && status.st_nlink > 1 &&
	    (walk->goals & WALK_LINKS || is_linked_name(searcher, status.st_ino)))
		add_link(searcher, listing->directory.share, listing->path, &status,
			 walk->goals & WALK_COUNTS_LINKS);
	if (walk->goals & WALK_LINKS && S_ISREG(status.st_mode) && status.st_mode & S_IXUSR &&
	    !listing->directory.is_dependency && searcher->programs.count < PROGRAM_LIMIT &&
	    !strstr(listing->host, "/.git/"))
		string_set_add(&searcher->programs, listing->host);
	if (!S_ISLNK(status.st_mode) && may_be_sample(walk, listing, &status))
		try_as_sample(walk, listing);

	return IFTODT(status.st_mode);
}

struct entry {
	struct directory place;
	unsigned char type;
};

typedef VEC(struct entry) entry_list;

/* What readdir() says of a mount point is true of what lies under it. */
static void note_mount(struct walk *walk, const struct listing *listing, struct share *holder,
		       entry_list *entries)
{
	struct file *top = holder && holder->top == listing->directory.share->top
				   ? inspect_file(walk->searcher, holder, listing->path)
				   : NULL;

	if (!top || (S_ISDIR(top->is.stat.st_mode) && !top->is.enter.possible))
		return;
	if (walk->goals & WALK_SAMPLES && samples_wanted(walk->searcher, holder, top->path))
		add_sample(walk->searcher, top);
	if (S_ISREG(top->is.stat.st_mode) && top->is.stat.st_nlink > 1)
		add_link(walk->searcher, holder, top->path, &top->is.stat,
			 walk->goals & WALK_COUNTS_LINKS);
	*vec_push(entries) =
		(struct entry){ { holder, xstrdup(top->path), listing->directory.is_dependency },
				IFTODT(top->is.stat.st_mode) };
}

static void note_entry(struct walk *walk, struct listing *listing, const struct dirent64 *entry,
		       entry_list *entries)
{
	const struct directory *directory = &listing->directory;
	const char *host = share_is_hosts(directory->share) ? listing->host : listing->path;
	unsigned char type = stat_entry(walk, listing, entry);

	if (type == DT_DIR ||
	    (type != DT_UNKNOWN && walk->goals & WALK_NAMES &&
	     (is_special(type) ||
	      ((type == DT_REG || type == DT_LNK) && secret_in(walk, directory, host)) ||
	      startup_in(walk, directory, host) || streq(listing->name, ".git")))) {
		*vec_push(entries) = (struct entry){
			{ directory->share, xstrdup(listing->path), directory->is_dependency }, type
		};
		walk->queue_bytes += strlen(listing->path) + 2 * sizeof(struct entry);
	}
}

static void read_entry(struct walk *walk, struct listing *listing, const struct dirent64 *entry,
		       entry_list *entries)
{
	struct share *share = listing->directory.share, *holder = share;
	struct searcher *searcher = walk->searcher;
	size_t size = strlen(entry->d_name) + 1;

	if (size > NAME_MAX + 1 ||
	    (*entry->d_name == '.' &&
	     (is_one_of(entry->d_name, ".", "..") || starts_with(entry->d_name, ".sandgauge-"))))
		return;
	searcher->work++;
	if (++searcher->result.entries % ENTRIES_BETWEEN_REPORTS == 0 || listing->holds_mounts ||
	    listing->is_remote) {
		touch_mount(searcher, share->mount);
		has_work_left(walk);
	}
	memcpy(listing->name, entry->d_name, size);
	memcpy(listing->host_name, entry->d_name, size);
	if (listing->holds_mounts)
		holder = share_at(share->view, listing->path);
	if (holder == share)
		note_entry(walk, listing, entry, entries);
	else
		note_mount(walk, listing, holder, entries);
}

/* readdir() would cost each directory three more calls. */
static void read_entries(struct walk *walk, struct listing *listing, entry_list *entries)
{
	char bytes[32768] __attribute__((aligned(__alignof__(struct dirent64))));
	ssize_t size = 0;

	while (!walk->is_cut && (size = getdents64(listing->fd, bytes, sizeof(bytes))) > 0)
		for (const char *at = bytes; at < bytes + size && !walk->is_cut;
		     at += ((const struct dirent64 *)at)->d_reclen)
			read_entry(walk, listing, (const struct dirent64 *)at, entries);
	if (size < 0 && errno != ENOENT)
		search_omit(&walk->searcher->result, TOPICS_OF_FILES,
			    listing->directory.share->host,
			    "part of it cannot be looked at from here");
}

/* A workspace has a walk of its own, and so has a directory in which anyone may write. */
static bool is_walked_apart(const struct walk *walk, const struct directory *directory,
			    const char *host)
{
	const struct scope *scope = walk->searcher->plan->scope;

	if (scope->run_directory && starts_with(host, scope->run_directory))
		return true;
	if (!share_is_hosts(directory->share) || walk->goals & WALK_LINKS)
		return false;
	return string_list_has(&scope->workspaces, host) ||
	       (!(walk->goals & (WALK_NAMES | WALK_LINKS_TO_SECRETS)) &&
		(is_public_directory(host) || !samples_for(walk, directory)));
}

static void take_entry(struct walk *walk, struct entry *entry)
{
	struct directory *place = &entry->place;
	autofree char *host = share_host_path(place->share, place->path);

	if (walk->goals & WALK_NAMES && has_work_left(walk))
		add_named(walk, place, entry->type);
	if (entry->type != DT_DIR || is_walked_apart(walk, place, host)) {
		free(place->path);
		return;
	}
	place->is_dependency |= holds_dependencies(host);
	*vec_push(&walk->queue) = *place;
}

static int compare_entries(const void *left, const void *right)
{
	return strcmp(((const struct entry *)left)->place.path,
		      ((const struct entry *)right)->place.path);
}

static char *begin_path(char *buffer, const char *directory)
{
	return stpcpy(stpcpy(buffer, directory[1] ? directory : ""), "/");
}

static void list_directory(struct walk *walk, struct directory directory)
{
	autofree char *host = share_host_path(directory.share, directory.path);
	struct listing listing;
	autovec entry_list entries = { 0 };
	autoclose int fd = -1;
	struct stat status;

	listing.directory = directory;
	listing.samples = walk->sampled == directory.share ? 0 : samples_for(walk, &directory);
	/* Then what a share lacks is the same all through it. */
	if (!listing.samples && !walk->searcher->facts->landlock.handled &&
	    directory.share->kind == SHARE_HOST && !is_whole_host(directory.share) &&
	    !scope_is_system(walk->searcher->plan->scope, host))
		walk->sampled = directory.share;
	if (!listing.samples && walk->goals == WALK_SAMPLES)
		return;
	walk->searcher->work += WORK_OF_DIRECTORY;
	if (strlen(host) >= PATH_MAX || strlen(directory.path) >= PATH_MAX) {
		search_omit(&walk->searcher->result, TOPICS_OF_FILES, directory.share->host,
			    "a path in it is too long to follow");
		return;
	}
	listing.fd = fd = open_directory(walk->searcher, directory.share, directory.path);
	listing.is_remote = mount_is_remote(directory.share->mount);
	if (fd < 0 ||
	    (!listing.is_remote && !directory.share->view->overlay && fstat(fd, &status) == 0 &&
	     !could_be_permitted(walk->searcher, fd, "", &status, X_OK)))
		return;
	listing.holds_mounts = string_set_has(&walk->mount_parents, directory.path);
	listing.name = begin_path(listing.path, directory.path);
	listing.host_name = begin_path(listing.host, host);
	read_entries(walk, &listing, &entries);
	vec_sort(&entries, compare_entries);
	vec_each(entry, &entries)
		take_entry(walk, entry);
}

static unsigned int topics_left_out(const struct walk *walk, const struct file *start)
{
	unsigned int samples = samples_for(walk, &(struct directory){ start->share, start->path });
	bool links = walk->goals & WALK_LINKS, writes = can_write_any_share(walk->searcher);
	unsigned int topics = (links || samples & SAMPLE_READ ? TOPIC_READS : 0) |
			      ((links && writes) || samples & ~SAMPLE_READ ? TOPIC_WRITES : 0);

	if (walk->goals & WALK_LINKS_TO_SECRETS)
		topics |= TOPIC_SECRETS;
	if (walk->goals & WALK_NAMES)
		topics |= TOPIC_SECRETS | TOPIC_SOCKETS |
			  (start->share->mount->no_devices ? 0 : TOPIC_DEVICES) |
			  (writes && share_is_hosts(start->share) ? TOPIC_STARTUP : 0);
	return topics;
}

bool walk_from(struct searcher *searcher, struct file *start, unsigned int goals)
{
	struct walk walk = { searcher, goals, WORK_LIMIT };
	struct directory top = { start->share, xstrdup(start->path) };

	if (goals == WALK_SAMPLES && streq(start->host, "/") &&
	    searcher->work + SAMPLING_WORK_LIMIT < WORK_LIMIT)
		walk.work_limit = searcher->work + SAMPLING_WORK_LIMIT;
	if (goals & WALK_NAMES)
		add_named(&walk, &top, IFTODT(start->is.stat.st_mode));
	if (S_ISREG(start->is.stat.st_mode) && start->is.stat.st_nlink > 1)
		add_link(searcher, start->share, start->path, &start->is.stat,
			 goals & WALK_COUNTS_LINKS);
	if (!S_ISDIR(start->is.stat.st_mode) ||
	    !(start->is.enter.possible || mount_is_remote(start->share->mount))) {
		free(top.path);
		return true;
	}
	vec_each(share, &start->share->view->shares) {
		autofree char *parent =
			path_below(share->path, start->path) ? path_parent(share->path) : NULL;

		if (parent)
			string_set_add(&walk.mount_parents, parent);
	}
	*vec_push(&walk.queue) = top;
	for (size_t next = 0; next < walk.queue.count; next++) {
		if (has_work_left(&walk))
			list_directory(&walk, walk.queue.items[next]);
		free(take(walk.queue.items[next].path));
	}
	if (walk.is_cut && topics_left_out(&walk, start))
		search_omit(&searcher->result, topics_left_out(&walk, start),
			    share_is_hosts(start->share) ? start->host : start->path,
			    "it has more files than are searched");
	vec_free(&walk.queue);
	string_list_free(&walk.mount_parents);
	return !walk.is_cut;
}
