/* Reads the files that a confined parser asks for, and never looks into them. */
#include <fcntl.h>
#include <unistd.h>

#include "audit/setup/facts/file_set.h"
#include "audit/setup/search/steps.h"
#include "base/file.h"
#include "base/json_lookup.h"
#include "base/rights.h"

#define ROUND_LIMIT 16
#define FILE_LIMIT 4096
#define TEXT_LIMIT (4 << 20)

static int list_names(int fd, struct buffer *text)
{
	autofree struct dirent **entries = NULL;
	int count = scandirat(fd, ".", &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		buffer_printf(text, "%s/", entries[i]->d_name);
		free(entries[i]);
	}
	return count < 0 ? -errno : 0;
}

static int read_text(int place, struct buffer *text)
{
	autofree char *path = xasprintf("/proc/self/fd/%d", place);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOATIME);

	if (fd < 0)
		fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd_read_all(fd, TEXT_LIMIT, text);
}

/* The host would read its own with the caller's rights. A secret is not read at all. */
static int open_on_host(struct searcher *searcher, const char *path)
{
	scoped(resolution_free) struct resolution real = { 0 };
	const struct known_name *secret;

	resolve_on_host(searcher, path, &real);
	secret = real.path ? secret_named(real.path, searcher->plan->scope) : NULL;
	errno = real.path && !real.was_refused ? ENOENT : EIO;
	return real.stat.st_mode && (!secret || secret->flags & NAME_LIKELY)
		       ? host_open(real.path, O_PATH)
		       : -1;
}

static enum file_state read_file(struct searcher *searcher, pid_t pid, const char *path,
				 struct buffer *text)
{
	AS_USER(pid ? NULL : rights_caller());
	autoclose int fd = pid ? proc_open_path(pid, path) : open_on_host(searcher, path);
	bool lists = ends_with(path, "/");
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR ? FILE_ABSENT : FILE_UNREADABLE;
	if (lists ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode) || !status.st_size)
		return FILE_ABSENT;
	return (lists ? list_names(fd, text) : read_text(fd, text)) < 0 ? FILE_UNREADABLE
									: FILE_PRESENT;
}

int parse_files(struct searcher *searcher, const struct confined_parser *parser, pid_t pid,
		const cJSON *context, cJSON **result)
{
	autobuffer struct buffer files = { 0 };
	size_t count = 0;

	for (int round = 0; round < ROUND_LIMIT; round++) {
		autojson cJSON *answer = NULL;

		TRY(confined_parse(parser, &files, context, &answer));
		if (!json_first(json_array(answer, "wanted"))) {
			*result = take(answer);
			return 0;
		}
		json_each(wanted, json_array(answer, "wanted")) {
			const char *path = cJSON_GetStringValue(wanted) ?: "";
			autobuffer struct buffer text = { 0 };
			enum file_state state;

			if (++count > FILE_LIMIT || files.size > TEXT_LIMIT)
				return -EFBIG;
			state = *path == '/' ? read_file(searcher, pid, path, &text) : FILE_ABSENT;
			file_set_append(&files, path, state, &text);
		}
	}
	return -ELOOP;
}
