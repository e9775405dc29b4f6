/* Whether the guest's own sudo or doas would make it root. Their rules are read, and neither is
 * run. */
#include <dirent.h>
#include <sys/statvfs.h>

#include "audit/setup/leads.h"
#include "base/file.h"
#include "base/json_lookup.h"

#define FILE_LIMIT 256
#define TEXT_LIMIT (1 << 20)

static const struct {
	const char *name, *rules;
	const char *directory; /* of more rules, which the first file need not name */
	enum sudo_grant (*grant)(const char *text, const string_list *names);
} programs[] = {
	{ "sudo", "/etc/sudoers", NULL, sudoers_grant },
	{ "doas", "/etc/doas.conf", "/etc/doas.d", doas_grant },
};

struct reader {
	pid_t pid;
	size_t files, bytes;
	bool failed;
};

static int open_inside(struct reader *reader, const char *path, struct stat *status)
{
	autoclose int fd = proc_open_path(reader->pid, path);

	if (fd >= 0 && fstat(fd, status) == 0)
		return take_fd(fd);
	reader->failed |= errno != ENOENT && errno != ENOTDIR;
	return -1;
}

static void read_inside(struct reader *reader, const char *path, struct buffer *text)
{
	struct stat status;
	autoclose int fd = open_inside(reader, path, &status);
	autofree char *again = xasprintf("/proc/self/fd/%d", fd);

	if (fd < 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return;
	reader->bytes += status.st_size;
	reader->failed |= reader->bytes > TEXT_LIMIT || file_read(again, TEXT_LIMIT, text) < 0;
}

static void gather(struct reader *reader, const char *path, struct buffer *all);

/* sudo passes over a name with a dot, and doas takes only those that end in .conf. */
static void gather_directory(struct reader *reader, const char *path, const char *suffix,
			     struct buffer *all)
{
	struct stat status;
	autoclose int fd = open_inside(reader, path, &status);
	autofree struct dirent **entries = NULL;
	int count = fd < 0 ? 0 : scandirat(fd, ".", &entries, NULL, alphasort);

	reader->failed |= count < 0;
	for (int i = 0; i < count; i++) {
		autofree struct dirent *entry = entries[i];
		autofree char *file = xasprintf("%s/%s", path, entry->d_name);

		if (suffix ? ends_with(file, suffix)
			   : !strchr(entry->d_name, '.') && !ends_with(file, "~"))
			gather(reader, file, all);
	}
}

/* Puts what a file includes in its place. */
static void gather(struct reader *reader, const char *path, struct buffer *all)
{
	autobuffer struct buffer text = { 0 };
	autofree char *directory = path_parent(path);

	reader->failed |= ++reader->files > FILE_LIMIT;
	if (!reader->failed)
		read_inside(reader, path, &text);
	for (char *rest = text.data, *line; !reader->failed && (line = strsep(&rest, "\n"));) {
		char verb[16], named[256];
		autofree char *included = NULL;

		if (sscanf(line, " %*1[@#]%15[a-z]%*[ \t\"]%255[^ \t\r\"]", verb, named) != 2 ||
		    !is_one_of(verb, "include", "includedir")) {
			buffer_printf(all, "%s\n", line);
			continue;
		}
		included = *named == '/' ? xstrdup(named) : xasprintf("%s/%s", directory, named);
		if (streq(verb, "include"))
			gather(reader, included, all);
		else
			gather_directory(reader, included, NULL, all);
	}
}

static bool is_installed(struct reader *reader, const char *name, uid_t root)
{
	static const char *const directories[] = { "/usr/bin", "/bin", "/usr/local/bin" };

	array_each(directory, directories) {
		autofree char *path = xasprintf("%s/%s", *directory, name);
		struct statvfs mount;
		struct stat status;
		autoclose int fd = open_inside(reader, path, &status);

		if (fd >= 0 && status.st_mode & S_ISUID && status.st_uid == root &&
		    fstatvfs(fd, &mount) == 0 && !(mount.f_flag & ST_NOSUID))
			return true;
	}
	return false;
}

void find_sudo(struct searcher *searcher)
{
	const struct search_plan *plan = searcher->plan;
	struct search *search = searcher->search;
	struct share *top = share_at(plan->views->items[0], "/");

	if (!top || top->stalled)
		return;
	search->busy_with = top;
	array_each(program, programs) {
		autobuffer struct buffer passwd = { 0 }, group = { 0 }, rules = { 0 };
		scoped(string_list_free) string_list names = { 0 };
		struct reader reader = { top->view->pid };
		enum sudo_grant grant;

		if (!is_installed(&reader, program->name, plan->root->uid))
			continue;
		read_inside(&reader, "/etc/passwd", &passwd);
		read_inside(&reader, "/etc/group", &group);
		if (program->directory)
			gather_directory(&reader, program->directory, ".conf", &rules);
		gather(&reader, program->rules, &rules);
		sudo_names(buffer_text(&passwd), buffer_text(&group), plan->credentials->inner_uid,
			   &plan->credentials->groups, &names);
		grant = program->grant(buffer_text(&rules), &names);
		if (reader.failed)
			search_omit(search, program->rules,
				    "the rules by which it may become root cannot be read", false);
		else if (grant > search->sudo.grant)
			search->sudo = (struct sudo){ program->name, grant };
	}
}
