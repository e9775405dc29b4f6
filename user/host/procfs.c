#include "host/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define PROC_FILE_LIMIT (1 << 20)
#define OPEN_TRIES 1000

#define PF_IO_WORKER 0x10
#define PF_USER_WORKER 0x4000
#define PF_KTHREAD 0x200000

/* As proc_pid_stat(5) numbers them. */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_START_TIME = 22,
};

bool pid_list_has(const pid_list *pids, pid_t pid)
{
	vec_each(listed, pids)
		if (*listed == pid)
			return true;
	return false;
}

int proc_read(pid_t pid, const char *name, struct buffer *into)
{
	autofree char *path = xasprintf("/proc/%d/%s", pid, name);

	return file_read(path, PROC_FILE_LIMIT, into);
}

/* The kernel escapes a newline in Name, so a task cannot forge a line. */
int proc_open_path(pid_t pid, const char *path)
{
	autofree char *link = xasprintf("/proc/%d/root", pid);
	autoclose int root = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd = -1;

	/* Any rename or mount on the host, while a ".." is followed, gives EAGAIN. */
	for (int tries = 0; root >= 0 && tries < OPEN_TRIES; tries++)
		if ((fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how))) >= 0 ||
		    errno != EAGAIN)
			break;
	return fd;
}

char *proc_status_field(const char *status, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = status; *line; line += *line == '\n') {
		if (strncmp(line, key, length) == 0 && line[length] == ':') {
			line += length + 1;
			line += *line == '\t';
			return xstrndup(line, strcspn(line, "\n"));
		}
		line = strchrnul(line, '\n');
	}
	return NULL;
}

bool proc_status_number(const char *status, const char *key, int base, uint64_t *value)
{
	autofree char *field = proc_status_field(status, key);
	char *end;

	if (!field)
		return false;
	*value = strtoull(field, &end, base);
	return end != field;
}

bool proc_stat_parse(const char *text, struct proc_stat *stat)
{
	uint64_t fields[STAT_START_TIME + 1];
	/* The name may hold anything, but nothing after it holds a bracket. */
	const char *at = strrchr(text, ')');

	for (int field = STAT_STATE; field <= STAT_START_TIME; field++) {
		at = at ? strchr(at, ' ') : NULL;
		if (!at)
			return false;
		at++;
		fields[field] = field == STAT_STATE ? (uint64_t)*at : strtoull(at, NULL, 10);
	}
	*stat = (struct proc_stat){
		.parent = (pid_t)fields[STAT_PARENT],
		.start_time = fields[STAT_START_TIME],
		.zombie = fields[STAT_STATE] == 'Z' || fields[STAT_STATE] == 'X',
		.kernel_thread = fields[STAT_FLAGS] & PF_KTHREAD,
		.kernel_worker = fields[STAT_FLAGS] & (PF_IO_WORKER | PF_USER_WORKER),
	};
	return true;
}

bool proc_stat_read(pid_t pid, struct proc_stat *stat)
{
	/* Through task/, or the kernel sums over all the threads for each one that is read. */
	autofree char *name = xasprintf("task/%d/stat", pid);
	autobuffer struct buffer text = { 0 };

	return proc_read(pid, name, &text) == 0 && proc_stat_parse(buffer_text(&text), stat);
}

static int compare_pids(const void *left, const void *right)
{
	return compare_values(*(const pid_t *)left, *(const pid_t *)right);
}

static int list_numbered_entries(const char *path, pid_list *pids)
{
	DIR *directory = opendir(path);
	size_t first = pids->count;

	if (!directory)
		return fail_input_errno("%s", path);
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (isdigit((unsigned char)entry->d_name[0]))
			*vec_push(pids) = (pid_t)strtol(entry->d_name, NULL, 10);
	closedir(directory);
	if (pids->count > first)
		qsort(pids->items + first, pids->count - first, sizeof(pid_t), compare_pids);
	return 0;
}

int proc_list_processes(pid_list *pids)
{
	return list_numbered_entries("/proc", pids);
}

int proc_list_threads(pid_t pid, pid_list *tids)
{
	autofree char *path = xasprintf("/proc/%d/task", pid);

	return list_numbered_entries(path, tids);
}

/* For a kernel without CONFIG_PROC_CHILDREN. */
static void search_children(pid_t pid, pid_list *children)
{
	autovec pid_list all = { 0 };
	struct proc_stat stat;

	proc_list_processes(&all);
	vec_each(other, &all)
		if (proc_stat_read(*other, &stat) && stat.parent == pid)
			*vec_push(children) = *other;
}

void proc_list_children(pid_t pid, pid_list *children)
{
	autovec pid_list tids = { 0 };

	if (access("/proc/thread-self/children", F_OK) < 0)
		search_children(pid, children);
	else
		proc_list_threads(pid, &tids);
	vec_each(tid, &tids) {
		autofree char *name = xasprintf("task/%d/children", *tid);
		autobuffer struct buffer text = { 0 };

		proc_read(pid, name, &text);
		for (char *rest = text.data, *word; (word = strsep(&rest, " ")) && *word;)
			*vec_push(children) = (pid_t)strtol(word, NULL, 10);
	}
}

int proc_add_descendants(pid_list *pids)
{
	autovec pid_list all = { 0 };
	autofree uint64_t *parents = NULL;

	TRY(proc_list_processes(&all));
	parents = xcalloc(all.count, sizeof(*parents));
	for (size_t i = 0; i < all.count; i++) {
		autobuffer struct buffer status = { 0 };
		int rc;

		if (pid_list_has(pids, all.items[i]))
			continue;
		rc = proc_read(all.items[i], "status", &status);
		if (rc == 0)
			proc_status_number(buffer_text(&status), "PPid", 10, &parents[i]);
		else if (error_status() == STATUS_HOST_CANNOT)
			return rc;
	}
	for (size_t next = 0; next < pids->count; next++)
		for (size_t i = 0; i < all.count; i++)
			if (parents[i] && parents[i] == (uint64_t)pids->items[next]) {
				*vec_push(pids) = all.items[i];
				parents[i] = 0;
			}
	return 0;
}
