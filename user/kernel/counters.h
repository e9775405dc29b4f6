/* Turns the kernel's keyed counters into rows. */
#pragma once

#include "bpf/shared.h"
#include "model/trace.h"

/* What a thread's counters held when they were last read, sorted by key. */
typedef VEC(struct counter) counter_list;

/* Adds to `counts` what the record holds beyond `seen`, and updates `seen`. */
void counters_absorb(const struct record *record, counter_list *seen, struct counts *counts);
/* The row of a KEY_CALL or of a time key. */
struct syscall_row *counters_call_row(struct counts *counts, uint64_t key);
