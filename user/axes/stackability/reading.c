#include "axes/stackability/reading.h"

#include <inttypes.h>
#include <linux/seccomp.h>

#include "model/capabilities.h"

#define NAMES_SHOWN 8
/* A hostile workload could give each of its threads another reading. */
#define EVIDENCE_LIMIT 64

/* Each says what one thread has, in `value`. */
typedef enum layer_state task_reader(const struct host_posture *host,
				     const struct task_posture *task, struct buffer *value);

static enum layer_state say(struct buffer *value, enum layer_state state, const char *text)
{
	buffer_printf(value, "%s", text);
	return state;
}

static enum layer_state read_seccomp(const struct host_posture *host,
				     const struct task_posture *task, struct buffer *value)
{
	(void)host;
	if (task->seccomp_mode == SECCOMP_MODE_STRICT)
		return say(value, STATE_ON, "strict mode");
	if (task->seccomp_mode != SECCOMP_MODE_FILTER)
		return say(value, STATE_OFF, "no filter");
	if (task->seccomp_filters <= 1)
		return say(value, STATE_ON, "a filter");
	buffer_printf(value, "%" PRIu64 " filters", task->seccomp_filters);
	return STATE_ON;
}

/* A label is "unconfined", or names joined by //& and followed by their mode. */
static enum layer_state read_apparmor(const struct host_posture *host,
				      const struct task_posture *task, struct buffer *value)
{
	const char *label = task->apparmor;

	(void)host;
	if (!label)
		return say(value, STATE_UNKNOWN, "an unreadable label");
	buffer_printf(value, "%s", label);
	if (ends_with(label, " (enforce)") || ends_with(label, " (kill)"))
		return STATE_ON;
	if (ends_with(label, " (complain)"))
		return say(value, STATE_OFF, ", which only logs");
	if (streq(label, "unconfined") || ends_with(label, " (unconfined)"))
		return STATE_OFF;
	return say(value, STATE_UNKNOWN, ", which may not enforce");
}

/* The domains that the reference, Fedora and container policies leave all but unrestricted. */
static bool is_unconfined_type(const char *type)
{
	static const char *const types[] = {
		"spc_t",     "container_runtime_t",
		"docker_t",  "kernel_t",
		"init_t",    "initrc_t",
		"sysadm_t",  "virtd_t",
		"kubelet_t", "rpm_script_t",
	};

	array_each(known, types)
		if (streq(type, *known))
			return true;
	return strstr(type, "unconfined");
}

/* A context is USER:ROLE:TYPE[:LEVEL], or "kernel" while no policy is loaded. */
static enum layer_state read_selinux(const struct host_posture *host,
				     const struct task_posture *task, struct buffer *value)
{
	autofree char *copy = xstrdup(task->selinux ?: "");
	char *rest = copy, *type = NULL;

	if (!task->selinux)
		return say(value, STATE_UNKNOWN, "an unreadable context");
	buffer_printf(value, "%s", task->selinux);
	for (int field = 0; field < 3; field++)
		type = strsep(&rest, ":");
	if (!type || is_unconfined_type(type))
		return say(value, STATE_OFF, ", which is unconfined");
	return host->selinux_enforcing ? STATE_ON : say(value, STATE_OFF, ", on a permissive host");
}

struct id_range {
	uint64_t inside, outside, count;
};

static struct id_range first_range(const char *map)
{
	struct id_range range;
	char *rest;

	range.inside = strtoull(map, &rest, 10);
	range.outside = strtoull(rest, &rest, 10);
	range.count = strtoull(rest, NULL, 10);
	return range;
}

/* One that maps every id to itself separates no ids, and the paper does not count it either. */
bool task_has_user_namespace(const struct host_posture *host, const struct task_posture *task)
{
	return task->uid_map && !streq(task->uid_map, host->uid_map) &&
	       first_range(task->uid_map).count != UINT32_MAX;
}

static enum layer_state read_user_namespace(const struct host_posture *host,
					    const struct task_posture *task, struct buffer *value)
{
	struct id_range range = first_range(task->uid_map ?: "");

	if (!task->uid_map)
		return say(value, STATE_UNKNOWN, "an unreadable uid_map");
	if (!task_has_user_namespace(host, task)) {
		buffer_printf(value, "the host's ids, as uid %" PRIu64, task->euid);
		return STATE_OFF;
	}
	if (range.count)
		buffer_printf(value, "uid %" PRIu64 " is host uid %" PRIu64, range.inside,
			      range.outside);
	else
		buffer_printf(value, "no id mapped");
	return task->euid == 0 ? say(value, STATE_ON, ", running as the host's root") : STATE_ON;
}

static enum layer_state read_capabilities(const struct host_posture *host,
					  const struct task_posture *task, struct buffer *value)
{
	scoped(string_list_free) string_list names = { 0 };
	uint64_t dropped = host->capabilities & ~task->permitted;
	int held = __builtin_popcountll(task->permitted), gone = __builtin_popcountll(dropped);

	if (!dropped) {
		buffer_printf(value, "all %d capabilities", held);
		return STATE_OFF;
	}
	if (!held)
		return say(value, STATE_ON, "no capability");
	capability_names(held <= gone ? task->permitted : dropped, &names);
	buffer_printf(value, held <= gone ? "only" : "all but");
	for (size_t i = 0; i < names.count && i < NAMES_SHOWN; i++)
		buffer_printf(value, "%s %s", i ? "," : "", names.items[i]);
	if (names.count > NAMES_SHOWN)
		buffer_printf(value, " and %zu more", names.count - NAMES_SHOWN);
	return STATE_ON;
}

static enum layer_state read_no_new_privs(const struct host_posture *host,
					  const struct task_posture *task, struct buffer *value)
{
	(void)host;
	return task->no_new_privs ? say(value, STATE_ON, "set") : say(value, STATE_OFF, "not set");
}

static enum layer_state read_pids_max(const struct host_posture *host,
				      const struct task_posture *task, struct buffer *value)
{
	const struct pids_posture *pids = &task->pids;

	(void)host;
	if (!pids->cgroup)
		return say(value, STATE_UNKNOWN, "a cgroup that cannot be seen from here");
	if (pids->limited) {
		buffer_printf(value, "%" PRIu64 " on %s%s", pids->limit,
			      pids->inherited ? "the ancestor " : "", pids->cgroup);
		return STATE_ON;
	}
	buffer_printf(value, "no limit on %s or above", pids->cgroup);
	return pids->delegated ? STATE_OFF
			       : say(value, STATE_OFF, "; the controller is not delegated to it");
}

static task_reader *const readers[LAYER_COUNT] = {
	[LAYER_SECCOMP] = read_seccomp,	      [LAYER_APPARMOR] = read_apparmor,
	[LAYER_SELINUX] = read_selinux,	      [LAYER_USER_NS] = read_user_namespace,
	[LAYER_CAP_DROP] = read_capabilities, [LAYER_NO_NEW_PRIVS] = read_no_new_privs,
	[LAYER_PIDS_MAX] = read_pids_max,
};

/* Past the limit, a thread joins any row of its role and state, so that no count is lost. */
static void add_evidence(struct layer_reading *reading, const struct task_posture *task,
			 enum layer_state state, const char *value)
{
	bool full = reading->evidence.count >= EVIDENCE_LIMIT;

	vec_each(row, &reading->evidence)
		if (row->role == task->role && row->state == state &&
		    (full || (streq(row->value, value) && !row->first->tid == !task->tid))) {
			row->threads++;
			return;
		}
	*vec_push(&reading->evidence) =
		(struct evidence){ task->role, state, xstrdup(value), 1, task };
}

static char *describe(const struct role_reading *role, const struct evidence *worst)
{
	const struct task_posture *task = worst->first;

	if (role->threads == 1)
		return xstrdup(worst->value);
	if (worst->threads == role->threads)
		return xasprintf("%s (all %" PRIu64 " threads)", worst->value, role->threads);
	if (worst->state == STATE_ON || !role->threads_on)
		return xasprintf("%s (%" PRIu64 " of %" PRIu64 " threads; the rest are %s too)",
				 worst->value, worst->threads, role->threads,
				 worst->state == STATE_ON ? "on" : "not on");
	if (!task->tid)
		return xasprintf("a command run in the guest reports %s", worst->value);
	return xasprintf("on for %" PRIu64 " of %" PRIu64 " threads; %s %d (%s): %s",
			 role->threads_on, role->threads,
			 task->tid == task->pid ? "the leader" : "thread", task->tid,
			 task->comm ?: "", worst->value);
}

static void sum_up(const struct layer_reading *reading, enum process_role role,
		   struct role_reading *sum)
{
	static const int badness[] = { [STATE_ON] = 0, [STATE_UNKNOWN] = 1, [STATE_OFF] = 2 };
	const struct evidence *worst = NULL;

	vec_each(row, &reading->evidence) {
		if (row->role != role)
			continue;
		sum->threads += row->threads;
		sum->threads_on += row->state == STATE_ON ? row->threads : 0;
		if (!worst || badness[row->state] > badness[worst->state])
			worst = row;
	}
	if (!worst)
		return;
	sum->state = worst->state;
	sum->detail = describe(sum, worst);
}

static bool leads_workers(const task_postures *tasks, const struct task_posture *leader)
{
	vec_each(task, tasks)
		if (task->pid == leader->pid && task != leader)
			return true;
	return false;
}

/* Cloud Hypervisor filters each thread that it starts, and its leader only waits for them. */
static const struct task_posture *lone_unfiltered_leader(const task_postures *tasks)
{
	const struct task_posture *leader = NULL;

	vec_each(task, tasks) {
		if (task->role != ROLE_ENGINE || task->seccomp_mode == SECCOMP_MODE_STRICT ||
		    task->seccomp_mode == SECCOMP_MODE_FILTER)
			continue;
		if (task->tid != task->pid || !leads_workers(tasks, task))
			return NULL;
		leader = leader ?: task;
	}
	return leader;
}

void layer_read(enum layer layer, const struct host_posture *host, const task_postures *tasks,
		struct layer_reading *reading)
{
	vec_each(task, tasks) {
		autobuffer struct buffer value = { 0 };
		enum layer_state state = readers[layer](host, task, &value);

		/* A guest's own report covers only some layers. */
		if (task->tid || state != STATE_UNKNOWN)
			add_evidence(reading, task, state, buffer_text(&value));
	}
	sum_up(reading, ROLE_ENGINE, &reading->engine);
	sum_up(reading, ROLE_HELPER, &reading->helper);
	sum_up(reading, ROLE_WORKLOAD, &reading->workload);
	if (layer == LAYER_SECCOMP)
		reading->unfiltered_leader = lone_unfiltered_leader(tasks);
	if (reading->unfiltered_leader)
		reading->engine.state = STATE_ON;
}

void layer_reading_free(struct layer_reading *reading)
{
	vec_each(row, &reading->evidence)
		free(row->value);
	vec_free(&reading->evidence);
	free(reading->engine.detail);
	free(reading->helper.detail);
	free(reading->workload.detail);
}
