/*
 * A thread's counters. They live on the task and only that thread writes them, so counting needs
 * no lock, no atomic and no shared cache line. Keys that do not fit go to spill pages.
 */
#pragma once

#include "bpf/task.h"

#define INDEX_SLOTS 256
#define PROBE_LIMIT 8
/* A key tries the task's own page, one of the near pages, then one of the far ones. */
#define NEAR_PAGES 4
#define FAR_PAGES 32
#define PAGE_FULL (-1)
#define OVER_BUDGET (-2)
/* Numbers from here on are no syscall, and a target can make up any number of them. */
#define FIRST_OPEN_NUMBER 1024
/* An allocation that fails here is refilled at once by an interrupt. */
#define ALLOCATION_TRIES 3

#define READ_ONCE(lvalue) (*(volatile typeof(lvalue) *)&(lvalue))
#define WRITE_ONCE(lvalue, value) (*(volatile typeof(lvalue) *)&(lvalue) = (value))
/* The result is unused: arm64 has no fetching atomics before Linux 5.18. */
#define atomic_add(lvalue, amount) ((void)__sync_fetch_and_add(&(lvalue), amount))

enum phase {
	PHASE_IDLE,
	PHASE_IN_CALL,
	PHASE_NEWBORN,	 /* has yet to return from the clone that made it */
	PHASE_ATTACHING, /* was running before we came, and has not been heard from */
	PHASE_BEFORE_EXEC,
};

enum life {
	LIFE_RUNNING,
	LIFE_ENDING,
	LIFE_ENDED,
};

struct thread_state {
	__u64 changes, reported_changes;
	__u64 call, entered_at;
	__u8 phase, life;
	bool counts_as_born, kill_counted;
	bool surveyed; /* suspected_nr is set */
	bool dropped;  /* part of its last record found no room */
	__u16 open_keys;
	__u16 kvm_exit;	    /* the reason plus 1, until the ioctl returns */
	__u8 slow_entries;  /* wraps around */
	__s32 suspected_nr; /* the call that it may have been in when adopted */
	__u64 reported_fingerprint;
	__u8 index[INDEX_SLOTS]; /* by hash: the counter's position plus 1 */
	struct record record;
};

/* With the kernel's own header, this stays within one 2 KiB allocation. */
_Static_assert(sizeof(struct thread_state) <= 1960, "a thread's state has outgrown its allocation");

const volatile __u32 max_open_keys = 1;

__s64 pages_in_use;

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread_state);
} thread_states SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, SPILL_PAGES);
	__type(key, struct thread_key);
	__type(value, struct thread_state);
} pages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct thread_state);
} blank_page SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, TARGET_SLOTS);
	__type(key, __u32);
	__type(value, struct target_state);
} targets SEC(".maps");

static __always_inline struct target_state *target_by_id(__u32 id)
{
	return bpf_map_lookup_elem(&targets, &id);
}

/* Where every state begins. `life` and what was reported stay here even if the rest moves. */
static __always_inline struct thread_state *stored_state(struct task_struct *task)
{
	return bpf_task_storage_get(&thread_states, task, 0, 0);
}

/*
 * A target gets more of a shared pool only while it holds less than is left. One alone can take
 * half, and however many flood the pool, there is room for one that uses little.
 */
static __always_inline bool within_share(__s64 held, __s64 left)
{
	return held < left;
}

static __always_inline __u64 hash_of(__u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL;
}

static __always_inline void apply(struct thread_state *owner, struct counter *counter, __u32 kind,
				  __u64 value)
{
	if (kind < KEY_TIME_MAX)
		WRITE_ONCE(counter->value, counter->value + value);
	else if (value > counter->value)
		WRITE_ONCE(counter->value, value);
	WRITE_ONCE(owner->changes, owner->changes + 1);
}

static __always_inline int add_counter(struct thread_state *owner, struct thread_state *page,
				       __u8 slot, __u64 key, __u64 value)
{
	__u64 used = page->record.status.counters_used;
	struct counter *counter;

	barrier_var(used);
	if (used >= PAGE_COUNTERS)
		return PAGE_FULL;
	if (KEY_KIND(key) == KEY_IOCTL || KEY_NUMBER(key) >= FIRST_OPEN_NUMBER) {
		if (owner->open_keys >= max_open_keys)
			return OVER_BUDGET;
		owner->open_keys++;
	}
	counter = &page->record.counters[used];
	WRITE_ONCE(counter->key, key);
	page->index[slot] = used + 1;
	WRITE_ONCE(page->record.status.counters_used, used + 1);
	apply(owner, counter, KEY_KIND(key), value);
	return 0;
}

/* Not static, here and below: the verifier checks a global function once, not once a call. */
__noinline int count_on_page(struct thread_state *owner, struct thread_state *page, __u64 key,
			     __u64 value)
{
	__u8 slot = hash_of(key) >> 56;

	if (!owner || !page)
		return OVER_BUDGET;
	for (int probe = 0; probe < PROBE_LIMIT; probe++, slot++) {
		__u64 position = (__u64)page->index[slot] - 1;

		barrier_var(position);
		if (position >= PAGE_COUNTERS)
			return add_counter(owner, page, slot, key, value);
		if (page->record.counters[position].key == key) {
			apply(owner, &page->record.counters[position], KEY_KIND(key), value);
			return 0;
		}
	}
	return PAGE_FULL;
}

__noinline int add_page(struct thread_state *owner, __u32 number)
{
	__u32 zero = 0;
	struct thread_key key; /* Linux 6.1 refuses a pointer argument as a map key */
	struct thread_state *blank = bpf_map_lookup_elem(&blank_page, &zero), *page;
	struct target_state *target = owner ? target_by_id(owner->record.status.target) : NULL;

	if (!blank || !target || !within_share(target->pages, SPILL_PAGES - pages_in_use))
		return 0;
	key = owner->record.status.key;
	key.page = number;
	for (int tries = 0; tries < ALLOCATION_TRIES; tries++)
		if (bpf_map_update_elem(&pages, &key, blank, BPF_NOEXIST) == 0)
			break;
	page = bpf_map_lookup_elem(&pages, &key);
	if (!page)
		return 0;
	page->record.status = owner->record.status;
	page->record.status.key.page = number;
	page->record.status.counters_used = 0;
	owner->record.status.pages |= 1ULL << number;
	atomic_add(target->pages, 1);
	atomic_add(pages_in_use, 1);
	return 0;
}

static __always_inline int count_on_spill_page(struct thread_state *owner, __u32 number, __u64 key,
					       __u64 value)
{
	struct thread_key page_key = owner->record.status.key;
	struct thread_state *page;

	page_key.page = number;
	page = bpf_map_lookup_elem(&pages, &page_key);
	if (!page) {
		add_page(owner, number);
		page = bpf_map_lookup_elem(&pages, &page_key);
	}
	return page ? count_on_page(owner, page, key, value) : OVER_BUDGET;
}

static __always_inline void lose_counts(__u32 target_id, __u64 counts)
{
	struct target_state *target = target_by_id(target_id);

	if (target)
		atomic_add(target->lost_counts, counts);
}

/* A full page stays full, so a key always ends on the same one. */
__noinline int count_slowly(struct thread_state *thread, __u64 key, __u64 value)
{
	__u64 hash = hash_of(key);
	int result;

	if (!thread)
		return 0;
	result = count_on_page(thread, thread, key, value);
	if (result == PAGE_FULL)
		result = count_on_spill_page(thread, 1 + (hash >> 54) % NEAR_PAGES, key, value);
	if (result == PAGE_FULL)
		result = count_on_spill_page(thread, 1 + NEAR_PAGES + (hash >> 49) % FAR_PAGES, key,
					     value);
	if (result)
		lose_counts(thread->record.status.target, 1);
	return 0;
}

static __always_inline struct counter *first_probe(struct thread_state *thread, __u64 key)
{
	__u64 position = (__u64)thread->index[hash_of(key) >> 56] - 1;

	barrier_var(position);
	if (position < PAGE_COUNTERS && thread->record.counters[position].key == key)
		return &thread->record.counters[position];
	return NULL;
}

/* `kind` is the key's, given apart so that it is a constant. */
static __always_inline void count_value(struct thread_state *thread, __u32 kind, __u64 key,
					__u64 value)
{
	struct counter *counter = first_probe(thread, key);

	if (counter)
		apply(thread, counter, kind, value);
	else
		count_slowly(thread, key, value);
}

static __always_inline void count(struct thread_state *thread, __u64 key)
{
	count_value(thread, KEY_CALL, key, 1);
}
