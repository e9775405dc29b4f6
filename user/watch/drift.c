#include "watch/drift.h"

#include "model/ioctl_names.h"
#include "model/trace_document.h"

const char *const drift_kind_names[DRIFT_KIND_COUNT] = {
	[DRIFT_SYSCALL] = "syscall", [DRIFT_IOCTL] = "ioctl", [DRIFT_DENIAL] = "denial",
	[DRIFT_FILTER] = "filter",   [DRIFT_LOST] = "lost",   [DRIFT_OVERFLOW] = "overflow",
};

/* What makes two events the same one. */
struct event_key {
	enum drift_kind kind;
	bool is_ioctl;
	enum abi abi;
	uint32_t number;
	uint16_t depth;
};

struct comparison {
	const struct drift_memory *baseline;
	struct drift_memory *memory;
	const struct trace_process *process;
	const struct trace_thread *thread;
	drift_list *events;
};

static struct event_key of_syscall(enum drift_kind kind, const struct syscall_row *row)
{
	return (struct event_key){ .kind = kind, .abi = row->abi, .number = row->nr };
}

static struct event_key of_ioctl(enum drift_kind kind, const struct ioctl_row *row)
{
	return (struct event_key){ kind, true, ABI_NATIVE, row->request };
}

static uint64_t key_of(struct event_key what)
{
	return (uint64_t)what.kind << 56 | (uint64_t)what.is_ioctl << 52 |
	       (uint64_t)what.abi << 48 | (uint64_t)what.depth << 32 | what.number;
}

static int compare_keys(const void *left, const void *right)
{
	return compare_values(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool knows(const struct drift_memory *memory, struct event_key what)
{
	uint64_t key = key_of(what);

	return memory && memory->keys.count &&
	       bsearch(&key, memory->keys.items, memory->keys.count, sizeof(key), compare_keys);
}

/* Named calls are few, so a flood of made-up numbers can never crowd one out. */
static bool is_open_ended(struct event_key what)
{
	if (what.kind >= DRIFT_FILTER)
		return what.kind == DRIFT_FILTER;
	return what.is_ioctl ? !ioctl_name(what.abi, what.number)
			     : !syscall_name(what.abi, (int32_t)what.number);
}

static bool remember(struct drift_memory *memory, struct event_key what, uint32_t limit)
{
	uint64_t key = key_of(what);

	if (knows(memory, what))
		return true;
	if (is_open_ended(what)) {
		if (memory->open_keys[what.kind] >= limit)
			return false;
		memory->open_keys[what.kind]++;
	}
	vec_find_or_insert(&memory->keys, &key, compare_keys);
	return true;
}

static void learn_counts(struct drift_memory *memory, const struct counts *counts, uint32_t limit)
{
	vec_each(row, &counts->syscalls)
		if (outcomes_reached(&row->n) || row->in_flight_at_start)
			remember(memory, of_syscall(DRIFT_SYSCALL, row), limit);
	vec_each(row, &counts->ioctls)
		if (outcomes_reached(&row->n))
			remember(memory, of_ioctl(DRIFT_IOCTL, row), limit);
}

static void learn_filters(struct drift_memory *memory, const struct trace_process *process)
{
	vec_each(thread, &process->threads)
		if (thread->filters_added && thread->filters > memory->usual_filters)
			memory->usual_filters = thread->filters;
}

void drift_learn(struct drift_memory *memory, const struct trace_process *process)
{
	learn_counts(memory, &process->counts, DRIFT_OPEN_KEY_LIMIT);
	learn_filters(memory, process);
}

int drift_load_baseline(struct drift_memory *baseline, const char *path)
{
	autotrace struct trace trace = { 0 };

	TRY(trace_load(path, &trace));
	if (trace.native_abi != ABI_NATIVE)
		return fail_input(EINVAL, "%s was traced on %s, and this host is %s", path,
				  abi_name(trace.native_abi), abi_name(ABI_NATIVE));
	if (trace.selection)
		return fail_input(EINVAL,
				  "%s holds only some calls (%.60s); trace them all for a baseline",
				  path, trace.selection);
	if (!trace_complete(&trace))
		notice("%s is incomplete: a call that it lost will be reported as new", path);
	learn_counts(baseline, &trace.counts, UINT32_MAX);
	vec_each(process, &trace.processes)
		learn_filters(baseline, process);
	return 0;
}

static void report(const struct comparison *comparison, struct event_key what, uint64_t count)
{
	struct drift_event *event;

	if (!count || knows(comparison->baseline, what) || knows(comparison->memory, what))
		return;
	if (!remember(comparison->memory, what, DRIFT_OPEN_KEY_LIMIT)) {
		report(comparison, (struct event_key){ DRIFT_OVERFLOW }, DRIFT_OPEN_KEY_LIMIT);
		return;
	}
	event = vec_push(comparison->events);
	*event = (struct drift_event){ .kind = what.kind,
				       .is_ioctl = what.is_ioctl,
				       .abi = what.abi,
				       .number = what.number,
				       .count = count };
	if (comparison->thread) {
		event->pid = comparison->process->pid;
		event->tid = comparison->thread->tid;
		memcpy(event->comm, comparison->thread->comm, COMM_SIZE);
	}
}

static void check_filters(const struct comparison *comparison)
{
	const struct trace_thread *thread = comparison->thread;
	uint32_t usual = comparison->memory->usual_filters;

	if (comparison->baseline && comparison->baseline->usual_filters > usual)
		usual = comparison->baseline->usual_filters;
	/* A folded row no longer says how deep the stack became. */
	if (thread->filters_added && (thread->filters > usual || !usual))
		report(comparison,
		       (struct event_key){ DRIFT_FILTER, .number = thread->tid,
					   .depth = thread->filters },
		       thread->filters ?: thread->filters_added);
}

void drift_check(const struct drift_memory *baseline, struct drift_memory *memory,
		 const struct trace_process *process, drift_list *events)
{
	vec_each(thread, &process->threads) {
		const struct comparison comparison = { baseline, memory, process, thread, events };

		vec_each(row, &thread->counts.syscalls) {
			report(&comparison, of_syscall(DRIFT_SYSCALL, row),
			       outcomes_reached(&row->n));
			report(&comparison, of_syscall(DRIFT_DENIAL, row), row->n.denied);
		}
		vec_each(row, &thread->counts.ioctls) {
			report(&comparison, of_ioctl(DRIFT_IOCTL, row), outcomes_reached(&row->n));
			report(&comparison, of_ioctl(DRIFT_DENIAL, row), row->n.denied);
		}
		check_filters(&comparison);
	}
}

void drift_check_losses(struct drift_memory *memory, uint64_t lost, drift_list *events)
{
	report(&(struct comparison){ .memory = memory, .events = events },
	       (struct event_key){ DRIFT_LOST }, lost);
}

void drift_memory_free(struct drift_memory *memory)
{
	vec_free(&memory->keys);
}
