/*
 * User space's account of the traced threads: what each has counted and not yet handed on. It
 * knows records and no BPF, so a unit test can drive it.
 */
#pragma once

#include "bpf/shared.h"
#include "model/trace.h"

struct book;

struct book *book_new(uint32_t max_ended_rows, bool changed_only);
void book_free(struct book **book);

void book_enter(struct book *book, const struct record *record);

/* A thread with no record between these two has ended, and its last record was lost. */
void book_begin_roll_call(struct book *book);
void book_end_roll_call(struct book *book);

uint64_t book_living(const struct book *book, uint32_t target);
uint64_t book_unfiltered(const struct book *book, uint32_t target);
bool book_has_process(const struct book *book, pid_t pid);
void book_totals(const struct book *book, struct trace_totals *totals, uint64_t *living);
/* Fills the processes and counts. The last take adds the calls in flight. */
void book_take(struct book *book, bool last, struct trace *trace);
