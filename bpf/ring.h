/* The ring buffer that carries ended threads and filters to user space. */
#pragma once

#include "bpf/cache.h"

#define WAKE_AT_BYTES (RING_SIZE / 32)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} ring SEC(".maps");

/* A record too short to be one only wakes user space. */
static __always_inline void wake_reader(void)
{
	__u64 nothing = 0;

	bpf_ringbuf_output(&ring, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

static __always_inline bool ring_has_room(const struct target_state *target)
{
	return within_share(target->queued_bytes,
			    RING_SIZE - (__s64)bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA));
}

static __always_inline __u64 ring_wakeup(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > WAKE_AT_BYTES ? BPF_RB_FORCE_WAKEUP
									   : BPF_RB_NO_WAKEUP;
}
