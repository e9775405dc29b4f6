#include "upstream/fuzzing/checkout.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "upstream/walk.h"

#define FILE_SIZE_LIMIT (2 << 20)
#define FILE_COUNT_LIMIT 2000000

static bool is_foreign(const FTSENT *directory)
{
	static const char *const names[] = { ".git",	    "vendor",	   "_vendor",
					     "third_party", "third-party", "node_modules",
					     "testdata",    "subprojects" };

	array_each(name, names)
		if (streq(directory->fts_name, *name))
			return true;
	/* Deeper down, "target" may be source code. */
	return streq(directory->fts_name, "target") &&
	       (directory->fts_level == 1 || streq(directory->fts_parent->fts_name, "fuzz"));
}

int checkout_list(const char *root, struct checkout *checkout)
{
	autowalk FTS *walk = NULL;
	struct stat status;

	checkout->root = root;
	if (stat(root, &status) < 0)
		return fail_input_errno("%s", root);
	if (!S_ISDIR(status.st_mode))
		return fail_input(ENOTDIR, "%s is not a directory", root);
	walk = walk_open(root, FTS_PHYSICAL | FTS_COMFOLLOW);
	if (!walk)
		return fail_input_errno("%s", root);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		const char *path = entry->fts_path + strlen(root);

		TRY(walk_check(entry));
		if (entry->fts_info == FTS_D && entry->fts_level > 0 && is_foreign(entry))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F)
			string_list_add(&checkout->paths, path + (*path == '/'));
		if (checkout->paths.count > FILE_COUNT_LIMIT)
			return fail_input(EFBIG, "%s holds more than the limit of %d files", root,
					  FILE_COUNT_LIMIT);
	}
	vec_sort(&checkout->paths, compare_strings);
	return 0;
}

void checkout_free(struct checkout *checkout)
{
	string_list_free(&checkout->paths);
}

size_t checkout_seek(const struct checkout *checkout, const char *path)
{
	size_t low = 0, high = checkout->paths.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(checkout->paths.items[middle], path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool checkout_read(const struct checkout *checkout, const char *path, struct buffer *text)
{
	autofree char *whole = xasprintf("%s/%s", checkout->root, path);
	autoclose int fd = open(whole, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	       status.st_size <= FILE_SIZE_LIMIT && fd_read_all(fd, FILE_SIZE_LIMIT, text) == 0 &&
	       text_normalise(text) == 0;
}
