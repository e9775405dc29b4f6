/* What the search looks for. It lists directories and reads permissions, and opens no file. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "audit/setup/search.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/json_lookup.h"
#include "host/network.h"

/* Counts, so that an unchanged set-up gives the same result. The time is for a slow server. */
#define WALK_ENTRIES 100000
#define ALL_ENTRIES 300000
#define DIRECTORY_ENTRIES 20000
#define WALK_TIME (15 * SECOND)
#define SAMPLES_OF_A_SHARE 24
#define SAMPLE_DEPTH 2
#define SHARES_TRIED 128
#define MEMORY_MAJOR 1

static const struct known_name path_directory = { "", "a directory in PATH" };
static const struct known_name git_pointer = { "", "the pointer to git's hooks and settings" };

/* The shares that show a host path, and the spot in each. */
struct sighting {
	struct spot spot;
	bool exists;
};

typedef VEC(struct sighting) sighting_list;

static void sightings_free(sighting_list *sightings)
{
	vec_each(sighting, sightings)
		free((char *)sighting->spot.path);
	vec_free(sightings);
}

#define autosightings scoped(sightings_free)

static void sight(struct searcher *searcher, const char *host_path, sighting_list *sightings)
{
	shares_each(share, searcher->plan->views) {
		char *path = share_is_hosts(share) ? share_shows(share, host_path) : NULL;
		struct sighting *sighting = path ? vec_push(sightings) : NULL;

		if (sighting)
			sighting->exists = spot_inspect(searcher, share, path, &sighting->spot);
	}
}

static void add_sighted(struct searcher *searcher, const char *host_path, struct lead lead,
			unsigned int uses, mode_t type)
{
	autosightings sighting_list sightings = { 0 };

	sight(searcher, host_path, &sightings);
	vec_each(sighting, &sightings) {
		lead.spot = &sighting->spot;
		if (sighting->exists && (lead.spot->status.st_mode & S_IFMT) == type)
			lead_add(searcher, lead, uses);
	}
}

/* A mount point cannot be moved, but a directory that holds one can. */
static bool can_be_moved(struct searcher *searcher, const struct spot *directory, const char *name,
			 bool *exists)
{
	autofree char *path = path_join(directory->path, name);
	struct spot entry;

	*exists = share_at(directory->share->view, path) != directory->share;
	if (*exists)
		return false;
	*exists = spot_inspect(searcher, directory->share, path, &entry);
	return !*exists || !(directory->status.st_mode & S_ISVTX) ||
	       credentials_own(searcher->plan->credentials, &entry.status) ||
	       credentials_own(searcher->plan->credentials, &directory->status);
}

/* Whatever protects a file, it is replaced by one who can put another in its place or its parent's.
 */
static void add_replacements(struct searcher *searcher, struct lead lead)
{
	autofree char *child = xstrdup(lead.item);

	while (!streq(child, "/")) {
		autosightings sighting_list sightings = { 0 };
		char *parent = path_parent(child);
		bool exists;

		sight(searcher, parent, &sightings);
		vec_each(sighting, &sightings) {
			lead.spot = &sighting->spot;
			if (!sighting->exists || !lead.spot->share->writable ||
			    !S_ISDIR(lead.spot->status.st_mode) ||
			    !can_be_moved(searcher, lead.spot, strrchr(child, '/'), &exists))
				continue;
			lead.way = exists ? WAY_RENAME : WAY_CREATE;
			lead_add(searcher, lead, USE_WRITE);
		}
		free(child);
		child = parent;
	}
}

static void add_startup(struct searcher *searcher, const char *path, const struct known_name *name,
			bool unused)
{
	struct lead lead = { LEAD_STARTUP, WAY_DIRECT, path, name, unused };
	autosightings sighting_list sightings = { 0 };

	sight(searcher, path, &sightings);
	vec_each(sighting, &sightings) {
		mode_t mode = sighting->spot.status.st_mode;

		lead.spot = &sighting->spot;
		lead.unused &= !sighting->exists;
		if (sighting->exists && lead.spot->share->writable &&
		    (S_ISREG(mode) || S_ISDIR(mode)))
			lead_add(searcher, lead, USE_WRITE);
	}
	add_replacements(searcher, lead);
}

static bool is_shown(struct searcher *searcher, const char *path)
{
	autosightings sighting_list sightings = { 0 };

	sight(searcher, path, &sightings);
	vec_each(sighting, &sightings)
		if (sighting->exists)
			return true;
	return false;
}

/* An absent file counts in full where its directory shows that its tool is in use. */
static void add_startup_below(struct searcher *searcher, const char *top,
			      const struct known_name *name)
{
	autofree char *below = xasprintf("/%s", name->path), *path = path_join(top, below);
	autofree char *parent = path_parent(path);

	add_startup(searcher, path, name,
		    !is_one_of(name->path, ".bashrc", ".profile") &&
			    (streq(parent, top) || !is_shown(searcher, parent)));
}

static void add_secret(struct searcher *searcher, struct spot *spot, const char *host_path,
		       const struct known_name *name)
{
	struct lead lead = { LEAD_SECRET, WAY_DIRECT, host_path, name, .spot = spot };
	autofree char *parent = path_parent(spot->path);
	struct spot directory;

	if (!name || !S_ISREG(spot->status.st_mode) || !spot->status.st_size)
		return;
	lead_add(searcher, lead, USE_READ);
	if (!spot->share->writable || streq(spot->path, spot->share->path) ||
	    !(spot->read.open || credentials_own(searcher->plan->credentials, &spot->status)) ||
	    !spot_inspect(searcher, spot->share, parent, &directory))
		return;
	lead.way = WAY_RENAME;
	lead.spot = &directory;
	lead_add(searcher, lead, USE_WRITE);
}

static void add_device(struct searcher *searcher, struct spot *spot)
{
	const struct stat *status = &spot->status;
	static const char *const memory[] = { [1] = "mem", [2] = "kmem", [4] = "port" };
	autofree char *entry =
		xasprintf("/sys/dev/block/%u:%u", major(status->st_rdev), minor(status->st_rdev));
	autofree char *size_file = xasprintf("%s/size", entry), *item = NULL;
	autofree char *disk = S_ISBLK(status->st_mode) ? realpath(entry, NULL) : NULL;
	autofclose FILE *size = disk ? fopen(size_file, "re") : NULL;
	const char *name = size && getc(size) != '0' ? basename(disk) : NULL;

	if (S_ISCHR(status->st_mode) && major(status->st_rdev) == MEMORY_MAJOR &&
	    minor(status->st_rdev) < ARRAY_SIZE(memory))
		name = memory[minor(status->st_rdev)];
	if (!name || !searcher->plan->host_kernel || spot->share->mount->no_devices)
		return;
	item = xasprintf("/dev/%s", name);
	lead_add(searcher, (struct lead){ LEAD_DEVICE, .item = item, .spot = spot }, USE_READ);
}

/* `type` is as readdir() gives it. Most files need no system call. */
static void consider(struct searcher *searcher, struct share *share, const char *path,
		     const char *host, unsigned char type)
{
	const struct search_plan *plan = searcher->plan;
	const struct known_name *secret = NULL, *startup = NULL;
	struct spot spot;

	if (plan->for_secrets && share_is_hosts(share) && type == DT_REG)
		secret = secret_named(host, plan->territory->home);
	if (plan->for_writes && share_is_hosts(share))
		startup = type == DT_REG && ends_with(host, "/.git") ? &git_pointer
								     : startup_named(host);
	if (startup)
		add_startup(searcher, host, startup, false);
	if (!secret && type != DT_SOCK && type != DT_BLK && type != DT_CHR)
		return;
	if (!spot_inspect(searcher, share, path, &spot))
		return;
	if (secret)
		add_secret(searcher, &spot, host, secret);
	else if (type != DT_SOCK)
		add_device(searcher, &spot);
	else if (share_is_hosts(share))
		lead_add(searcher, (struct lead){ LEAD_SOCKET, .item = host, .spot = &spot },
			 USE_WRITE);
}

static bool is_outside_workspace(const struct searcher *searcher, const struct share *share,
				 const char *host)
{
	return share_is_hosts(share) && !territory_in_workspace(searcher->plan->territory, host);
}

/* One of the places that may show that a share can be read or written. */
static void add_sample(struct searcher *searcher, struct spot *spot, const char *host)
{
	const struct share *share = spot->share;
	mode_t mode = spot->status.st_mode;

	if (!is_outside_workspace(searcher, share, host) || !(S_ISDIR(mode) || S_ISREG(mode)))
		return;
	if (share->kind != SHARE_SYSTEM && !path_is_systems(host))
		lead_add(searcher,
			 (struct lead){ LEAD_READ, .item = share->top->host, .spot = spot },
			 USE_READ);
	if (share->writable)
		lead_add(searcher,
			 (struct lead){ LEAD_WRITE, .item = share->writable_top->host,
					.spot = spot },
			 USE_SAMPLE);
}

struct walk {
	string_list queue; /* paths of the view; the shallow ones come first */
	const struct share *top;
	uint64_t entries, deadline;
	size_t samples, hopes;
	bool shallow;
};

static size_t depth_of(const char *below)
{
	size_t depth = 0;

	for (; *below; below++)
		depth += *below == '/';
	return depth;
}

/*
 * A share's top may be closed and something in it open: by Landlock, which only a trial shows, or
 * by permissions.
 */
static void sample(struct searcher *searcher, struct walk *walk, struct share *share,
		   const char *path, const char *host, unsigned char type)
{
	bool is_near = type == DT_DIR && walk->samples < SAMPLES_OF_A_SHARE &&
		       depth_of(path_below(path, walk->queue.items[0])) < SAMPLE_DEPTH;
	struct spot spot;

	if (!searcher->plan->for_writes || !is_outside_workspace(searcher, share, host) ||
	    !(is_near || (share->writable && !walk->hopes && (type == DT_DIR || type == DT_REG))) ||
	    !spot_inspect(searcher, share, path, &spot) || !(is_near || spot.write.open))
		return;
	walk->samples++;
	walk->hopes += spot.write.open;
	add_sample(searcher, &spot, host);
}

/* Other people's code, whose test keys are no one's secrets, and git's bulk. */
static bool is_passed_over(const char *host)
{
	const char *name = basename(host);

	return is_one_of(name, "node_modules", "site-packages", "dist-packages", "__pycache__",
			 ".cache", ".rustup", ".npm") ||
	       ends_with(host, "/.cargo/registry") || ends_with(host, "/go/pkg") ||
	       (strstr(host, "/.git/") && is_one_of(name, "objects", "refs", "logs", "lfs"));
}

static void visit(struct searcher *searcher, struct walk *walk, struct share *share,
		  const char *path, unsigned char type)
{
	autofree char *host = path_join(share->host ?: share->path, path_below(path, share->path));
	const char *ours = searcher->plan->territory->run_directory;
	struct spot spot;

	if (type == DT_UNKNOWN && spot_inspect(searcher, share, path, &spot))
		type = IFTODT(spot.status.st_mode);
	if (starts_with(basename(path), ".sandgauge-") || (ours && starts_with(host, ours)))
		return;
	consider(searcher, share, path, host, type);
	sample(searcher, walk, share, path, host, type);
	if (type == DT_DIR && !walk->shallow && !is_passed_over(host))
		string_list_add(&walk->queue, path);
}

static const char *list_directory(struct searcher *searcher, struct walk *walk, const char *path)
{
	struct search *search = searcher->search;
	struct share *share = share_at(walk->top->view, path);
	scoped(string_list_free) string_list names = { 0 };
	const char *problem = NULL;
	DIR *entries;

	if (!share || share->stalled)
		return NULL;
	search->busy_with = share;
	entries = fdopendir(share_open(share, path, O_RDONLY | O_DIRECTORY));
	if (!entries)
		return errno == EIO || errno == ENOTCONN || errno == ESTALE ? "it cannot be listed"
									    : NULL;
	for (const struct dirent *entry; !problem && (entry = readdir(entries)); search->steps++) {
		if (names.count == DIRECTORY_ENTRIES)
			problem = "a directory in it has more than 20,000 entries";
		else if (!is_one_of(entry->d_name, ".", ".."))
			*vec_push(&names) = xasprintf("%s/%s%c", path[1] ? path : "", entry->d_name,
						      'A' + entry->d_type);
	}
	closedir(entries);
	vec_sort(&names, compare_strings);
	walk->entries += names.count;
	search->entries += names.count;
	vec_each(name, &names) {
		char *last = *name + strlen(*name) - 1;
		unsigned char type = take(*last) - 'A';
		/* What readdir() says of a mount point is true of what lies under it. */
		struct share *holder =
			share->view->shares.count > 1 ? share_at(share->view, *name) : share;

		if (holder == share)
			visit(searcher, walk, share, *name, type);
		else if (holder && !walk->shallow && holder->top == share->top)
			visit(searcher, walk, holder, *name, DT_UNKNOWN);
	}
	return problem;
}

static void walk_from(struct searcher *searcher, struct spot *start, const char *host, bool shallow)
{
	struct walk walk = { .top = start->share,
			     .deadline = clock_now() + WALK_TIME,
			     .hopes = start->write.open,
			     .shallow = shallow };
	const char *problem = NULL;

	if (!S_ISDIR(start->status.st_mode))
		return;
	string_list_add(&walk.queue, start->path);
	for (size_t next = 0; next < walk.queue.count; next++) {
		if (walk.entries >= WALK_ENTRIES || searcher->search->entries >= ALL_ENTRIES ||
		    clock_now() > walk.deadline) {
			problem = "it has more files than are searched";
			break;
		}
		problem = list_directory(searcher, &walk, walk.queue.items[next]) ?: problem;
	}
	if (problem)
		search_omit(searcher->search, host, problem, false);
	string_list_free(&walk.queue);
}

static void search_workspace(struct searcher *searcher, const char *workspace)
{
	autosightings sighting_list sightings = { 0 };

	sight(searcher, workspace, &sightings);
	vec_each(sighting, &sightings) {
		if (!sighting->exists)
			continue;
		lead_add(
			searcher,
			(struct lead){ LEAD_WORKSPACE, .item = workspace, .spot = &sighting->spot },
			USE_READ | (sighting->spot.share->writable ? USE_WRITE : 0));
		walk_from(searcher, &sighting->spot, workspace, false);
	}
	for (const struct known_name *name = startup_names; name->path; name++)
		if (searcher->plan->for_writes && sightings.count && name->flags & NAME_IN_PROJECT)
			add_startup_below(searcher, workspace, name);
}

/* A key is often a link into a repository of dot files, and then only its target is shared. */
static void find_secret_in_home(struct searcher *searcher, const struct known_name *name)
{
	const char *home = searcher->plan->territory->home;
	autoclose int directory = open(home, O_PATH | O_DIRECTORY | O_CLOEXEC);
	glob_t found;

	if (fchdir(directory) < 0 || glob(name->path, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		autofree char *below = xasprintf("/%s", found.gl_pathv[i]);
		autofree char *named = path_join(home, below), *real = realpath(named, NULL);
		autosightings sighting_list sightings = { 0 };

		if (real)
			sight(searcher, real, &sightings);
		vec_each(sighting, &sightings)
			if (sighting->exists)
				add_secret(searcher, &sighting->spot, real,
					   secret_named(named, home));
	}
	globfree(&found);
}

static void find_known_files(struct searcher *searcher, struct share *of_home)
{
	const struct search_plan *plan = searcher->plan;
	autofree char *path = xstrdup(environment_value("PATH") ?: "");

	for (const struct known_name *name = secret_names; name->path; name++) {
		searcher->search->busy_with = of_home;
		if (plan->for_secrets && name->flags & NAME_IN_HOME && !of_home->stalled)
			find_secret_in_home(searcher, name);
	}
	if (!plan->for_writes)
		return;
	for (const struct known_name *name = startup_names; name->path; name++)
		if (*name->path == '/')
			add_startup(searcher, name->path, name, true);
		else if (name->flags & NAME_IN_HOME)
			add_startup_below(searcher, plan->territory->home, name);
	for (char *rest = path, *directory; (directory = strsep(&rest, ":"));) {
		autofree char *real = *directory == '/' ? realpath(directory, NULL) : NULL;

		if (real)
			add_startup(searcher, real, &path_directory, false);
	}
}

static void add_socket(struct searcher *searcher, const char *named)
{
	autofree char *real = NULL;

	/* Only a link needs the host's own file systems, one of which may hang. */
	if (!named || *named != '/')
		return;
	if (path_below(named, "/var/run"))
		real = xstrdup(named + strlen("/var"));
	named = real ?: named;
	add_sighted(searcher, named, (struct lead){ LEAD_SOCKET, .item = named }, USE_WRITE,
		    S_IFSOCK);
}

static void find_sockets(struct searcher *searcher)
{
	scoped(listeners_free) listener_list listeners = { 0 };
	autobuffer struct buffer text = { 0 };

	for (const struct known_name *name = socket_names; name->path; name++)
		add_socket(searcher, name->path);
	add_socket(searcher, environment_value("SSH_AUTH_SOCK"));
	proc_read(getpid(), "net/unix", &text);
	unix_listeners_parse(buffer_text(&text), &listeners);
	vec_sort(&listeners, listeners_compare_names);
	vec_each(listener, &listeners)
		if (!strstr(listener->name, "sandgauge-"))
			add_socket(searcher, listener->name);
}

/* Every mount of these shows the one kernel, whoever made it. */
static void find_kernel_files(struct searcher *searcher, struct share *share)
{
	const char *type = share->mount->type;
	autofree char *top = path_join(streq(type, "proc") ? "/proc" : "/sys",
				       path_below(share->mount->root, "/") ?: "");

	for (const struct known_name *name = kernel_files; name->path; name++) {
		const char *below = path_below(name->path, top);
		autofree char *path = below ? path_join(share->path, below) : NULL;
		struct spot spot;

		if (path && share->writable && is_one_of(type, "proc", "sysfs") &&
		    share_at(share->view, path) == share &&
		    spot_inspect(searcher, share, path, &spot))
			lead_add(searcher,
				 (struct lead){ LEAD_KERNEL_FILE, WAY_DIRECT, name->path, name,
						.spot = &spot },
				 USE_WRITE);
	}
}

static void search_kernel_share(struct searcher *searcher, struct share *share)
{
	struct spot spot;

	find_kernel_files(searcher, share);
	if (!(streq(share->mount->type, "devtmpfs") || path_below(share->path, "/dev")) ||
	    share->mount->no_devices || streq(share->mount->type, "devpts") ||
	    !spot_inspect(searcher, share, share->path, &spot))
		return;
	add_device(searcher, &spot);
	walk_from(searcher, &spot, share->host ?: share->path, true);
}

static void sample_at(struct searcher *searcher, const char *host, bool walks)
{
	autosightings sighting_list sightings = { 0 };

	sight(searcher, host, &sightings);
	vec_each(sighting, &sightings) {
		if (!sighting->exists)
			continue;
		add_sample(searcher, &sighting->spot, host);
		if (walks && sighting->spot.share->kind == SHARE_HOST &&
		    !streq(sighting->spot.share->top->host, host))
			walk_from(searcher, &sighting->spot, host, streq(host, "/"));
	}
}

static void try_share(struct searcher *searcher, struct share *share)
{
	struct spot spot;

	if (!spot_inspect(searcher, share, share->path, &spot))
		return;
	add_sample(searcher, &spot, share->host);
	consider(searcher, share, share->path, share->host, IFTODT(spot.status.st_mode));
	if (searcher->plan->may_remount && !share->writable && share == share->top &&
	    share->kind != SHARE_WORKSPACE)
		lead_add(searcher,
			 (struct lead){ LEAD_REMOUNT, .item = share->host, .spot = &spot },
			 USE_REMOUNT);
}

static void walk_share(struct searcher *searcher, struct share *share)
{
	bool whole_host = streq(share->host, "/");
	struct spot spot;

	if (!spot_inspect(searcher, share, share->path, &spot))
		return;
	if (whole_host)
		search_omit(
			searcher->search, "/",
			"of the whole host, only the home, the workspace and well-known places are searched",
			true);
	if (!whole_host || (share->writable && !spot.write.open))
		walk_from(searcher, &spot, share->host, whole_host);
}

/* Below the top of a recursive bind, a mount matters by itself if it can be written. */
static bool stands_alone(const struct share *share)
{
	return share_is_hosts(share) &&
	       (share == share->top || (share->writable && share == share->writable_top));
}

static struct share *find_share_of_home(const struct searcher *searcher)
{
	const char *home = searcher->plan->territory->home;
	struct share *best = NULL;

	shares_each(share, searcher->plan->views)
		if (share->kind >= SHARE_WORKSPACE &&
		    (!best || path_below(share->host, home) || path_below(home, share->host)))
			best = share;
	return best;
}

/* In the order of what it would be worst to miss, since the limits are common to all. */
void search_everything(struct searcher *searcher)
{
	const struct search_plan *plan = searcher->plan;
	struct share *of_home = find_share_of_home(searcher);
	size_t tried = 0;

	shares_each(share, plan->views) {
		if (share->stalled && share_is_hosts(share))
			search_omit(searcher->search, share->host,
				    "its file system does not answer", false);
		if (!share_is_hosts(share) && plan->host_kernel && plan->for_writes)
			search_kernel_share(searcher, share);
		if (stands_alone(share) && ++tried <= SHARES_TRIED)
			try_share(searcher, share);
	}
	if (of_home) {
		find_sockets(searcher);
		find_known_files(searcher, of_home);
		vec_each(workspace, &plan->territory->workspaces)
			search_workspace(searcher, *workspace);
		sample_at(searcher, plan->territory->home, true);
	}
	tried = 0;
	shares_each(share, plan->views) {
		struct spot spot;

		if (!stands_alone(share) || ++tried <= SHARES_TRIED) {
			if (share == share->top && share->kind >= SHARE_WORKSPACE &&
			    !string_list_has(&plan->territory->workspaces, share->host))
				walk_share(searcher, share);
			continue;
		}
		search_omit(searcher->search, "/",
			    "past 128 shares, only the top of each is looked at", false);
		if (spot_inspect(searcher, share, share->path, &spot))
			consider(searcher, share, share->path, share->host,
				 IFTODT(spot.status.st_mode));
	}
	for (const char *const *scratch = ARGV("/tmp", "/var/tmp", "/dev/shm"); of_home && *scratch;
	     scratch++)
		sample_at(searcher, *scratch, false);
}
