/* A hard link in a workspace is the very file that its other name is, wherever that lies. */
#include <search.h>

#include "audit/setup/search/steps.h"

#define LINK_LIMIT 50000
#define LINKS_TOLD 16

struct link {
	dev_t device;
	ino_t inode;
	nlink_t elsewhere; /* its names that no walk of a workspace has met */
	struct share *share;
	char *path; /* a name in a share that can be written, if it has one */
};

static int compare_links(const void *left_item, const void *right_item)
{
	const struct link *left = left_item, *right = right_item;

	return compare_values(left->inode, right->inode)
		       ?: compare_values(left->device, right->device);
}

static void expose_at(struct searcher *searcher, struct exposure exposure, struct share *share,
		      const char *path)
{
	exposure.file = inspect_file(searcher, share, path);
	if (!exposure.file || streq(exposure.file->host, exposure.item))
		return;
	if (exposure.kind == EXPOSURE_SECRET)
		add_exposure(searcher, exposure, USE_READ);
	else if (may_write_in(searcher, exposure.file->share))
		add_exposure(searcher, exposure, USE_WRITE);
}

bool may_link_to_secret(const struct searcher *searcher, const struct file *place)
{
	vec_each(name, &searcher->linked_names)
		if (name->exposure.kind == EXPOSURE_SECRET && name->device == place->is.stat.st_dev)
			return true;
	return false;
}

void add_link(struct searcher *searcher, struct share *share, const char *path,
	      const struct stat *status, bool counts)
{
	struct link wanted = { status->st_dev, status->st_ino, status->st_nlink };
	struct link **found = tfind(&wanted, &searcher->link_tree, compare_links), *link;

	/* By each name, since Landlock may close one and leave another open. */
	vec_each(name, &searcher->linked_names)
		if (name->inode == status->st_ino && name->device == status->st_dev)
			expose_at(searcher, name->exposure, share, path);
	if (!found && searcher->links.count >= LINK_LIMIT) {
		searcher->links_were_dropped = true;
		return;
	}
	link = found ? *found : (*vec_push(&searcher->links) = xnew(struct link));
	if (!found) {
		*link = wanted;
		checked_allocation(tsearch(link, &searcher->link_tree, compare_links));
	}
	link->elsewhere -= counts && link->elsewhere;
	if (!link->path || (share->writable && !link->share->writable)) {
		free(link->path);
		link->path = xstrdup(path);
		link->share = share;
	}
}

static void expose_known(struct searcher *searcher, const struct named_inode *name)
{
	struct link **found = tfind(&(struct link){ name->device, name->inode },
				    &searcher->link_tree, compare_links);

	if (found)
		expose_at(searcher, name->exposure, (*found)->share, (*found)->path);
}

/* A store of packages is linked in by the thousand, so its directory stands for all. */
static char *item_of(const char *host, bool *is_dependency)
{
	char *item = xstrdup(host);

	for (char *slash = item; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		*is_dependency = holds_dependencies(item);
		if (*is_dependency)
			break;
	}
	return item;
}

static bool is_exposed(const struct searcher *searcher, enum exposure_kind kind, const char *item)
{
	size_t count = 0;

	vec_each(exposure, &searcher->result.exposures)
		if (exposure->way == WAY_HARD_LINK && exposure->kind == kind &&
		    (streq(exposure->item, item) || ++count == LINKS_TOLD))
			return true;
	return false;
}

static void expose_unknown(struct searcher *searcher, const struct link *link)
{
	autofree char *host = share_host_path(link->share, link->path);
	bool is_dependency = false;
	autofree char *item = item_of(host, &is_dependency);
	bool reads = !is_dependency && !is_exposed(searcher, EXPOSURE_READ, item);
	bool writes =
		may_write_in(searcher, link->share) && !is_exposed(searcher, EXPOSURE_WRITE, item);
	struct file *file = (reads || writes) && scope_workspace(searcher->plan->scope, host)
				    ? inspect_file(searcher, link->share, link->path)
				    : NULL;

	if (file && reads && file->is.read.possible)
		add_exposure(searcher,
			     (struct exposure){ EXPOSURE_READ, WAY_HARD_LINK, item, .file = file },
			     USE_READ);
	if (file && writes && file->is.write.possible)
		add_exposure(searcher,
			     (struct exposure){ EXPOSURE_WRITE, WAY_HARD_LINK, item, .file = file },
			     USE_WRITE);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp((*(struct link *const *)left)->path, (*(struct link *const *)right)->path);
}

void expose_links(struct searcher *searcher, bool all_were_counted)
{
	size_t before = searcher->result.exposures.count;

	vec_each(name, &searcher->linked_names)
		expose_known(searcher, name);
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
	vec_sort(&searcher->links, compare_paths);
	vec_each(link, &searcher->links)
		if (all_were_counted && (*link)->elsewhere && wants(searcher, TOPIC_READS))
			expose_unknown(searcher, *link);
	if (searcher->links_were_dropped && searcher->result.exposures.count == before)
		search_omit(&searcher->result, TOPIC_READS | TOPIC_WRITES, NULL,
			    "the workspace has more hard links than are counted");
}
