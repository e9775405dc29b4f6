/* The 14 primitives: what the guest says of each, joined with what the host saw. Pure. */
#pragma once

#include "audit/probe_output.h"
#include "base/json_lookup.h"
#include "model/trace.h"

#define PAPER_PRIMITIVES (PRIMITIVE_PRINTK + 1)

enum primitive_result {
	PRIMITIVE_INCONCLUSIVE,
	PRIMITIVE_REACHABLE,
	PRIMITIVE_BLOCKED,
	PRIMITIVE_ABSENT,
};

enum landing {
	LANDS_UNKNOWN,
	LANDS_HOST_KERNEL,
	LANDS_ENGINE,
	LANDS_GUEST_KERNEL,
	LANDS_NOWHERE,
};

struct primitive_facts {
	const char *category;
	const char *calls[2]; /* those that the probe makes for it */
	const char *family;
	const char *cves[3];
};

struct host_calls {
	uint64_t reached, denied, intercepted;
};

struct primitive {
	enum primitive_result result;
	enum landing lands_in;
	bool by_seccomp; /* what blocked it */
	int error;	 /* or 0 */
	const char *detail;
	struct host_calls host;
};

struct join_evidence {
	const struct counts *host; /* while the probe ran; NULL where it was not traced */
	/* Where a call that the host did not see has gone, if anything shows that. */
	enum landing unseen;
	bool same_boot; /* the guest has the host's boot id */
};

extern const struct primitive_facts primitive_facts[PRIMITIVE_COUNT];

/* Where the control call landed, going by the host's counts alone; LANDS_UNKNOWN if unseen. */
enum landing join_control(const struct probe_output *guest, const struct join_evidence *evidence);
struct primitive primitive_judge(enum primitive_id id, const struct probe_output *guest,
				 const struct join_evidence *evidence);

/* Where the calls that bear a marker landed. `record` is the guest's word on them, or NULL. */
enum landing join_marked(const struct probe_output *guest, const struct join_evidence *evidence,
			 uint8_t marker, const char *const calls[2],
			 const struct probe_record *record);

const char *primitive_name(enum primitive_id id);
const char *primitive_result_name(enum primitive_result result);
const char *landing_name(enum landing landing);
/* The result and the landing in a row of a saved audit. */
struct primitive primitive_read(const cJSON *row);
