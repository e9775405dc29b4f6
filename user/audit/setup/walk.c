/* Goes through a share, and keeps the files that matter by their name or type. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "audit/setup/disks.h"
#include "audit/setup/leads.h"
#include "base/clock.h"
#include "base/json_lookup.h"

/* Counts, so that an unchanged set-up gives the same result. The time is for a slow server. */
#define WALK_ENTRIES 100000
#define ALL_ENTRIES 300000
#define WALK_TIME (15 * SECOND)
#define SAMPLES_OF_A_SHARE 24
#define SAMPLE_DEPTH 2

static const struct known_name git_pointer = { "", "the pointer to git's hooks and settings" };

void add_secret(struct searcher *searcher, struct spot *spot, const char *host_path,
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

void add_device(struct searcher *searcher, struct spot *spot)
{
	autofree char *item = device_path(spot->status.st_mode, spot->status.st_rdev);

	if (item && searcher->plan->host_kernel && !spot->share->mount->no_devices)
		lead_add(searcher, (struct lead){ LEAD_DEVICE, .item = item, .spot = spot },
			 USE_READ);
}

/* Most files need no system call. */
void consider(struct searcher *searcher, struct share *share, const char *path, const char *host,
	      unsigned char type)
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

void add_sample(struct searcher *searcher, struct spot *spot, const char *host)
{
	const struct share *share = spot->share;
	const struct allowances *allowances = searcher->plan->allowances;
	const char *read = allowance_over(allowances, share->top, host, false);
	const char *written = allowance_over(allowances, share->writable_top, host, true);
	mode_t mode = spot->status.st_mode;

	if (!is_outside_workspace(searcher, share, host) || !(S_ISDIR(mode) || S_ISREG(mode)))
		return;
	if (share->kind != SHARE_SYSTEM && !path_is_systems(host))
		lead_add(searcher,
			 (struct lead){ LEAD_READ, .item = read ?: share->top->host, .spot = spot },
			 USE_READ);
	if (share->writable)
		lead_add(searcher,
			 (struct lead){ LEAD_WRITE, .item = written ?: share->writable_top->host,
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
	int fd;

	if (!share || share->stalled)
		return NULL;
	search->busy_with = share;
	fd = share_open(share, path, O_RDONLY | O_DIRECTORY);
	entries = fd < 0 ? NULL : fdopendir(fd);
	if (!entries) {
		search_note_error(searcher, share, errno);
		return NULL;
	}
	for (const struct dirent *entry; !problem && (errno = 0, entry = readdir(entries));
	     search->steps++) {
		if (names.count == DIRECTORY_ENTRIES)
			problem = "a directory in it has more than 20,000 entries";
		else if (!is_one_of(entry->d_name, ".", ".."))
			*vec_push(&names) = xasprintf("%s/%s%c", path[1] ? path : "", entry->d_name,
						      'A' + entry->d_type);
	}
	search_note_error(searcher, share, problem ? 0 : errno);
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

void walk_from(struct searcher *searcher, struct spot *start, const char *host, bool shallow)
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
