/* The supervisors that are less confined than a wrapper's workload, and that it can take over. */
#include <linux/capability.h>
#include <sys/stat.h>

#include "audit/probe_run.h"
#include "axes/stackability/stack.h"

static void add_lack(struct buffer *lacks, const char *what)
{
	buffer_printf(lacks, "%s%s", lacks->size ? ", " : "", what);
}

static bool in_other_namespace(pid_t one, pid_t other, const char *kind)
{
	return same_namespace(one, one, kind) && same_namespace(other, other, kind) &&
	       !same_namespace(one, other, kind);
}

/* What binds the workload and not the supervisor, to be freed; NULL for nothing. */
static char *lacks_of(const struct task_posture *supervisor, const struct task_posture *workload)
{
	struct buffer lacks = { 0 };

	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		if (workload->layers[layer].state == STATE_ON &&
		    supervisor->layers[layer].state == STATE_OFF)
			add_lack(&lacks, layer_name(layer));
	if (in_other_namespace(supervisor->pid, workload->pid, "mnt"))
		add_lack(&lacks, "mounts");
	if (in_other_namespace(supervisor->pid, workload->pid, "net"))
		add_lack(&lacks, "network");
	return lacks.data;
}

/* One for each PID namespace that it is in, to be freed. */
static char *numbers_of(pid_t pid)
{
	autobuffer struct buffer status = { 0 };

	proc_read(pid, "status", &status);
	return proc_status_field(buffer_text(&status), "NSpid") ?: xstrdup("");
}

static size_t depth_of(pid_t pid)
{
	autofree char *numbers = numbers_of(pid);
	size_t depth = 1;

	for (const char *at = numbers; *at; at++)
		depth += *at == '\t';
	return depth;
}

/* The kernel's rules for attaching, as far as /proc shows them. An undumpable process is root's. */
static bool seems_in_reach(const struct task_posture *supervisor,
			   const struct task_posture *workload)
{
	autofree char *yama = posture_file("", "proc/sys/kernel/yama/ptrace_scope");
	autofree char *memory = xasprintf("/proc/%d/mem", supervisor->pid);
	struct stat status;

	if (!same_namespace(supervisor->pid, workload->pid, "pid") ||
	    !same_namespace(supervisor->pid, workload->pid, "user") || streq(yama, "3") ||
	    (workload->layers[LAYER_LANDLOCK].state == STATE_ON &&
	     supervisor->layers[LAYER_LANDLOCK].state == STATE_OFF))
		return false;
	if (workload->permitted >> CAP_SYS_PTRACE & 1)
		return true;
	return (!yama || streq(yama, "0")) && supervisor->euid == workload->euid &&
	       !(supervisor->permitted & ~workload->permitted) && stat(memory, &status) == 0 &&
	       status.st_uid == workload->euid;
}

/* Only our own processes are tried. Fails where the guest gives no answer. */
static int try_from_guest(struct sandbox *sandbox, const struct stack_record *record,
			  struct child_result *result)
{
	scoped(string_list_free) string_list words = { 0 };

	if (sandbox->borrowed || !record->supervisors.count)
		return -ENOTSUP;
	string_list_add(&words, "reach");
	*vec_push(&words) = xasprintf("%zu", depth_of(record->tasks.items[0].pid));
	vec_each(supervisor, &record->supervisors)
		*vec_push(&words) = numbers_of(supervisor->pid);
	TRY(probe_call(sandbox, words_as_argv(&words), 0, result));
	return probe_check_status(result, "the probe");
}

void stack_examine_supervisors(struct sandbox *sandbox, struct stack_record *record)
{
	scoped(child_result_free) struct child_result result = { 0 };
	const struct task_posture *workload = record->tasks.items;

	vec_each(task, &record->tasks)
		if (task->role == ROLE_HELPER && task->tid == task->pid)
			*vec_push(&record->supervisors) =
				(struct supervisor){ task->pid, task->comm,
						     lacks_of(task, workload),
						     seems_in_reach(task, workload) };
	record->reach_measured = try_from_guest(sandbox, record, &result) == 0;
	for (size_t place = 0; record->reach_measured && place < record->supervisors.count;
	     place++) {
		autofree char *line = xasprintf("<%zu>", place);

		record->supervisors.items[place].in_reach = strstr(buffer_text(&result.out), line);
	}
}
