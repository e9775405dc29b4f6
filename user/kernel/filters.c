#include "kernel/filters.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/seccomp.h>
#include <unistd.h>

#include "bpf/filters.h"
#include "host/procfs.h"
#include "kernel/doctor.h"
#include "kernel/loader.h"

#include "filters.skel.h"

/* From the kernel's ptrace.h. */
#define PT_SUSPEND_SECCOMP (1U << 24)

static const char *const unreadable_because[] = {
	[STACK_NOT_KEPT] = "this kernel does not keep a filter's original instructions",
	[STACK_FAULT] = "the kernel's copy of a filter could not be read",
	[STACK_TOO_LARGE] = "the stack is larger than any that we know a kernel to accept",
};

static void destroy_skeleton(struct filters_bpf **skeleton)
{
	filters_bpf__destroy(*skeleton);
}

static bool stack_equals(const filter_stack *stack, const struct stack_copy *copy)
{
	size_t end = copy->instructions;

	if (stack->count != copy->filters)
		return false;
	for (size_t i = 0; i < stack->count; i++) {
		size_t length = copy->lengths[stack->count - 1 - i];

		end -= length;
		if (length != stack->items[i].count ||
		    memcmp(stack->items[i].items, &copy->code[end],
			   length * sizeof(copy->code[0])) != 0)
			return false;
	}
	return true;
}

static int find_or_add_stack(struct filter_census *census, const struct stack_copy *copy)
{
	size_t end = copy->instructions;
	filter_stack *added;

	vec_each(stack, &census->stacks)
		if (stack_equals(stack, copy))
			return stack - census->stacks.items;
	added = vec_push(&census->stacks);
	for (size_t i = copy->filters; i-- > 0;) {
		size_t length = copy->lengths[i];
		struct sock_filter *code = xcalloc(length + 1, sizeof(*code));

		end -= length;
		memcpy(code, &copy->code[end], length * sizeof(*code));
		*vec_push(added) = (filter_program){ code, length, length };
	}
	return census->stacks.count - 1;
}

static void add_record(struct filter_census *census, const struct thread_record *record,
		       const struct stack_copy *copy)
{
	struct thread_filters thread = {
		.pid = record->pid,
		.tid = record->tid,
		.mode = record->mode,
		.filters = record->filters,
		.stack = -1,
		.suspended = record->ptrace & PT_SUSPEND_SECCOMP,
		.kernel_worker = record->is_kernel_worker,
		.address_space = record->address_space,
	};

	/* Any higher mode means a thread that seccomp is killing. */
	if (record->mode > SECCOMP_MODE_FILTER)
		return;
	memcpy(thread.comm, record->comm, sizeof(record->comm));
	if (record->mode == SECCOMP_MODE_FILTER && (copy->status != STACK_READ || !copy->filters)) {
		thread.unreadable =
			unreadable_because[copy->status] ?: unreadable_because[STACK_FAULT];
	} else if (record->mode == SECCOMP_MODE_FILTER) {
		thread.filters = copy->filters;
		thread.stack = find_or_add_stack(census, copy);
	}
	*vec_push(&census->threads) = thread;
}

/* Asked for one record, the kernel runs the program until it has one and no further. */
static int walk_tasks(struct filters_bpf *skeleton, struct filter_census *census)
{
	autoclose int fd = bpf_iter_create(bpf_link__fd(skeleton->links.read_filters));
	const struct stack_copy *copy = &skeleton->bss->copy;

	if (fd < 0)
		return bpf_diagnose(fd, "start the filter iterator");
	for (;;) {
		struct thread_record record;
		ssize_t size = TEMP_FAILURE_RETRY(read(fd, &record, sizeof(record)));

		if (size == 0)
			return 0;
		if (size < 0 && errno == EAGAIN)
			continue;
		if (size < 0)
			return fail_host_errno("cannot read the filter iterator");
		if (size != sizeof(record) || record.serial != copy->serial)
			return fail_host(EIO,
					 "this kernel's task iterator runs ahead of its reader");
		add_record(census, &record, copy);
	}
}

static int want(struct filters_bpf *skeleton, uint32_t id, uint64_t flags)
{
	return bpf_map_update_elem(bpf_map__fd(skeleton->maps.wanted), &id, &(uint8_t){ 1 }, flags);
}

static int read_by_bpf(const pid_t *pids, size_t count, struct filter_census *census)
{
	scoped(destroy_skeleton) struct filters_bpf *skeleton = NULL;
	autoloader struct loader loader = LOADER_INIT;
	bool named_by_thread = false;
	int rc;

	TRY(bpf_check_callable());
	bpf_prepare();
	rc = loader_open(&loader);
	skeleton = rc == 0 ? filters_bpf__open_opts(&loader.options) : NULL;
	if (!skeleton)
		return bpf_diagnose(rc ?: -errno, "open the filter iterator");
	rc = bpf_map__set_max_entries(skeleton->maps.wanted, 2 * count + 1) ?: loader_load(&loader, skeleton->skeleton) ?: filters_bpf__attach(skeleton);
	for (size_t i = 0; i < count && rc == 0; i++)
		rc = want(skeleton, pids[i], BPF_ANY);
	if (rc < 0)
		return bpf_diagnose(rc, "load the filter iterator");
	TRY(walk_tasks(skeleton, census));
	vec_each(thread, &census->threads)
		named_by_thread |= want(skeleton, thread->pid, BPF_NOEXIST) == 0;
	if (!named_by_thread)
		return 0;
	filter_census_free(census);
	return walk_tasks(skeleton, census);
}

static void add_from_status(struct filter_census *census, pid_t tid)
{
	autobuffer struct buffer status = { 0 }, comm = { 0 };
	autofree char *state = NULL;
	struct thread_filters *thread;
	uint64_t pid, mode = 0, filters = 0;

	if (proc_read(tid, "status", &status) < 0 || proc_read(tid, "comm", &comm) < 0 ||
	    !proc_status_number(buffer_text(&status), "Tgid", 10, &pid))
		return;
	state = proc_status_field(status.data, "State");
	proc_status_number(status.data, "Seccomp", 10, &mode);
	proc_status_number(status.data, "Seccomp_filters", 10, &filters);
	if (!state || *state == 'Z' || *state == 'X' || mode > SECCOMP_MODE_FILTER)
		return;
	thread = vec_push(&census->threads);
	*thread = (struct thread_filters){ .pid = pid,
					   .tid = tid,
					   .mode = mode,
					   .filters = filters,
					   .stack = -1,
					   .address_space = pid };
	snprintf(thread->comm, sizeof(thread->comm), "%.*s", (int)comm.size - 1,
		 buffer_text(&comm));
	if (mode == SECCOMP_MODE_FILTER)
		thread->unreadable = census->failure;
}

static int compare_ids(const void *left, const void *right)
{
	return compare_values(*(const pid_t *)left, *(const pid_t *)right);
}

static int read_from_proc(const pid_t *pids, size_t count, struct filter_census *census)
{
	autovec pid_list tids = { 0 };

	for (size_t i = 0; i < count; i++) {
		int rc = proc_list_threads(pids[i], &tids);

		if (rc < 0 && rc != -ENOENT && rc != -ESRCH)
			return rc;
	}
	vec_sort(&tids, compare_ids);
	vec_each(tid, &tids)
		if (tid == tids.items || *tid != tid[-1])
			add_from_status(census, *tid);
	return 0;
}

static int compare_threads(const void *left_thread, const void *right_thread)
{
	const struct thread_filters *left = left_thread, *right = right_thread;

	/* The leader comes first, also where the ids have wrapped round. */
	return compare_values(left->pid, right->pid)
		       ?: compare_values((uint32_t)(left->tid - left->pid),
					 (uint32_t)(right->tid - right->pid));
}

int filters_read(const pid_t *pids, size_t count, struct filter_census *census)
{
	if (read_by_bpf(pids, count, census) < 0) {
		filter_census_free(census);
		census->failure = xstrdup(error_message());
		TRY(read_from_proc(pids, count, census));
	}
	if (!census->threads.count)
		return count == 1 ? fail_input(ESRCH, "no living process has PID %d", pids[0])
				  : fail_input(ESRCH, "none of the processes is alive");
	vec_sort(&census->threads, compare_threads);
	return 0;
}
