/* The ways in which a guest could change something that the host later runs. */
#include <dirent.h>

#include "audit/setup/leads.h"
#include "base/json_lookup.h"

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

static void add_ways(struct searcher *searcher, const char *path, const struct known_name *name,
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

/* Following a link needs the host's own file systems, of which one may hang. */
static bool follows_links(const struct searcher *searcher)
{
	bool writes = false;

	shares_each(share, searcher->plan->views) {
		if (share->stalled)
			return false;
		writes |= share_is_hosts(share) && share->writable;
	}
	return writes;
}

static void add_link_target(struct searcher *searcher, const char *path,
			    const struct known_name *name)
{
	autofree char *real = realpath(path, NULL);

	if (real && !streq(real, path))
		shares_each(share, searcher->plan->views)
			if (share->writable && share_is_hosts(share) &&
			    path_below(real, share->host)) {
				add_ways(searcher, real, name, false);
				return;
			}
}

/* A dot file or a hook is often a link into a repository, and then its target is what runs. */
void add_startup(struct searcher *searcher, const char *path, const struct known_name *name,
		 bool unused)
{
	const struct dirent *entry;
	DIR *entries;

	add_ways(searcher, path, name, unused);
	if (!follows_links(searcher))
		return;
	add_link_target(searcher, path, name);
	entries = opendir(path);
	for (size_t seen = 0; entries && seen < DIRECTORY_ENTRIES && (entry = readdir(entries));
	     seen++) {
		autofree char *link =
			entry->d_type == DT_LNK ? xasprintf("%s/%s", path, entry->d_name) : NULL;

		if (link)
			add_link_target(searcher, link, name);
	}
	if (entries)
		closedir(entries);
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
void add_startup_below(struct searcher *searcher, const char *top, const struct known_name *name)
{
	autofree char *below = xasprintf("/%s", name->path), *path = path_join(top, below);
	autofree char *parent = path_parent(path);

	add_startup(searcher, path, name,
		    !is_one_of(name->path, ".bashrc", ".profile") &&
			    (streq(parent, top) || !is_shown(searcher, parent)));
}
