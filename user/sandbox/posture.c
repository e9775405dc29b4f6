#include "sandbox/posture.h"

#include <dirent.h>

#include "base/file.h"

#define FILE_LIMIT ((size_t)16 << 20)

char *posture_file(const char *directory, const char *name)
{
	autofree char *path = directory ? xasprintf("%s/%s", directory, name) : NULL;
	autobuffer struct buffer text = { 0 };

	if (!path || file_read(path, FILE_LIMIT, &text) < 0)
		return NULL;
	return xstrndup(buffer_text(&text), text.size - ends_with(buffer_text(&text), "\n"));
}

int host_posture_read(const char *root, struct host_posture *host)
{
	autofree char *status = posture_file(root, "proc/self/status");
	autofree char *mounts = posture_file(root, "proc/self/mountinfo");

	host->root = root;
	if (!status || !mounts || !proc_status_number(status, "CapBnd", 16, &host->capabilities))
		return fail_host(ENOENT, "cannot read /proc");
	host->uid_map = posture_file(root, "proc/self/uid_map");
	cgroup_mounts_parse(mounts, &host->cgroups);
	registry_each(entry, layers)
		if ((*entry)->host_lacks)
			host->lacks[(*entry)->id] = (*entry)->host_lacks(host);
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
	return true;
}

static bool runs_user_code(const char *text)
{
	struct proc_stat stat;

	return proc_stat_parse(text, &stat) && !stat.zombie && !stat.kernel_worker;
}

static void task_posture_free(struct task_posture *task)
{
	free(task->comm);
	array_each(layer, task->layers)
		free(layer->value);
}

static void read_layers(const struct thread_files *thread, struct task_posture *task)
{
	registry_each(entry, layers) {
		struct buffer value = { 0 };
		enum layer_state state = (*entry)->read(thread, &value);

		task->layers[(*entry)->id] = (struct thread_layer){ state, value.data };
	}
}

static void read_task(const struct host_posture *host, const struct host_process *process,
		      pid_t tid, const struct layer_survey *surveys, task_postures *tasks)
{
	autofree char *directory = xasprintf("%s/proc/%d/task/%d", host->root, process->pid, tid);
	autofree char *status = posture_file(directory, "status"), *stat = NULL;
	struct task_posture task = { .pid = process->pid, .tid = tid, .role = process->role };

	if (!status || !parse_status(status, &task))
		return;
	task.comm = proc_status_field(status, "Name");
	read_layers(&(struct thread_files){ host, &task, status, directory, surveys }, &task);
	/* Last, so that a thread which ended meanwhile is not taken for an unreadable one. */
	stat = posture_file(directory, "stat");
	if (stat && runs_user_code(stat))
		*vec_push(tasks) = task;
	else
		task_posture_free(&task);
}

static int is_numbered(const struct dirent *entry)
{
	return entry->d_name[0] >= '0' && entry->d_name[0] <= '9';
}

static void free_surveys(struct layer_survey (*surveys)[LAYER_COUNT])
{
	array_each(survey, *surveys) {
		buffer_free(&survey->found);
		free(survey->failure);
	}
}

/* A layer whose survey fails is unknown. */
static void take_surveys(const struct host_posture *host, const host_processes *processes,
			 struct layer_survey *surveys)
{
	autovec pid_list pids = { 0 };

	vec_each(process, processes)
		*vec_push(&pids) = process->pid;
	registry_each(entry, layers)
		if ((*entry)->survey && !host->lacks[(*entry)->id] && !*host->root &&
		    (*entry)->survey(pids.items, pids.count, &surveys[(*entry)->id].found) < 0)
			surveys[(*entry)->id].failure =
				xstrndup(error_message(), strcspn(error_message(), "\n"));
}

int task_postures_read(const struct host_posture *host, const host_processes *processes,
		       task_postures *tasks)
{
	scoped(free_surveys) struct layer_survey surveys[LAYER_COUNT] = { 0 };

	take_surveys(host, processes, surveys);
	vec_each(process, processes) {
		autofree char *path = xasprintf("%s/proc/%d/task", host->root, process->pid);
		autofree struct dirent **entries = NULL;
		int count = scandir(path, &entries, is_numbered, versionsort);
		size_t before = tasks->count;

		for (int i = 0; i < count; i++) {
			read_task(host, process, (pid_t)strtol(entries[i]->d_name, NULL, 10),
				  surveys, tasks);
			free(entries[i]);
		}
		if (tasks->count == before && process->role == ROLE_ENGINE)
			return fail_host(ESRCH, "process %d has ended, or cannot be read",
					 process->pid);
	}
	return 0;
}

bool task_postures_add_report(const struct host_posture *host, const char *report,
			      task_postures *tasks)
{
	static const struct layer_survey none[LAYER_COUNT];
	struct task_posture task = { .role = ROLE_WORKLOAD };

	if (!parse_status(report, &task))
		return false;
	read_layers(&(struct thread_files){ host, &task, report, NULL, none }, &task);
	*vec_push(tasks) = task;
	return true;
}

void task_postures_free(task_postures *tasks)
{
	vec_each(task, tasks)
		task_posture_free(task);
	vec_free(tasks);
}
