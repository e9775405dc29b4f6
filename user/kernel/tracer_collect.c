/*
 * Reads the kernel's counters into the thread table: the living through iterators, the ended from
 * the ring.
 */
#include <bpf/bpf.h>
#include <unistd.h>

#include "kernel/tracer_state.h"

/* Each walk reaches at least one generation further. */
#define ADOPTION_WALKS 64
#define SETTLING_WALKS 50
#define SETTLING_PAUSE_US 200

int tracer_iterate(struct bpf_link *iterator,
		   size_t (*consume)(void *context, const void *data, size_t available),
		   void *context)
{
	autoclose int fd = bpf_iter_create(bpf_link__fd(iterator));
	_Alignas(struct record) char data[65536];
	size_t held = 0;

	if (fd < 0)
		return fail_host_errno("cannot walk the kernel's tasks");
	for (;;) {
		ssize_t size = read(fd, data + held, sizeof(data) - held);
		size_t done = 0;

		/* The kernel pauses after a million objects that gave no output. */
		if (size < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (size <= 0)
			return size < 0 ? fail_host_errno("cannot walk the kernel's tasks") : 0;
		held += size;
		for (size_t used; (used = consume(context, data + done, held - done));)
			done += used;
		held -= done;
		memmove(data, data + done, held);
	}
}

/* The state's last member is its record. */
static const struct record *read_page(struct tracer *tracer, const struct thread_key *key,
				      void *thread)
{
	const struct bpf_map *pages = tracer->bpf->maps.pages;
	const struct record *record =
		(void *)((char *)thread + bpf_map__value_size(pages) - sizeof(*record));

	if (bpf_map_lookup_elem(bpf_map__fd(pages), key, thread) < 0 ||
	    memcmp(&record->status.key, key, sizeof(*key)) != 0)
		return NULL;
	return record;
}

/*
 * The thread is counting meanwhile, and the kernel's copy may tear a value. Too low mends itself
 * at the next read; too high would stick, so each value is the lesser of two reads. If the page has
 * gone, its thread has ended and the ring has it.
 */
static void consume_page(struct tracer *tracer, const struct thread_key *key)
{
	autofree void *thread = xcalloc(1, bpf_map__value_size(tracer->bpf->maps.pages));
	const struct record *read = read_page(tracer, key, thread);
	struct record page;

	if (!read)
		return;
	page = *read;
	read = read_page(tracer, key, thread);
	if (!read || page.status.counters_used > PAGE_COUNTERS)
		return;
	for (uint32_t i = 0; i < page.status.counters_used; i++)
		if (read->counters[i].value < page.counters[i].value)
			page.counters[i].value = read->counters[i].value;
	thread_table_update(tracer->table, &page);
}

static size_t consume_living(void *context, const void *data, size_t available)
{
	const struct thread_status *status = data;
	struct tracer *tracer = context;
	size_t size = sizeof(*status);
	struct thread_key key;

	if (available >= size)
		size += status->counters_used * sizeof(struct counter);
	if (available < size)
		return 0;
	thread_table_update(tracer->table, data);
	for (key = status->key; status->pages >> ++key.page;)
		if (status->pages >> key.page & 1)
			consume_page(tracer, &key);
	return size;
}

int tracer_consume_ended(void *context, void *data, size_t size)
{
	const struct thread_status *status = data;
	struct tracer *tracer = context;

	if (size >= sizeof(*status)) {
		thread_table_update(tracer->table, data);
		__atomic_sub_fetch(&tracer->states[status->target].queued_bytes, size,
				   __ATOMIC_RELAXED);
	}
	return 0;
}

static int read_ring(struct tracer *tracer)
{
	int rc = ring_buffer__consume(tracer->ring);

	return rc < 0 ? fail_host(-rc, "cannot read the ended threads: %s", strerror(-rc)) : 0;
}

/* The ring comes last: a thread's final record must follow whatever a walk said of it. */
static int walk(struct tracer *tracer, bool adopts, bool every_thread)
{
	struct tracer_bpf *bpf = tracer->bpf;

	bpf->bss->walk_adopts = adopts;
	bpf->bss->walk_reports_all = every_thread;
	bpf->bss->walk_adopted = bpf->bss->walk_out_of_memory = bpf->bss->walk_unsettled = 0;
	TRY(tracer_iterate(bpf->links.walk_tasks, consume_living, tracer));
	return read_ring(tracer);
}

int tracer_adopt(struct tracer *tracer)
{
	const struct tracer_bpf__bss *met = tracer->bpf->bss;
	int walks = 0;

	do {
		for (size_t id = 0; id < tracer->targets.count; id++)
			tracer->states[id].refused_in_walk = 0;
		TRY(walk(tracer, true, false));
	} while ((met->walk_adopted || met->walk_out_of_memory) && ++walks < ADOPTION_WALKS);

	for (size_t id = 0; id < tracer->targets.count; id++) {
		struct target *target = &tracer->targets.items[id];
		/* If the last walk still adopted some, more may be left. */
		uint64_t refused =
			tracer->states[id].refused_in_walk + (target->in_use && met->walk_adopted);

		if (refused > target->refused_at_attach)
			target->refused_at_attach = refused;
	}
	return 0;
}

static int adopt_pending(struct tracer *tracer)
{
	int64_t announced = shared_load(tracer->bpf->bss->pending);
	int rules = bpf_map__fd(tracer->bpf->maps.rules);
	autovec VEC(struct rule_key) pending = { 0 };
	struct rule_key key;

	if (!announced)
		return 0;
	for (void *previous = NULL; bpf_map_get_next_key(rules, previous, &key) == 0;
	     previous = &key)
		if (key.kind == RULE_PENDING)
			*vec_push(&pending) = key;
	TRY(tracer_adopt(tracer));
	vec_each(rule, &pending)
		bpf_map_delete_elem(rules, rule);
	__atomic_sub_fetch(&tracer->bpf->bss->pending, announced, __ATOMIC_RELEASE);
	return 0;
}

/* One walk can miss a thread that is ending, or that takes its leader's id in exec. */
static int walk_until_settled(struct tracer *tracer, bool *settled)
{
	TRY(walk(tracer, false, true));
	*settled = false;
	for (int walks = 0; !*settled && walks < SETTLING_WALKS; walks++) {
		*settled = !tracer->bpf->bss->walk_unsettled;
		usleep(SETTLING_PAUSE_US);
		TRY(walk(tracer, false, true));
	}
	return 0;
}

static int find_dropped_exits(struct tracer *tracer)
{
	uint64_t drops = 0;
	bool settled;

	for (size_t id = 0; id < tracer->targets.count; id++)
		drops += shared_load(tracer->states[id].dropped_exits);
	if (drops == tracer->settled_drops)
		return 0;
	thread_table_begin_sweep(tracer->table);
	TRY(walk_until_settled(tracer, &settled));
	if (settled) {
		thread_table_end_sweep(tracer->table);
		tracer->settled_drops = drops;
	}
	return 0;
}

int tracer_catch_up(struct tracer *tracer)
{
	TRY(read_ring(tracer));
	TRY(adopt_pending(tracer));
	return find_dropped_exits(tracer);
}

int tracer_collect(struct tracer *tracer, bool every_thread)
{
	bool settled;

	TRY(tracer_catch_up(tracer));
	return every_thread ? walk_until_settled(tracer, &settled) : walk(tracer, false, false);
}
