#include "verdict/usage.h"

#include "seccomp/saved/summary.h"

/* No ceiling is presumed for a deeper stack of filters than this. */
#define PRESUMED_DEPTHS 16
#define AMBIGUOUS (-2)
/* A thread is busy if it makes more than one call in this many. */
#define BUSY_SHARE 50

struct surveyed {
	int64_t tid, ceiling;
};

struct ceiling_index {
	VEC(struct surveyed) threads;
	VEC(int64_t) sizes;
	int64_t by_depth[PRESUMED_DEPTHS];
};

struct member {
	const struct trace_thread *thread;
	char role[COMM_SIZE];
	enum confinement confinement;
	int64_t allowed;
	bool presumed;
	uint64_t calls;
	bool alone; /* has a row to itself */
};

static int compare_tids(const void *left, const void *right)
{
	return compare_values(((const struct surveyed *)left)->tid,
			      ((const struct surveyed *)right)->tid);
}

static void index_ceilings(const cJSON *seccomp, struct ceiling_index *index)
{
	array_each(ceiling, index->by_depth)
		*ceiling = UNKNOWN;
	json_each(ceiling, json_array(seccomp, "ceilings"))
		*vec_push(&index->sizes) = ceiling_size(ceiling);
	json_each(thread, json_array(seccomp, "threads")) {
		int64_t ceiling = json_count(thread, "ceiling"),
			depth = json_count(thread, "filters");
		int64_t *usual;

		*vec_push(&index->threads) =
			(struct surveyed){ json_count(thread, "tid"), ceiling };
		if (depth <= 0 || depth >= PRESUMED_DEPTHS)
			continue;
		usual = &index->by_depth[depth];
		*usual = ceiling != UNKNOWN && (*usual == UNKNOWN || *usual == ceiling) ? ceiling
											: AMBIGUOUS;
	}
	vec_sort(&index->threads, compare_tids);
}

static void index_free(struct ceiling_index *index)
{
	vec_free(&index->threads);
	vec_free(&index->sizes);
}

static void describe_member(const struct ceiling_index *index, const struct trace_thread *thread,
			    struct member *member)
{
	struct surveyed key = { .tid = thread->tid };
	const struct surveyed *found = NULL;
	int64_t ceiling = UNKNOWN;

	*member = (struct member){ .thread = thread, .allowed = UNKNOWN };
	member->calls = counts_totals(&thread->counts).n.calls;
	snprintf(member->role, COMM_SIZE, "%.*s", COMM_SIZE - 1, thread_role(thread->comm).text);
	if (thread->folded)
		return;
	member->confinement = thread->seccomp_mode ? CONFINEMENT_FILTERED : CONFINEMENT_NONE;
	if (!thread->seccomp_mode)
		return;
	if (index->threads.count)
		found = bsearch(&key, index->threads.items, index->threads.count, sizeof(key),
				compare_tids);
	if (found)
		ceiling = found->ceiling;
	else if (thread->filters < PRESUMED_DEPTHS)
		ceiling = index->by_depth[thread->filters];
	if (ceiling >= 0 && (size_t)ceiling < index->sizes.count) {
		member->allowed = index->sizes.items[ceiling];
		member->presumed = !found;
	}
}

static int compare_kinds(const void *left_item, const void *right_item)
{
	const struct member *left = left_item, *right = right_item;

	return compare_values(left->alone, right->alone) ?: strcmp(left->role, right->role) ?:
	       compare_values(left->confinement, right->confinement) ?:
	       compare_values(left->allowed, right->allowed);
}

static int compare_calls(const void *left_item, const void *right_item)
{
	const struct member *left = left_item, *right = right_item;

	return compare_values(right->calls, left->calls)
		       ?: compare_values(left->thread->tid, right->thread->tid);
}

/* Every thread where they all fit. Else only the busiest, which a group would hide. */
static void single_out(struct member *members, size_t count)
{
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += members[i].calls;
	for (size_t i = 0; i < count; i++)
		members[i].alone = count <= USAGE_ROWS ||
				   (i < USAGE_ROWS / 2 && members[i].calls > total / BUSY_SHARE);
}

static int compare_usage(const void *left_item, const void *right_item)
{
	const struct usage_row *left = left_item, *right = right_item;

	return compare_values(right->totals.n.calls, left->totals.n.calls) ?:
	       strcmp(left->name, right->name) ?: compare_values(left->allowed, right->allowed);
}

/* The members are of one kind. */
static void add_row(struct thread_usage *usage, const struct member *members, size_t count)
{
	const struct trace_thread *first = members->thread;
	struct usage_row *row = vec_push(&usage->rows);

	row->confinement = members->confinement;
	row->allowed = members->allowed;
	for (const struct member *member = members; member < members + count; member++) {
		row->threads += member->thread->folded ?: 1;
		row->presumed |= member->presumed;
		counts_add(&row->counts, &member->thread->counts);
	}
	row->totals = counts_totals(&row->counts);
	row->name = row->threads == 1
			    ? xasprintf("%s [%d]", first->comm, first->tid)
			    : xasprintf("%s x%s", members->role, format_count(row->threads).text);
	usage->threads += row->threads;
}

static void row_free(struct usage_row *row)
{
	free(row->name);
	counts_free(&row->counts);
}

static void fold_quietest(struct thread_usage *usage)
{
	struct usage_row *last = &usage->rows.items[USAGE_ROWS - 1];

	while (usage->rows.count > USAGE_ROWS) {
		struct usage_row *row = &usage->rows.items[--usage->rows.count];

		last->threads += row->threads;
		last->presumed |= row->presumed;
		counts_add(&last->counts, &row->counts);
		if (row->confinement != last->confinement)
			last->confinement = CONFINEMENT_UNKNOWN;
		if (row->allowed != last->allowed)
			last->allowed = UNKNOWN;
		row_free(row);
	}
	last->totals = counts_totals(&last->counts);
	free(last->name);
	last->name = xasprintf("%s others", format_count(last->threads).text);
}

/* With no trace, there is a row for each ceiling and one for the threads that have none. */
static void add_ceiling_rows(const cJSON *seccomp, struct thread_usage *usage)
{
	struct filter_summary summary = filters_summarise(seccomp);

	usage->threads = summary.threads > 0 ? summary.threads : 0;
	if (summary.unfiltered > 0)
		*vec_push(&usage->rows) = (struct usage_row){
			.name = xstrdup(counted(summary.unfiltered, "thread", "threads").text),
			.confinement = CONFINEMENT_NONE,
			.allowed = UNKNOWN,
		};
	json_each(ceiling, json_array(seccomp, "ceilings"))
		*vec_push(&usage->rows) = (struct usage_row){
			.name = xstrndup(json_string(ceiling, "name") ?: "unnamed", COMM_SIZE),
			.confinement = CONFINEMENT_FILTERED,
			.allowed = ceiling_size(ceiling),
		};
}

void thread_usage_make(const struct trace *trace, const cJSON *seccomp, struct thread_usage *usage)
{
	scoped(index_free) struct ceiling_index index = { 0 };
	autovec VEC(struct member) members = { 0 };

	if (!trace) {
		add_ceiling_rows(seccomp, usage);
		return;
	}
	index_ceilings(seccomp, &index);
	vec_each(process, &trace->processes)
		vec_each(thread, &process->threads)
			describe_member(&index, thread, vec_push(&members));
	usage->grouped = members.count > USAGE_ROWS;
	vec_sort(&members, compare_calls);
	single_out(members.items, members.count);
	vec_sort(&members, compare_kinds);
	for (size_t first = 0, end; first < members.count; first = end) {
		end = first + 1;
		while (!members.items[first].alone && end < members.count &&
		       compare_kinds(&members.items[first], &members.items[end]) == 0)
			end++;
		add_row(usage, &members.items[first], end - first);
	}
	vec_sort(&usage->rows, compare_usage);
	if (usage->rows.count > USAGE_ROWS)
		fold_quietest(usage);
}

void thread_usage_free(struct thread_usage *usage)
{
	vec_each(row, &usage->rows)
		row_free(row);
	vec_free(&usage->rows);
}

struct short_text usage_allowance(const struct usage_row *row)
{
	static const char *const words[] = { "unknown", "no filter", "not read" };
	struct short_text text;

	snprintf(text.text, sizeof(text.text), "%.40s%s",
		 row->allowed == UNKNOWN ? words[row->confinement]
					 : format_count(row->allowed).text,
		 row->allowed != UNKNOWN && row->presumed ? " presumed" : "");
	return text;
}

static int compare_interest(const void *left_item, const void *right_item)
{
	const struct syscall_row *left = *(const struct syscall_row *const *)left_item;
	const struct syscall_row *right = *(const struct syscall_row *const *)right_item;

	return compare_values(!left->n.denied, !right->n.denied) ?:
	       compare_values(right->n.calls, left->n.calls) ?: compare_values(left, right);
}

void calls_by_interest(const struct counts *counts, call_list *calls)
{
	vec_each(row, &counts->syscalls)
		if (row->n.calls)
			*vec_push(calls) = row;
	vec_sort(calls, compare_interest);
}
