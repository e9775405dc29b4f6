/*
 * What an audit document says, as plain figures. Every string is borrowed from the document. A key
 * that is missing or of the wrong type gives UNKNOWN, NULL or the less reassuring answer.
 */
#pragma once

#include "base/json_lookup.h"
#include "base/phrase.h"

#define PRIMITIVE_COUNT 14
#define LEAK_PROBE_COUNT 28
#define LAYER_COUNT 7

enum axis_id {
	ON_SURFACE,
	ON_LEAKAGE,
	ON_STACKABILITY,
	ON_CVES,
	ON_CADENCE,
	ON_FUZZING,
	AXIS_ID_COUNT,
};

extern const char *const axis_keys[AXIS_ID_COUNT];

struct axis_facts {
	const cJSON *json;
	const char *verdict;
	const char *gap; /* why the axis decides nothing, or NULL where it does */
};

struct surface_facts {
	bool shares_host_kernel;
	int64_t threads, unfiltered;
	int64_t ceiling; /* UNKNOWN unless every thread's filters were read */
	int64_t light_distinct, heavy_distinct, dev_entries;
	int64_t reachable; /* UNKNOWN unless all the primitives were decided */
	int64_t landing;   /* in the host kernel; UNKNOWN unless all the landings are known */
	name_list landed, open_on_host; /* the second are also reachable */
	bool kvm_reached, kvm_ruled_out;
	const char *guest_kernel;
};

struct leakage_facts {
	int64_t leaks, undecided;
	name_list leaked, extra_leaked;
	bool extra_read;
};

struct layer_facts {
	name_list applied, addable, not_exposed, blocked, skipped;
	bool untried; /* some are addable only on the adapter's word */
};

struct exposure {
	const char *id;
	const cJSON *advisory;
	int64_t days;
	bool escape;
};

struct record_facts {
	const cJSON *engine; /* its entry in the cves axis */
	const char *as_of;
	int64_t count, escapes; /* in the window */
	name_list escape_ids, unclassified;
	name_list undecided_escapes; /* whether they affect this version is not known */
	VEC(struct exposure) exposures;
	bool fresh, partial;
	bool version_compares; /* with upstream's numbering */
	const char *upgrade_to;
};

struct pin_facts {
	const cJSON *engine; /* its entry in the cadence axis */
	const char *verdict, *model, *since, *latest;
	int64_t days, releases_behind;
	bool stale;
};

struct facts {
	char *name;
	const cJSON *audit;
	const char *engine, *class, *version, *time;
	bool published; /* the paper's figures for a product, and no audit of an installation */
	struct axis_facts axes[AXIS_ID_COUNT];
	struct surface_facts surface;
	struct leakage_facts leakage;
	struct layer_facts layers;
	struct record_facts record;
	struct pin_facts pin;
	int64_t fuzzing_tier;
};

#define autofacts scoped(facts_release)
void facts_read(const cJSON *audit, bool published, struct facts *facts);
void facts_release(struct facts *facts);

/* The ids of the exposures that are escapes, or of the others. */
void facts_exposure_ids(const struct facts *facts, bool escapes, name_list *ids);

static inline bool primitive_decided(const char *result)
{
	return is_one_of(result, "reachable", "blocked", "absent");
}

static inline bool landing_known(const char *lands_in)
{
	return is_one_of(lands_in, "host-kernel", "engine", "guest-kernel", "nowhere");
}

static inline bool probe_decided(const char *result)
{
	return is_one_of(result, "leak", "virtualized", "unreadable");
}

static inline bool axis_decided(const struct facts *facts, enum axis_id axis)
{
	return !facts->axes[axis].gap;
}

static inline bool facts_unfiltered_host_kernel(const struct facts *facts)
{
	return streq(facts->axes[ON_SURFACE].verdict, "fail") ||
	       (facts->surface.shares_host_kernel && facts->surface.unfiltered > 0);
}

/* No CVEs and no fuzzer: nobody is known to have looked. */
static inline bool facts_unexamined(const struct facts *facts)
{
	return axis_decided(facts, ON_CVES) && facts->record.count == 0 && facts->fuzzing_tier == 3;
}

#define TIGHT_CEILING 100

static inline bool facts_tight_ceiling(const struct facts *facts)
{
	return facts->surface.ceiling != UNKNOWN && facts->surface.ceiling <= TIGHT_CEILING;
}
