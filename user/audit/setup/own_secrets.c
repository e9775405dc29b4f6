/* The secrets that are no share of the host's: in the guest's own homes, or mounted for it as such.
 */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include "audit/setup/leads.h"

#define HOME_LIMIT 32

static const struct known_name kubernetes_secret = { "", "a Kubernetes Secret", NAME_DECLARED };
static const struct known_name engine_secret = { "", "a secret that its engine gives it",
						 NAME_DECLARED };

static struct share *private_share_at(const struct file_view *view, const char *path)
{
	struct share *share = share_at(view, path);

	return share && share->kind == SHARE_PRIVATE ? share : NULL;
}

/* Only the last part may be a glob. Unlike glob(), this follows none of the guest's links. */
static void expand(struct searcher *searcher, const struct file_view *view, const char *pattern,
		   string_list *paths)
{
	autofree char *directory = path_parent(pattern);
	struct share *share = private_share_at(view, directory);
	const struct dirent *entry;
	struct spot spot;
	DIR *entries;

	if (!strchr(basename(pattern), '*'))
		return string_list_add(paths, pattern);
	if (!share || !spot_inspect(searcher, share, directory, &spot) ||
	    !(entries = fdopendir(share_open(share, directory, O_RDONLY | O_DIRECTORY))))
		return;
	for (size_t seen = 0; seen < DIRECTORY_ENTRIES && (entry = readdir(entries)); seen++)
		if (fnmatch(basename(pattern), entry->d_name, FNM_PERIOD) == 0)
			*vec_push(paths) = xasprintf("%s/%s", directory, entry->d_name);
	closedir(entries);
	vec_sort(paths, compare_strings);
}

static void add(struct searcher *searcher, const struct file_view *view, const char *path,
		const struct known_name *name)
{
	struct share *share = name ? share_at(view, path) : NULL;
	struct spot spot;

	/* Compose hands a secret over as a mount of the host's file. */
	if (share && (share->kind == SHARE_PRIVATE || name == &engine_secret) &&
	    spot_inspect(searcher, share, path, &spot) && spot.status.st_size &&
	    (S_ISREG(spot.status.st_mode) ||
	     (S_ISDIR(spot.status.st_mode) && name == &kubernetes_secret)))
		lead_add(searcher,
			 (struct lead){ LEAD_SECRET, WAY_DIRECT, path, name, .spot = &spot },
			 USE_READ);
}

static void search_home(struct searcher *searcher, const struct file_view *view, const char *home)
{
	for (const struct known_name *name = secret_names; name->path; name++) {
		autofree char *pattern = xasprintf("%s/%s", home, name->path);
		scoped(string_list_free) string_list paths = { 0 };

		if (name->flags & NAME_IN_HOME)
			expand(searcher, view, pattern, &paths);
		vec_each(path, &paths)
			add(searcher, view, *path, secret_named(*path, home));
	}
}

void find_own_secrets(struct searcher *searcher, const struct file_view *view)
{
	scoped(string_list_free) string_list homes = { 0 }, given = { 0 };

	vec_each(share, &view->shares)
		if (share->host && strstr(share->host, "/volumes/kubernetes.io~secret/"))
			add(searcher, view, share->path, &kubernetes_secret);
	expand(searcher, view, "/run/secrets/*", &given);
	vec_each(path, &given)
		add(searcher, view, *path, &engine_secret);
	search_home(searcher, view, "/root");
	expand(searcher, view, "/home/*", &homes);
	for (size_t i = 0; i < homes.count && i < HOME_LIMIT; i++)
		search_home(searcher, view, homes.items[i]);
	if (homes.count > HOME_LIMIT)
		search_omit(searcher->search, "/home", "the guest has more than 32 homes", false);
}
