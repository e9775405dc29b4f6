#include "adapters/drivers/host_search.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/container.h"

struct name_query {
	int uts_namespace;
	struct utsname names;
};

int host_search(process_matcher *matches, const char *name, pid_t *pid)
{
	autovec pid_list everyone = { 0 }, found = { 0 };

	TRY(proc_list_processes(&everyone));
	vec_each(candidate, &everyone)
		if (matches(*candidate, name))
			*vec_push(&found) = *candidate;
	if (!found.count)
		return fail_host(ESRCH, "no process of the sandbox is visible on this machine");
	/* A guest can start look-alikes, but only below itself. */
	vec_each(candidate, &found) {
		autovec pid_list family = { 0 };
		size_t within = 0;

		*vec_push(&family) = *candidate;
		TRY(proc_add_descendants(&family));
		vec_each(other, &found)
			within += pid_list_has(&family, *other);
		if (within == found.count) {
			*pid = *candidate;
			return 0;
		}
	}
	return fail_host(ENOTUNIQ,
			 "%zu unrelated processes on this machine claim to be the sandbox",
			 found.count);
}

char *process_option(pid_t pid, const char *option)
{
	autobuffer struct buffer line = { 0 };

	if (proc_read(pid, "cmdline", &line) < 0)
		return NULL;
	for (size_t at = 0, next; at < line.size; at = next) {
		next = at + strlen(line.data + at) + 1;
		if (next < line.size && streq(line.data + at, option))
			return xstrdup(line.data + next);
	}
	return NULL;
}

bool process_runs(pid_t pid, const char *prefix)
{
	autofree char *link = xasprintf("/proc/%d/exe", pid);
	char path[PATH_MAX] = { 0 };

	return readlink(link, path, sizeof(path) - 1) > 0 && starts_with(basename(path), prefix);
}

static void *read_names(void *context)
{
	struct name_query *query = context;

	if (setns(query->uts_namespace, CLONE_NEWUTS) == 0)
		uname(&query->names);
	return NULL;
}

/* Asks the kernel, on a thread of its own: any file that says so would be the guest's to choose. */
static bool has_host_name(pid_t pid, const char *host_name)
{
	autofree char *path = xasprintf("/proc/%d/ns/uts", pid);
	autoclose int handle = open(path, O_RDONLY | O_CLOEXEC);
	struct name_query query = { .uts_namespace = handle };
	pthread_t thread;

	if (handle < 0 || pthread_create(&thread, NULL, read_names, &query) != 0)
		return false;
	pthread_join(thread, NULL);
	return streq(query.names.nodename, host_name);
}

bool process_is_init_of(pid_t pid, const char *host_name)
{
	autobuffer struct buffer status = { 0 };
	autofree char *numbers = NULL;

	if (proc_read(pid, "status", &status) < 0)
		return false;
	numbers = proc_status_field(buffer_text(&status), "NSpid");
	return numbers && ends_with(numbers, "\t1") && has_host_name(pid, host_name);
}

static char *search_path_of(pid_t pid)
{
	autobuffer struct buffer variables = { 0 };

	if (proc_read(pid, "environ", &variables) < 0)
		return NULL;
	for (size_t at = 0; at < variables.size; at += strlen(variables.data + at) + 1)
		if (starts_with(variables.data + at, "PATH="))
			return xstrdup(variables.data + at + strlen("PATH="));
	return NULL;
}

/* Our name for what is `path` under another process's root. Fails with -ENOENT if it has none. */
static int name_from_here(pid_t pid, const char *path, char **name)
{
	autofree char *through_root = xasprintf("/proc/%d/root%s", pid, path);
	autoclose int file = proc_open_path(pid, path);
	/* The plain name first, since the package database knows that one. */
	const char *const names[] = { path, through_root };
	struct stat theirs, ours;

	if (file < 0 || fstat(file, &theirs) < 0)
		return -ENOENT;
	array_each(candidate, names)
		if (!*name && stat(*candidate, &ours) == 0 && ours.st_dev == theirs.st_dev &&
		    ours.st_ino == theirs.st_ino)
			*name = xstrdup(*candidate);
	return 0;
}

char *process_runtime_name(pid_t init)
{
	pid_t shim = container_monitor(init);
	autobuffer struct buffer name = { 0 };

	/* The shim runs in the bundle, and leaves this file empty for its default. */
	if (!process_runs(shim, "containerd-shim") || proc_read(shim, "cwd/runtime", &name) < 0)
		return NULL;
	return xstrdup(name.size ? name.data : "runc");
}

char *process_runtime_file(pid_t init, const char *program)
{
	pid_t shim = container_monitor(init);
	autofree char *search = NULL;
	char *name = NULL;

	if (!process_runs(shim, "containerd-shim"))
		return NULL;
	if (*program == '/') {
		name_from_here(shim, program, &name);
		return name;
	}
	search = search_path_of(shim);
	for (char *rest = search, *directory; (directory = strsep(&rest, ":"));) {
		autofree char *path = xasprintf("%s/%s", directory, program);

		if (*directory == '/' && name_from_here(shim, path, &name) == 0)
			break;
	}
	return name;
}
