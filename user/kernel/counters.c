#include "kernel/counters.h"

#include "model/latency.h"

_Static_assert((int)KEY_X32 == (int)ABI_X32 && (int)KEY_ARM == (int)ABI_ARM, "the ABIs must agree");

static int compare_counters(const void *left, const void *right)
{
	return compare_values(((const struct counter *)left)->key,
			      ((const struct counter *)right)->key);
}

struct syscall_row *counters_call_row(struct counts *counts, uint64_t key)
{
	return counts_syscall(counts, KEY_ABI(key), (int32_t)KEY_NUMBER(key));
}

/* The kernel counts an attempt once, under its outcome. A failure comes on top of that. */
static void add_outcome(struct outcomes *n, uint64_t key, uint64_t amount)
{
	uint64_t *const fields[] = {
		[OUTCOME_FAILED] = &n->errors,
		[OUTCOME_DENIED] = &n->denied,
		[OUTCOME_INTERCEPTED] = &n->intercepted,
	};

	if (KEY_OUTCOME(key) != OUTCOME_FAILED)
		n->calls += amount;
	if (KEY_OUTCOME(key) != OUTCOME_ENTERED)
		*fields[KEY_OUTCOME(key)] += amount;
}

static void add_counter(struct counts *counts, const struct counter *counter, uint64_t growth)
{
	uint64_t key = counter->key;

	switch (KEY_KIND(key)) {
	case KEY_CALL:
		add_outcome(&counters_call_row(counts, key)->n, key, growth);
		break;
	case KEY_IOCTL:
		add_outcome(&counts_ioctl(counts, KEY_NUMBER(key))->n, key, growth);
		break;
	case KEY_MARKER:
		add_outcome(&counts_marker(counts, KEY_DETAIL(key), KEY_ABI(key),
					   (int32_t)KEY_NUMBER(key))
				     ->n,
			    key, growth);
		break;
	case KEY_IO_URING:
		counts_event(&counts->io_uring, KEY_NUMBER(key))->count += growth;
		break;
	case KEY_KVM_EXIT:
		counts_event(&counts->kvm_exits, KEY_NUMBER(key))->count += growth;
		break;
	case KEY_TIME_BUCKET:
		latency_count(row_latency(counters_call_row(counts, key)), KEY_DETAIL(key), growth);
		break;
	case KEY_TIME_TOTAL:
		row_latency(counters_call_row(counts, key))->total_ns += growth;
		break;
	case KEY_TIME_MAX:
		latency_widen(row_latency(counters_call_row(counts, key)), 0, counter->value);
		break;
	case KEY_TIME_MIN:
		latency_widen(row_latency(counters_call_row(counts, key)), ~counter->value, 0);
		break;
	}
}

void counters_absorb(const struct record *record, counter_list *seen, struct counts *counts)
{
	for (uint32_t i = 0; i < record->status.counters_used; i++) {
		const struct counter *counter = &record->counters[i];
		struct counter unseen = { .key = counter->key };
		struct counter *before = vec_find_or_insert(seen, &unseen, compare_counters);

		if (counter->value > before->value) {
			add_counter(counts, counter, counter->value - before->value);
			before->value = counter->value;
		}
	}
}
