#include "model/trace.h"

#include "model/latency.h"

const char *const trace_mode_names[] = { "default", "calls-only", "latency" };
const char *const seccomp_state_names[] = { "none", "strict", "filter" };

static int compare_syscalls(const void *left, const void *right)
{
	const struct syscall_row *a = left, *b = right;

	return compare_values(a->abi, b->abi) ?: compare_values(a->nr, b->nr);
}

static int compare_ioctls(const void *left, const void *right)
{
	return compare_values(((const struct ioctl_row *)left)->request,
			      ((const struct ioctl_row *)right)->request);
}

static int compare_events(const void *left, const void *right)
{
	return compare_values(((const struct event_row *)left)->code,
			      ((const struct event_row *)right)->code);
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker_row *a = left, *b = right;

	return compare_values(a->marker, b->marker)
		       ?: compare_values(a->abi, b->abi) ?: compare_values(a->nr, b->nr);
}

struct syscall_row *counts_syscall(struct counts *counts, enum abi abi, int32_t nr)
{
	struct syscall_row row = { .abi = abi, .nr = nr };

	return vec_find_or_insert(&counts->syscalls, &row, compare_syscalls);
}

struct ioctl_row *counts_ioctl(struct counts *counts, uint32_t request)
{
	struct ioctl_row row = { .request = request };

	return vec_find_or_insert(&counts->ioctls, &row, compare_ioctls);
}

struct event_row *counts_event(event_rows *rows, uint32_t code)
{
	struct event_row row = { .code = code };

	return vec_find_or_insert(rows, &row, compare_events);
}

struct marker_row *counts_marker(struct counts *counts, uint8_t marker, enum abi abi, int32_t nr)
{
	struct marker_row row = { .marker = marker, .abi = abi, .nr = nr };

	return vec_find_or_insert(&counts->markers, &row, compare_markers);
}

void outcomes_add(struct outcomes *sum, const struct outcomes *n)
{
	sum->calls += n->calls;
	sum->errors += n->errors;
	sum->denied += n->denied;
	sum->intercepted += n->intercepted;
}

static void add_events(event_rows *sum, const event_rows *rows)
{
	vec_each(row, rows)
		counts_event(sum, row->code)->count += row->count;
}

void counts_add(struct counts *sum, const struct counts *counts)
{
	vec_each(row, &counts->syscalls) {
		struct syscall_row *total = counts_syscall(sum, row->abi, row->nr);

		outcomes_add(&total->n, &row->n);
		total->in_flight_at_start += row->in_flight_at_start;
		total->in_flight_at_end += row->in_flight_at_end;
		if (row->latency)
			latency_add(row_latency(total), row->latency);
	}
	vec_each(row, &counts->ioctls)
		outcomes_add(&counts_ioctl(sum, row->request)->n, &row->n);
	vec_each(row, &counts->markers)
		outcomes_add(&counts_marker(sum, row->marker, row->abi, row->nr)->n, &row->n);
	add_events(&sum->io_uring, &counts->io_uring);
	add_events(&sum->kvm_exits, &counts->kvm_exits);
}

bool counts_empty(const struct counts *counts)
{
	return !counts->syscalls.count && !counts->ioctls.count && !counts->io_uring.count &&
	       !counts->kvm_exits.count && !counts->markers.count;
}

struct trace_totals counts_totals(const struct counts *counts)
{
	struct trace_totals totals = { 0 };

	vec_each(row, &counts->syscalls) {
		outcomes_add(&totals.n, &row->n);
		totals.distinct += outcomes_reached(&row->n) > 0;
	}
	return totals;
}

void trace_sum_threads(struct trace *trace)
{
	counts_free(&trace->counts);
	vec_each(process, &trace->processes) {
		counts_free(&process->counts);
		vec_each(thread, &process->threads)
			counts_add(&process->counts, &thread->counts);
		counts_add(&trace->counts, &process->counts);
	}
}

void counts_free(struct counts *counts)
{
	vec_each(row, &counts->syscalls)
		latency_free(&row->latency);
	vec_free(&counts->syscalls);
	vec_free(&counts->ioctls);
	vec_free(&counts->io_uring);
	vec_free(&counts->kvm_exits);
	vec_free(&counts->markers);
}

void trace_free(struct trace *trace)
{
	vec_each(process, &trace->processes) {
		vec_each(thread, &process->threads)
			counts_free(&thread->counts);
		vec_free(&process->threads);
		counts_free(&process->counts);
	}
	vec_free(&trace->processes);
	vec_free(&trace->targets);
	free(trace->selection);
	counts_free(&trace->counts);
	*trace = (struct trace){ 0 };
}
