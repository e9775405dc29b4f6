#include "model/latency.h"

static int compare_buckets(const void *left, const void *right)
{
	return compare_values(((const struct latency_bucket *)left)->index,
			      ((const struct latency_bucket *)right)->index);
}

struct latency *row_latency(struct syscall_row *row)
{
	if (!row->latency)
		row->latency = xnew(struct latency);
	return row->latency;
}

void latency_count(struct latency *latency, uint32_t bucket, uint64_t count)
{
	struct latency_bucket empty = { .index = bucket };

	vec_find_or_insert(&latency->buckets, &empty, compare_buckets)->count += count;
	latency->timed += count;
}

void latency_widen(struct latency *latency, uint64_t min_ns, uint64_t max_ns)
{
	if (min_ns && (!latency->min_ns || min_ns < latency->min_ns))
		latency->min_ns = min_ns;
	if (max_ns > latency->max_ns)
		latency->max_ns = max_ns;
}

void latency_add(struct latency *sum, const struct latency *latency)
{
	sum->total_ns += latency->total_ns;
	latency_widen(sum, latency->min_ns, latency->max_ns);
	vec_each(bucket, &latency->buckets)
		latency_count(sum, bucket->index, bucket->count);
}

uint64_t latency_bucket_start(uint32_t bucket)
{
	return bucket < 4 ? bucket : (uint64_t)(4 + bucket % 4) << (bucket / 4 - 1);
}

static uint64_t bucket_middle(uint32_t bucket)
{
	return latency_bucket_start(bucket) + (bucket < 8 ? 0 : 1ULL << (bucket / 4 - 2));
}

uint64_t latency_percentile(const struct latency *latency, unsigned int percent)
{
	uint64_t rank = (latency->timed * percent + 99) / 100, below = 0, middle = 0;

	vec_each(bucket, &latency->buckets) {
		middle = bucket_middle(bucket->index);
		below += bucket->count;
		if (below >= rank)
			break;
	}
	if (middle < latency->min_ns)
		return latency->min_ns;
	return latency->max_ns && middle > latency->max_ns ? latency->max_ns : middle;
}

void latency_free(struct latency **latency)
{
	if (*latency)
		vec_free(&(*latency)->buckets);
	free_pointee(latency);
}
