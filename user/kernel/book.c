#include "kernel/book.h"

#include <search.h>
#include <sys/queue.h>

#include "kernel/cells.h"

#define KERNEL_MODE_DEAD 3

struct thread {
	struct thread_facts facts; /* first, so that its key finds it in the tree */
	struct process *process;
	TAILQ_ENTRY(thread) siblings;
	cell_list seen;
	struct counts untaken;
	uint32_t filters_taken, roll_call;
	bool ended, start_taken;
	bool changed;	 /* since the last take */
	bool unfiltered; /* counted as such in its account */
};

struct process {
	struct process_key {
		uint32_t pid, target;
		uint64_t start;
	} key;
	char comm[TASK_COMM_SIZE];
	bool ended;
	bool changed; /* since the last take */
	TAILQ_ENTRY(process) neighbours;
	TAILQ_HEAD(, thread) threads;
	struct trace_thread folded;
};

struct account {
	uint32_t living, unfiltered, ended_rows;
};

struct book {
	void *living_threads, *processes_by_key; /* tsearch(3) trees */
	TAILQ_HEAD(, process) processes;
	uint32_t max_ended_rows, roll_call;
	bool changed_only;
	struct account accounts[TARGET_SLOTS];
};

static int compare_thread_keys(const void *left, const void *right)
{
	const struct thread_key *a = left, *b = right;

	return compare_values(a->adopted_at, b->adopted_at)
		       ?: compare_values(a->first_kernel_tid, b->first_kernel_tid);
}

static int compare_process_keys(const void *left, const void *right)
{
	const struct process_key *a = left, *b = right;

	/* Unsigned, so that PID 0, the "exited" row, comes last. */
	return compare_values(a->pid - 1, b->pid - 1)
		       ?: compare_values(a->start, b->start) ?: compare_values(a->target, b->target);
}

static void index_item(void *item, void **tree, int (*compare)(const void *, const void *))
{
	checked_allocation(tsearch(item, tree, compare));
}

static struct process *process_for(struct book *book, struct process_key key)
{
	struct process **found = tfind(&key, &book->processes_by_key, compare_process_keys);
	struct process *process;

	if (found)
		return *found;
	process = xnew(struct process);
	process->key = key;
	process->changed = true;
	TAILQ_INIT(&process->threads);
	TAILQ_INSERT_TAIL(&book->processes, process, neighbours);
	index_item(process, &book->processes_by_key, compare_process_keys);
	return process;
}

static struct thread *thread_for(struct book *book, const struct thread_facts *facts)
{
	struct thread **found = tfind(&facts->key, &book->living_threads, compare_thread_keys);
	struct thread *thread;

	if (found)
		return *found;
	thread = xnew(struct thread);
	thread->facts = *facts;
	thread->filters_taken = facts->filters_at_start;
	thread->process = process_for(
		book, (struct process_key){ facts->pid, facts->target, facts->process_start });
	memcpy(thread->process->comm, facts->process_comm, TASK_COMM_SIZE);
	TAILQ_INSERT_TAIL(&thread->process->threads, thread, siblings);
	index_item(thread, &book->living_threads, compare_thread_keys);
	book->accounts[facts->target].living++;
	return thread;
}

static void remove_thread(struct thread *thread)
{
	TAILQ_REMOVE(&thread->process->threads, thread, siblings);
	vec_free(&thread->seen);
	counts_free(&thread->untaken);
	free(thread);
}

static void remove_process(struct book *book, struct process *process)
{
	tdelete(process, &book->processes_by_key, compare_process_keys);
	TAILQ_REMOVE(&book->processes, process, neighbours);
	counts_free(&process->folded.counts);
	free(process);
}

static void copy_comm(char to[COMM_SIZE], const char from[TASK_COMM_SIZE])
{
	snprintf(to, COMM_SIZE, "%.*s", TASK_COMM_SIZE - 1, from);
}

static struct trace_thread take_thread(struct thread *thread, bool last)
{
	const struct thread_facts *facts = &thread->facts;
	struct trace_thread row = {
		.tid = (pid_t)facts->tid,
		.seccomp_mode = facts->seccomp_mode,
		.filters = facts->filters,
		.exited = thread->ended,
		.counts = take(thread->untaken),
	};

	copy_comm(row.comm, facts->comm);
	if (facts->seccomp_mode == KERNEL_MODE_DEAD)
		row.seccomp_mode = facts->filters ? SECCOMP_STATE_FILTER : SECCOMP_STATE_STRICT;
	if (facts->filters > thread->filters_taken)
		row.filters_added = facts->filters - thread->filters_taken;
	thread->filters_taken += row.filters_added;
	if (facts->call_at_start && !thread->start_taken) {
		cells_call_row(&row.counts, facts->call_at_start)->in_flight_at_start++;
		thread->start_taken = true;
	}
	if (last && facts->call_now && !thread->ended)
		cells_call_row(&row.counts, facts->call_now)->in_flight_at_end++;
	return row;
}

static void fold(struct trace_thread *into, struct trace_thread row)
{
	into->folded += row.folded ?: 1;
	into->filters_added += row.filters_added;
	counts_add(&into->counts, &row.counts);
	counts_free(&row.counts);
}

static void set_unfiltered(struct book *book, struct thread *thread, bool unfiltered)
{
	book->accounts[thread->facts.target].unfiltered += unfiltered - thread->unfiltered;
	thread->unfiltered = unfiltered;
}

static void mark_ended(struct book *book, struct thread *thread)
{
	tdelete(thread, &book->living_threads, compare_thread_keys);
	book->accounts[thread->facts.target].living--;
	set_unfiltered(book, thread, false);
	thread->changed = thread->process->changed = true;
	vec_free(&thread->seen);
	thread->ended = true;
}

/* Past the bound a thread folds into its process's row, and a process into its target's. */
static void retire(struct book *book, struct thread *thread)
{
	struct account *account = &book->accounts[thread->facts.target];
	struct process *process = thread->process;

	process->ended |= !!(thread->facts.flags & PROCESS_ENDED);
	mark_ended(book, thread);
	if (account->ended_rows < book->max_ended_rows) {
		account->ended_rows++;
		return;
	}
	fold(&process->folded, take_thread(thread, false));
	remove_thread(thread);
	if (process->ended && TAILQ_EMPTY(&process->threads)) {
		struct process_key exited = { .target = process->key.target };

		fold(&process_for(book, exited)->folded, take(process->folded));
		remove_process(book, process);
	}
}

void book_enter(struct book *book, const struct record *record)
{
	struct thread *thread = thread_for(book, &record->facts);

	cells_absorb(record, &thread->seen, &thread->untaken);
	thread->changed = thread->process->changed = true;
	/* A spill page holds the facts as they were when it was made. */
	if (record->facts.key.page)
		return;
	thread->facts = record->facts;
	thread->roll_call = book->roll_call;
	set_unfiltered(book, thread,
		       !record->facts.seccomp_mode && !(record->facts.flags & KERNEL_WORKER));
	memcpy(thread->process->comm, record->facts.process_comm, TASK_COMM_SIZE);
	if (record->facts.flags & THREAD_ENDED)
		retire(book, thread);
}

void book_begin_roll_call(struct book *book)
{
	book->roll_call++;
}

void book_end_roll_call(struct book *book)
{
	struct process *process;
	struct thread *thread;

	TAILQ_FOREACH(process, &book->processes, neighbours)
		TAILQ_FOREACH(thread, &process->threads, siblings)
			if (!thread->ended && thread->roll_call != book->roll_call)
				mark_ended(book, thread);
}

uint64_t book_living(const struct book *book, uint32_t target)
{
	return book->accounts[target].living;
}

uint64_t book_unfiltered(const struct book *book, uint32_t target)
{
	return book->accounts[target].unfiltered;
}

static int compare_pid_only(const void *left, const void *right)
{
	return compare_values(((const struct process_key *)left)->pid - 1,
			      ((const struct process_key *)right)->pid - 1);
}

bool book_has_process(const struct book *book, pid_t pid)
{
	return tfind(&(struct process_key){ .pid = pid }, &book->processes_by_key,
		     compare_pid_only);
}

void book_totals(const struct book *book, struct trace_totals *totals, uint64_t *living)
{
	scoped(counts_free) struct counts sum = { 0 };
	const struct process *process;
	const struct thread *thread;

	*living = 0;
	TAILQ_FOREACH(process, &book->processes, neighbours) {
		counts_add(&sum, &process->folded.counts);
		TAILQ_FOREACH(thread, &process->threads, siblings) {
			counts_add(&sum, &thread->untaken);
			*living += !thread->ended;
		}
	}
	*totals = counts_totals(&sum);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

	return compare_values(a->facts.tid, b->facts.tid)
		       ?: compare_values(b->ended, a->ended) ?: compare_thread_keys(a, b);
}

static void take_process(const struct book *book, struct process *process, bool last,
			 struct trace_process *row)
{
	autovec VEC(struct thread *) threads = { 0 };
	struct thread *thread;

	row->pid = (pid_t)process->key.pid;
	row->target = process->key.target;
	copy_comm(row->comm, process->key.pid ? process->comm : (char[TASK_COMM_SIZE]){ "exited" });
	TAILQ_FOREACH(thread, &process->threads, siblings)
		if (take(thread->changed) || !book->changed_only)
			*vec_push(&threads) = thread;
	vec_sort(&threads, compare_threads);
	vec_each(sorted, &threads) {
		*vec_push(&row->threads) = take_thread(*sorted, last);
		if ((*sorted)->ended)
			remove_thread(*sorted);
	}
	if (process->folded.folded) {
		snprintf(process->folded.comm, COMM_SIZE, "exited");
		process->folded.exited = true;
		*vec_push(&row->threads) = take(process->folded);
	}
	row->exited = TAILQ_EMPTY(&process->threads);
}

static int compare_processes(const void *left, const void *right)
{
	return compare_process_keys(*(struct process *const *)left,
				    *(struct process *const *)right);
}

void book_take(struct book *book, bool last, struct trace *trace)
{
	autovec VEC(struct process *) processes = { 0 };
	struct process *process;

	TAILQ_FOREACH(process, &book->processes, neighbours)
		if (take(process->changed) || !book->changed_only)
			*vec_push(&processes) = process;
	vec_sort(&processes, compare_processes);
	vec_each(sorted, &processes) {
		take_process(book, *sorted, last, vec_push(&trace->processes));
		if (TAILQ_EMPTY(&(*sorted)->threads))
			remove_process(book, *sorted);
	}
	array_each(account, book->accounts)
		account->ended_rows = 0;
	trace_sum_threads(trace);
}

struct book *book_new(uint32_t max_ended_rows, bool changed_only)
{
	struct book *book = xnew(struct book);

	book->max_ended_rows = max_ended_rows;
	book->changed_only = changed_only;
	TAILQ_INIT(&book->processes);
	return book;
}

void book_free(struct book **book)
{
	autotrace struct trace rest = { 0 };

	if (!*book)
		return;
	/* With every thread marked as ended, a take empties the book. */
	book_begin_roll_call(*book);
	book_end_roll_call(*book);
	book_take(*book, false, &rest);
	free_pointee(book);
}
