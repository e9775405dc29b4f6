/* Where the search looks, and in which order. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "audit/setup/leads.h"
#include "base/child.h"
#include "base/environment.h"
#include "base/json_lookup.h"
#include "host/network.h"

#define SHARES_TRIED 128

static const struct known_name path_directory = { "", "a directory in PATH" };
static const struct known_name cgroup_tree = {
	"", "the cgroups that set its limits and everyone else's"
};

void sightings_free(sighting_list *sightings)
{
	vec_each(sighting, sightings)
		free((char *)sighting->spot.path);
	vec_free(sightings);
}

void sight(struct searcher *searcher, const char *host_path, sighting_list *sightings)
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
static void find_secret_in(struct searcher *searcher, const char *top,
			   const struct known_name *name)
{
	autoclose int directory = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	glob_t found;

	if (fchdir(directory) < 0 || glob(name->path, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		autofree char *below = xasprintf("/%s", found.gl_pathv[i]);
		autofree char *named = path_join(top, below), *real = realpath(named, NULL);
		autosightings sighting_list sightings = { 0 };

		if (real)
			sight(searcher, real, &sightings);
		vec_each(sighting, &sightings)
			if (sighting->exists)
				add_secret(searcher, &sighting->spot, real,
					   secret_named(named, top));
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
			find_secret_in(searcher, plan->territory->home, name);
		if (plan->for_secrets && name->flags & (NAME_IN_ROOT | NAME_IN_HOME) &&
		    !plan->territory->home_is_named)
			find_secret_in(searcher, name->flags & NAME_IN_ROOT ? "/" : "/root", name);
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

/* Where an engine that runs beside the guest, as for a CI runner, puts its socket. */
static void find_sidecar_sockets(struct searcher *searcher, struct share *volume)
{
	for (const char *const *name = ARGV("", "/docker.sock", "/podman.sock", "/buildkitd.sock");
	     *name; name++) {
		autofree char *path = path_join(volume->path, *name);
		struct spot spot;

		if (share_at(volume->view, path) == volume &&
		    spot_inspect(searcher, volume, path, &spot) && S_ISSOCK(spot.status.st_mode))
			lead_add(searcher,
				 (struct lead){ LEAD_SOCKET, .item = path, .spot = &spot },
				 USE_WRITE);
	}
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

static void find_cgroup_tree(struct searcher *searcher, struct share *share)
{
	autofree char *path = path_join(share->path, "/cgroup.procs");
	struct spot spot;

	if (share->writable && is_one_of(share->mount->type, "cgroup", "cgroup2") &&
	    streq(share->mount->root, "/") && spot_inspect(searcher, share, path, &spot))
		lead_add(searcher,
			 (struct lead){ LEAD_KERNEL_FILE, WAY_DIRECT, "/sys/fs/cgroup",
					&cgroup_tree, .spot = &spot },
			 USE_WRITE);
}

static void search_kernel_share(struct searcher *searcher, struct share *share)
{
	struct spot spot;

	find_kernel_files(searcher, share);
	find_cgroup_tree(searcher, share);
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

/* A rootless engine listens there from a network namespace whose sockets we cannot list. */
static void walk_runtime_directory(struct searcher *searcher)
{
	autofree char *host = xasprintf("/run/user/%u", searcher->plan->credentials->uid);
	autosightings sighting_list sightings = { 0 };

	sight(searcher, host, &sightings);
	vec_each(sighting, &sightings)
		if (sighting->exists && streq(sighting->spot.share->top->host, "/"))
			walk_from(searcher, &sighting->spot, host, false);
}

/* A share that is less than the whole host is walked anyway. */
static void search_allowance(struct searcher *searcher, const char *host)
{
	const struct territory *territory = searcher->plan->territory;
	autosightings sighting_list sightings = { 0 };

	sight(searcher, host, &sightings);
	vec_each(sighting, &sightings) {
		struct spot *spot = &sighting->spot;

		if (!sighting->exists || streq(host, spot->share->top->host))
			continue;
		consider(searcher, spot->share, spot->path, host, IFTODT(spot->status.st_mode));
		if (streq(spot->share->top->host, "/") && !path_is_systems(host) &&
		    !path_below(host, territory->home) && !territory_in_workspace(territory, host))
			walk_from(searcher, spot, host, false);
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
	/* The system's programs matter only where the guest may own some of them. */
	if (share->kind == SHARE_SYSTEM && (!share->writable || spot.write.open))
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
		if ((share->kind >= SHARE_WORKSPACE ||
		     (share_is_hosts(share) && share->writable)) &&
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

	if (plan->root)
		find_sudo(searcher);
	shares_each(share, plan->views) {
		if (share_is_hosts(share) ? lies_behind_stall(share) : share->stalled)
			search_omit(searcher->search,
				    share_is_hosts(share) ? share->host : share->path,
				    "its file system does not answer", false);
		if (!share_is_hosts(share) && plan->host_kernel && plan->for_writes)
			search_kernel_share(searcher, share);
		if (share->kind == SHARE_PRIVATE && share->host && plan->for_writes)
			find_sidecar_sockets(searcher, share);
		if (stands_alone(share) && ++tried <= SHARES_TRIED)
			try_share(searcher, share);
	}
	if (of_home) {
		find_sockets(searcher);
		find_known_files(searcher, of_home);
		vec_each(workspace, &plan->territory->workspaces)
			search_workspace(searcher, *workspace);
		vec_each(allowance, &plan->allowances->list)
			if (allowance->writes || !path_is_systems(allowance->host))
				sample_at(searcher, allowance->host, false);
		sample_at(searcher, plan->territory->home, true);
		walk_runtime_directory(searcher);
		vec_each(allowance, &plan->allowances->list)
			search_allowance(searcher, allowance->host);
	}
	vec_each(view, plan->views)
		if (plan->for_secrets && (*view)->is_guests)
			find_own_secrets(searcher, *view);
	tried = 0;
	shares_each(share, plan->views) {
		struct spot spot;

		if (!stands_alone(share) || ++tried <= SHARES_TRIED) {
			if (share == share->top && share_is_hosts(share) &&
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
