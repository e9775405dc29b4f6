/* Runs the search in a child, and keeps its results. Where it looks is in leads.c. */
#include "audit/setup/search.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json_lookup.h"
#include "base/signals.h"

#define REMOTE_PATIENCE (2 * SECOND)
#define LOCAL_PATIENCE (20 * SECOND)
#define GLANCE_MS 100
/* After this many, every file system that could hang is taken to. */
#define STALLS_AWAITED 2

static int open_without_links(int directory, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

int host_open(const char *path, int flags)
{
	return open_without_links(AT_FDCWD, path, flags);
}

/* Through the process's own root where we may, since that is what it sees. */
int share_open(const struct share *share, const char *path, int flags)
{
	autofree char *link = xasprintf("/proc/%d/root", share->view->pid), *host = NULL;
	autoclose int root = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root >= 0)
		return open_without_links(root, path[1] ? path + 1 : ".", flags);
	if (!share->host || share->unseen) {
		errno = ENXIO;
		return -1;
	}
	host = path_join(share->host, path_below(path, share->path));
	return host_open(host, flags);
}

static const char *keep_text(struct search *search, const char *text)
{
	size_t size = strlen(text) + 1;

	if (size > sizeof(search->text) - search->text_size)
		return NULL;
	search->text_size += size;
	return memcpy(search->text + search->text_size - size, text, size);
}

void search_omit(struct search *search, const char *path, const char *why, bool by_design)
{
	for (size_t i = 0; i < search->omission_count; i++)
		if (search->omissions[i].why == why && streq(search->omissions[i].path, path))
			return;
	if (search->omission_count < OMISSION_LIMIT)
		search->omissions[search->omission_count++] =
			(struct omission){ keep_text(search, path) ?: "/", why, by_design };
	else
		search->omissions[OMISSION_LIMIT - 1] =
			(struct omission){ "/", "more was left out than can be listed" };
}

/* FUSE and NFS can refuse root what they grant the guest. */
void search_note_error(struct searcher *searcher, const struct share *share, int error)
{
	bool is_guests_too = error == ENOENT || error == ENOTDIR || error == ELOOP ||
			     (error == EACCES && searcher->plan->credentials->uid == geteuid());

	if (error && !is_guests_too && share_is_hosts(share))
		search_omit(searcher->search, share->host,
			    "part of it cannot be looked at from here", false);
}

static bool stat_in(struct searcher *searcher, struct share *share, const char *path,
		    struct stat *status)
{
	struct search *search = searcher->search;
	autoclose int fd = -1;

	if (share->stalled)
		return false;
	search->busy_with = share;
	search->steps++;
	fd = share_open(share, path, O_PATH | O_NOFOLLOW);
	if (fd >= 0 && fstat(fd, status) == 0)
		return true;
	search_note_error(searcher, share, errno);
	return false;
}

static bool can_pass_to(struct searcher *searcher, const struct share *share, const char *path)
{
	autofree char *directory = xstrdup(path);
	struct stat status;

	while (!streq(directory, share->view->only ?: "/")) {
		char *parent = path_parent(directory);
		struct share *holder = share_at(share->view, parent);

		free(directory);
		directory = parent;
		if (holder && stat_in(searcher, holder, directory, &status) &&
		    !credentials_permit(searcher->plan->credentials, &status, X_OK))
			return false;
	}
	return true;
}

bool lies_behind_stall(const struct share *share)
{
	autofree char *directory = path_parent(share->path);
	const struct share *parent = share_at(share->view, directory);

	return share->stalled || (parent && parent < share && lies_behind_stall(parent));
}

bool spot_inspect(struct searcher *searcher, struct share *share, const char *path,
		  struct spot *spot)
{
	const struct credentials *credentials = searcher->plan->credentials;
	const struct stat *status = &spot->status;
	bool reached, is_data;

	*spot = (struct spot){ .share = share, .path = path };
	if (lies_behind_stall(share) || !stat_in(searcher, share, path, &spot->status))
		return false;
	reached = can_pass_to(searcher, share, path);
	is_data = S_ISREG(status->st_mode) || S_ISDIR(status->st_mode);
	spot->read = reach_observed(reached && credentials_permit(credentials, status, R_OK));
	spot->write =
		reach_observed(reached && (share->writable || !is_data) &&
			       credentials_permit(credentials, status,
						  S_ISDIR(status->st_mode) ? W_OK | X_OK : W_OK));
	spot->renames = spot->write.open;
	return true;
}

static struct spot *keep_spot(struct search *search, const struct spot *found)
{
	const struct share *share = found->share;
	autofree char *host = NULL;
	struct spot *spot = search->spots;

	for (; spot < search->spots + search->spot_count; spot++)
		if (spot->share == share && streq(spot->path, found->path))
			return spot;
	if (search->spot_count == SPOT_LIMIT ||
	    search->spot_text_size + strlen(found->path) > SPOT_TEXT_LIMIT)
		return NULL;
	host = path_join(share->host ?: share->path, path_below(found->path, share->path));
	*spot = *found;
	spot->path = keep_text(search, found->path);
	spot->host = keep_text(search, host);
	if (!spot->path || !spot->host)
		return NULL;
	search->spot_text_size += strlen(found->path);
	search->spot_count++;
	return spot;
}

void lead_add(struct searcher *searcher, struct lead lead, unsigned int uses)
{
	struct search *search = searcher->search;
	const struct share *top = lead.spot->share->top;

	lead.spot = keep_spot(search, lead.spot);
	leads_each(other, search)
		if (other->spot == lead.spot && other->kind == lead.kind &&
		    streq(other->item, lead.item))
			return;
	if (!lead.spot || search->lead_count == LEAD_LIMIT ||
	    !(lead.item = keep_text(search, lead.item))) {
		search_omit(search, top->host ?: top->path, "it holds more to try than the limit",
			    false);
		return;
	}
	lead.spot->uses |= uses;
	search->leads[search->lead_count++] = lead;
}

static bool could_hang(const struct share *share)
{
	const char *type = share->mount->type;

	return starts_with(type, "fuse") || starts_with(type, "nfs") ||
	       is_one_of(type, "cifs", "smb3", "9p", "virtiofs", "ceph", "afs", "lustre");
}

/* A child that a file system holds may not even die, so it keeps none of our descriptors. */
__attribute__((noreturn)) static void be_searcher(const struct search_plan *plan,
						  struct search *search)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	syscall(SYS_close_range, 0, ~0U, 0);
	search_everything(&(struct searcher){ plan, search });
	search->finished = true;
	_exit(0);
}

/* Whether it ended by itself. */
static bool await_searcher(pid_t child, const struct search *search)
{
	autoclose int ended = (int)syscall(SYS_pidfd_open, child, 0);
	uint64_t steps = 0, since = clock_now();

	while (waitpid(child, NULL, WNOHANG) == 0) {
		const struct share *share = search->busy_with;
		struct pollfd event = { ended, POLLIN };

		if (steps != search->steps) {
			steps = search->steps;
			since = clock_now();
		} else if (signals_received() ||
			   clock_now() - since > (share && could_hang(share) ? REMOTE_PATIENCE
									     : LOCAL_PATIENCE)) {
			kill(child, SIGKILL);
			poll(&event, 1, GLANCE_MS);
			waitpid(child, NULL, WNOHANG);
			return false;
		}
		poll(&event, 1, GLANCE_MS);
	}
	return true;
}

/* A file system may be mounted more than once. */
static void mark_stalled(const file_views *views, const struct share *hung, bool with_its_like)
{
	shares_each(share, views)
		share->stalled |= share->mount->device == hung->mount->device ||
				  (with_its_like && could_hang(share));
}

int search_run(const struct search_plan *plan, struct search **result)
{
	for (int stalls = 1;; stalls++) {
		struct search *search = mmap(NULL, sizeof(*search), PROT_READ | PROT_WRITE,
					     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		pid_t child = search == MAP_FAILED ? -1 : fork();
		const struct share *hung;

		if (child == 0)
			be_searcher(plan, search);
		if (child < 0) {
			int rc = fail_host_errno("cannot search the shares");

			search_free(search == MAP_FAILED ? NULL : search);
			return rc;
		}
		hung = await_searcher(child, search) ? NULL : search->busy_with;
		if (search->finished) {
			*result = search;
			return 0;
		}
		search_free(search);
		if (!hung || stalls > STALLS_AWAITED || signals_received())
			return fail_host(EIO, "the search of the shares did not finish");
		mark_stalled(plan->views, hung, stalls == STALLS_AWAITED);
	}
}

void search_free(struct search *search)
{
	if (search)
		munmap(search, sizeof(*search));
}
