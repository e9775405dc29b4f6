/* Unlike realpath(), this tells each link, follows one that dangles, and keeps off hung mounts. */
#include <limits.h>
#include <unistd.h>

#include "audit/setup/search/steps.h"

#define LINK_LIMIT 40

void resolution_free(struct resolution *resolution)
{
	free(resolution->path);
	string_list_free(&resolution->links);
}

static void replace(char **text, char *other)
{
	free(*text);
	*text = other;
}

/* Gives what is left to follow, to be freed; NULL where it cannot be told. */
static char *follow_one(struct searcher *searcher, struct resolution *at, const char *rest)
{
	size_t length = strcspn(rest, "/");
	autofree char *name = xasprintf("/%.*s", (int)length, rest), *next = NULL;
	bool is_absent = !at->stat.st_mode;
	char target[PATH_MAX] = "";

	rest += length;
	if (streq(name, "/."))
		return xstrdup(rest);
	next = streq(name, "/..") ? path_parent(at->path) : path_join(at->path, name);
	if (!touch_host(searcher, next))
		return NULL;
	errno = 0;
	if ((is_absent && !streq(name, "/..")) || lstat(next, &at->stat) < 0)
		at->stat = (struct stat){ 0 };
	at->was_refused |= errno == EACCES;
	if (!S_ISLNK(at->stat.st_mode)) {
		replace(&at->path, take(next));
		return xstrdup(rest);
	}
	if (at->links.count == LINK_LIMIT || readlink(next, target, sizeof(target) - 1) < 0)
		return NULL;
	*vec_push(&at->links) = take(next);
	at->stat = (struct stat){ .st_mode = S_IFDIR };
	if (*target == '/')
		replace(&at->path, xstrdup("/"));
	return xasprintf("%s%s", target, rest);
}

void resolve_on_host(struct searcher *searcher, const char *path, struct resolution *resolution)
{
	autofree char *rest = xstrdup(path);

	*resolution = (struct resolution){ xstrdup("/"), { .st_mode = S_IFDIR } };
	while (rest && rest[strspn(rest, "/")])
		replace(&rest, follow_one(searcher, resolution, rest + strspn(rest, "/")));
	if (!rest) {
		replace(&resolution->path, NULL);
		resolution->stat = (struct stat){ 0 };
	}
}
