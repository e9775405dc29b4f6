#include "kernel/cells.h"

#include "model/latency.h"

_Static_assert((int)KEY_X32 == (int)ABI_X32 && (int)KEY_ARM == (int)ABI_ARM, "the ABIs must agree");

static int compare_cells(const void *left, const void *right)
{
	return compare_values(((const struct cell *)left)->key, ((const struct cell *)right)->key);
}

struct syscall_row *cells_call_row(struct counts *counts, uint64_t key)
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

static void add_cell(struct counts *counts, const struct cell *cell, uint64_t growth)
{
	uint64_t key = cell->key;

	switch (KEY_KIND(key)) {
	case KEY_CALL:
		add_outcome(&cells_call_row(counts, key)->n, key, growth);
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
		latency_count(row_latency(cells_call_row(counts, key)), KEY_DETAIL(key), growth);
		break;
	case KEY_TIME_TOTAL:
		row_latency(cells_call_row(counts, key))->total_ns += growth;
		break;
	case KEY_TIME_MAX:
		latency_widen(row_latency(cells_call_row(counts, key)), 0, cell->value);
		break;
	case KEY_TIME_MIN:
		latency_widen(row_latency(cells_call_row(counts, key)), ~cell->value, 0);
		break;
	}
}

void cells_absorb(const struct record *record, cell_list *seen, struct counts *counts)
{
	for (uint32_t i = 0; i < record->facts.cells_used; i++) {
		const struct cell *cell = &record->cells[i];
		struct cell unseen = { .key = cell->key };
		struct cell *before = vec_find_or_insert(seen, &unseen, compare_cells);

		if (cell->value > before->value) {
			add_cell(counts, cell, cell->value - before->value);
			before->value = cell->value;
		}
	}
}
