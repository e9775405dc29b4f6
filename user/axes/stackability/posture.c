#include "axes/stackability/posture.h"

#include <dirent.h>
#include <unistd.h>

#include "base/file.h"

#define FILE_LIMIT ((size_t)16 << 20)
#define LABEL_LIMIT 256

/* Without its last newline, to be freed; NULL if it cannot be read. */
static char *read_text(const char *directory, const char *name)
{
	autofree char *path = xasprintf("%s/%s", directory, name);
	autobuffer struct buffer text = { 0 };

	if (file_read(path, FILE_LIMIT, &text) < 0)
		return NULL;
	return xstrndup(buffer_text(&text), text.size - ends_with(buffer_text(&text), "\n"));
}

static void read_host_lsms(struct host_posture *host)
{
	autofree char *apparmor = read_text(host->root, "sys/module/apparmor/parameters/enabled");
	autofree char *enforce = read_text(host->root, "sys/fs/selinux/enforce");

	if (!streq(apparmor, "Y"))
		host->lacks[LAYER_APPARMOR] = "AppArmor is not enabled on this host";
	if (!enforce)
		host->lacks[LAYER_SELINUX] = "SELinux is not enabled on this host";
	host->selinux_enforcing = streq(enforce, "1");
}

int host_posture_read(const char *root, struct host_posture *host)
{
	autofree char *status = read_text(root, "proc/self/status");
	autofree char *mounts = read_text(root, "proc/self/mountinfo");
	autofree char *namespaces = read_text(root, "proc/sys/user/max_user_namespaces");
	uint64_t mode;

	host->root = root;
	if (!status || !mounts || !proc_status_number(status, "CapBnd", 16, &host->capabilities))
		return fail_host(ENOENT, "cannot read /proc");
	if (!proc_status_number(status, "Seccomp", 10, &mode))
		host->lacks[LAYER_SECCOMP] = "this kernel has no seccomp";
	read_host_lsms(host);
	host->uid_map = read_text(root, "proc/self/uid_map");
	if (!host->uid_map)
		host->lacks[LAYER_USER_NS] = "this kernel has no user namespaces";
	else if (streq(namespaces, "0"))
		host->lacks[LAYER_USER_NS] = "user.max_user_namespaces is 0 on this host";
	cgroup_mounts_parse(mounts, &host->cgroups);
	host->pids_hierarchy = cgroup_mount_with(&host->cgroups, "pids");
	if (!host->pids_hierarchy)
		host->lacks[LAYER_PIDS_MAX] = "no mounted cgroup hierarchy has the pids controller";
	return 0;
}

void host_posture_free(struct host_posture *host)
{
	free(host->uid_map);
	cgroup_mounts_free(&host->cgroups);
}

static bool parse_status(const char *status, struct task_posture *task)
{
	autofree char *uids = proc_status_field(status, "Uid");
	const char *effective_uid = uids ? strchr(uids, '\t') : NULL;

	if (!effective_uid || !proc_status_number(status, "CapPrm", 16, &task->permitted) ||
	    !proc_status_number(status, "CapBnd", 16, &task->bounding) ||
	    !proc_status_number(status, "NoNewPrivs", 10, &task->no_new_privs))
		return false;
	task->euid = strtoull(effective_uid, NULL, 10);
	proc_status_number(status, "Seccomp", 10, &task->seccomp_mode);
	proc_status_number(status, "Seccomp_filters", 10, &task->seccomp_filters);
	return true;
}

static bool runs_user_code(const char *text)
{
	struct proc_stat stat;

	return proc_stat_parse(text, &stat) && !stat.zombie && !stat.kernel_worker;
}

/* An ancestor's limit binds too, and the lowest one is what counts. */
static void read_pids(const struct cgroup_mount *hierarchy, const char *membership,
		      struct pids_posture *pids)
{
	autofree char *path = cgroup_directory(hierarchy, membership);
	size_t top = strlen(hierarchy->path);

	if (!path || access(path, X_OK) < 0)
		return;
	pids->cgroup = xstrdup(path[top] ? path + top : "/");
	for (bool own = true;; own = false) {
		autofree char *text = read_text(path, "pids.max");
		uint64_t limit = text ? strtoull(text, NULL, 10) : 0;

		pids->delegated |= own && (text || !path[top]);
		if (text && !streq(text, "max") && (!pids->limited || limit < pids->limit)) {
			free(pids->cgroup);
			*pids = (struct pids_posture){ xstrdup(path[top] ? path + top : "/"), true,
						       !own, pids->delegated, limit };
		}
		if (!path[top])
			return;
		*strrchr(path, '/') = '\0';
	}
}

static void read_labels(const struct host_posture *host, const char *directory,
			struct task_posture *task)
{
	bool selinux = !host->lacks[LAYER_SELINUX];

	/* With stacked LSMs attr/current is the first one's, so AppArmor's own file comes first. */
	if (!host->lacks[LAYER_APPARMOR])
		task->apparmor = read_text(directory, "attr/apparmor/current")
					 ?: selinux ? NULL
						    : read_text(directory, "attr/current");
	if (selinux)
		task->selinux = read_text(directory, "attr/current");
}

static void task_posture_free(struct task_posture *task)
{
	free(task->comm);
	free(task->apparmor);
	free(task->selinux);
	free(task->uid_map);
	free(task->pids.cgroup);
}

static void read_task(const struct host_posture *host, const struct host_process *process,
		      pid_t tid, task_postures *tasks)
{
	autofree char *directory = xasprintf("%s/proc/%d/task/%d", host->root, process->pid, tid);
	autofree char *status = read_text(directory, "status"), *stat = NULL;
	autofree char *membership = read_text(directory, "cgroup");
	struct task_posture *task = vec_push(tasks);
	bool parsed;

	*task = (struct task_posture){ .pid = process->pid, .tid = tid, .role = process->role };
	parsed = status && parse_status(status, task);
	task->comm = status ? proc_status_field(status, "Name") : NULL;
	task->uid_map = read_text(directory, "uid_map");
	read_labels(host, directory, task);
	if (membership && host->pids_hierarchy)
		read_pids(host->pids_hierarchy, membership, &task->pids);
	/* Last, so that a thread which ended meanwhile is not taken for an unreadable one. */
	stat = read_text(directory, "stat");
	if (!parsed || !stat || !runs_user_code(stat)) {
		task_posture_free(task);
		tasks->count--;
	}
}

static int is_numbered(const struct dirent *entry)
{
	return entry->d_name[0] >= '0' && entry->d_name[0] <= '9';
}

int task_postures_read(const struct host_posture *host, const host_processes *processes,
		       task_postures *tasks)
{
	vec_each(process, processes) {
		autofree char *path = xasprintf("%s/proc/%d/task", host->root, process->pid);
		autofree struct dirent **entries = NULL;
		int count = scandir(path, &entries, is_numbered, versionsort);
		size_t before = tasks->count;

		for (int i = 0; i < count; i++) {
			read_task(host, process, (pid_t)strtol(entries[i]->d_name, NULL, 10),
				  tasks);
			free(entries[i]);
		}
		if (tasks->count == before && process->role == ROLE_ENGINE)
			return fail_host(ESRCH, "process %d has ended, or cannot be read",
					 process->pid);
	}
	return 0;
}

bool task_postures_add_report(const char *report, task_postures *tasks)
{
	struct task_posture task = { .role = ROLE_WORKLOAD };
	autofree char *label = proc_status_field(report, "AppArmor");

	if (!parse_status(report, &task))
		return false;
	task.apparmor = label && *label ? xstrndup(label, LABEL_LIMIT) : NULL;
	*vec_push(tasks) = task;
	return true;
}

void task_postures_free(task_postures *tasks)
{
	vec_each(task, tasks)
		task_posture_free(task);
	vec_free(tasks);
}
