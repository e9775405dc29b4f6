#include "host/discover/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/discover/host.h"

#define CONTAINER_ID_LENGTH 64
#define ARGUMENT_LIMIT 1024

int process_read(pid_t pid, struct process *process)
{
	autovec pid_list tids = { 0 };

	*process = (struct process){ .pid = pid, .task = pid };
	if (proc_stat_read(pid, &process->stat)) {
		if (!process->stat.zombie)
			return 0;
		proc_list_threads(pid, &tids);
	}
	vec_each(tid, &tids)
		if (*tid != pid) {
			process->task = *tid;
			return 0;
		}
	return fail_input(ESRCH, "no process has the PID %d", pid);
}

uint64_t process_age(const struct process *process)
{
	uint64_t started = process->stat.start_time * (SECOND / sysconf(_SC_CLK_TCK)), uptime;
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	uptime = now.tv_sec * SECOND + now.tv_nsec;
	return uptime > started ? uptime - started : 0;
}

uint64_t process_namespace(pid_t task, const char *kind)
{
	autofree char *path = xasprintf("/proc/%d/ns/%s", task, kind);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

bool status_says_init(const char *text)
{
	autofree char *pids = proc_status_field(text, "NStgid");

	return pids && ends_with(pids, "\t1");
}

bool process_is_init(const struct process *process)
{
	autobuffer struct buffer status = { 0 };

	return proc_read(process->pid, "status", &status) == 0 &&
	       status_says_init(buffer_text(&status));
}

bool process_holds_vm(const struct process *process)
{
	static const char vm[] = "anon_inode:kvm-vm";
	autofree char *path = xasprintf("/proc/%d/fd", process->task);
	DIR *descriptors = opendir(path);
	bool found = false;

	if (!descriptors)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(descriptors));) {
		char link[sizeof(vm)];

		found = readlinkat(dirfd(descriptors), entry->d_name, link, sizeof(link)) ==
				(ssize_t)strlen(vm) &&
			memcmp(link, vm, strlen(vm)) == 0;
	}
	closedir(descriptors);
	return found;
}

char *mountinfo_type(const char *text, uint64_t mount_id)
{
	for (const char *line = text; *line; line += *line == '\n') {
		const char *end = strchrnul(line, '\n');
		const char *type = memmem(line, end - line, " - ", 3);

		if (type && strtoull(line, NULL, 10) == mount_id)
			return xstrndup(type + 3, strcspn(type + 3, " \n"));
		line = end;
	}
	return NULL;
}

/* From cached attributes alone, so that no file server is waited for. */
static bool look_at(const char *path, struct statx *status)
{
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, status) == 0;
}

static char *mount_type_seen_by(pid_t viewer, const struct statx *file)
{
	autobuffer struct buffer mounts = { 0 };

	if (proc_read(viewer, "mountinfo", &mounts) < 0)
		return NULL;
	return mountinfo_type(buffer_text(&mounts), file->stx_mnt_id);
}

bool process_runs_host_file(const struct process *process)
{
	autofree char *link = xasprintf("/proc/%d/exe", process->task);
	autofree char *on_host = NULL, *type = NULL;
	char path[PATH_MAX] = "";
	struct statx running, installed;

	if (!look_at(link, &running) || readlink(link, path, sizeof(path) - 1) < 0)
		return false;
	on_host = host_path(path);
	if (look_at(on_host, &installed) && installed.stx_ino == running.stx_ino &&
	    installed.stx_dev_major == running.stx_dev_major &&
	    installed.stx_dev_minor == running.stx_dev_minor)
		return true;
	/* Replaced since it started, or started from another view of the file systems. */
	type = mount_type_seen_by(getpid(), &running)
		       ?: mount_type_seen_by(process->stat.parent, &running);
	return type;
}

char *process_executable_mount(const struct process *process)
{
	autofree char *link = xasprintf("/proc/%d/exe", process->task);
	struct statx running;

	return look_at(link, &running) ? mount_type_seen_by(process->task, &running) : NULL;
}

void cmdline_split(const struct buffer *text, string_list *arguments)
{
	for (size_t at = 0; at < text->size && arguments->count < ARGUMENT_LIMIT;
	     at += strlen(text->data + at) + 1)
		string_list_add(arguments, text->data + at);
}

void process_arguments(const struct process *process, string_list *arguments)
{
	autobuffer struct buffer text = { 0 };

	proc_read(process->task, "cmdline", &text);
	cmdline_split(&text, arguments);
}

char *cgroup_container_id(const char *text)
{
	const char *found = NULL;

	for (const char *at = text; *at;) {
		size_t digits = strspn(at, "0123456789abcdef");

		if (digits == CONTAINER_ID_LENGTH)
			found = at;
		at += digits ?: 1;
	}
	return found ? xstrndup(found, CONTAINER_ID_LENGTH) : NULL;
}

char *maps_find_file(const char *text, const char *prefix)
{
	for (const char *line = text; *line; line += *line == '\n') {
		const char *end = strchrnul(line, '\n');
		const char *path = memchr(line, '/', end - line);

		if (path && starts_with((const char *)memrchr(line, '/', end - line) + 1, prefix))
			return xstrndup(path, end - path);
		line = end;
	}
	return NULL;
}
