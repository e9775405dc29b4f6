/* Latency histograms. Each power of two of nanoseconds is split into four buckets. */
#pragma once

#include "model/trace.h"

/* Makes the row's latency if it has none. */
struct latency *row_latency(struct syscall_row *row);
void latency_count(struct latency *latency, uint32_t bucket, uint64_t count);
/* A bound of 0 is unknown, and changes nothing. */
void latency_widen(struct latency *latency, uint64_t min_ns, uint64_t max_ns);
void latency_add(struct latency *sum, const struct latency *latency);
/* The inverse of latency_bucket_of() in bpf/shared.h. */
uint64_t latency_bucket_start(uint32_t bucket);
/* The middle of the bucket that holds the percentile, kept within the exact minimum and maximum. */
uint64_t latency_percentile(const struct latency *latency, unsigned int percent);
void latency_free(struct latency **latency);
