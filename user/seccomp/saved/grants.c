#include "seccomp/saved/grants.h"

#include <unistd.h>

#include "base/phrase.h"
#include "seccomp/arguments.h"
#include "seccomp/condition.h"

/* Where address randomisation puts code. */
#define LOWEST_MAPPING (1ULL << 40)
#define HIGHEST_MAPPING (1ULL << 48)

static int compare_grants(const void *left_item, const void *right_item)
{
	const struct grant *left = left_item, *right = right_item;

	return strcmp(left->abi, right->abi) ?: strcmp(left->name, right->name);
}

static int read_abi(const cJSON *ceiling, const char *abi, grant_list *grants)
{
	static const struct {
		const char *key;
		bool needed;
	} lists[] = {
		{ "allowed", true }, { "conditional", true }, { "delegated" }, { "delegated_when" }
	};

	array_each(list, lists) {
		const cJSON *items = NULL;

		if (list->needed || json_member(ceiling, list->key))
			TRY(json_need_array(ceiling, list->key, &items));
		json_each(item, items) {
			const char *name = cJSON_GetStringValue(item) ?: json_string(item, "name");

			if (!name)
				return fail_input(EINVAL, "\"%s\" holds a call with no name",
						  list->key);
			*vec_push(grants) = (struct grant){
				.abi = abi,
				.name = name,
				.always = streq(list->key, "allowed"),
				.delegated = starts_with(list->key, "delegated"),
				.when = streq(list->key, "conditional") ? item : NULL,
				.delegated_when = streq(list->key, "delegated_when") ? item : NULL,
			};
		}
	}
	return 0;
}

/* A call can stand in several lists. */
static void merge_namesakes(grant_list *grants)
{
	size_t kept = 0;

	vec_sort(grants, compare_grants);
	vec_each(grant, grants) {
		struct grant *last = &grants->items[kept ? kept - 1 : 0];

		if (!kept || compare_grants(last, grant) != 0) {
			grants->items[kept++] = *grant;
			continue;
		}
		last->always |= grant->always;
		last->delegated |= grant->delegated;
		last->when = last->when ?: grant->when;
		last->delegated_when = last->delegated_when ?: grant->delegated_when;
	}
	grants->count = kept;
}

int grants_read(const cJSON *ceiling, grant_list *grants)
{
	const cJSON *others = NULL;

	TRY(read_abi(ceiling, "", grants));
	if (json_member(ceiling, "other_abis"))
		TRY(json_need_array(ceiling, "other_abis", &others));
	json_each(other, others) {
		const char *abi;

		TRY(json_need_string(other, "abi", &abi));
		TRY(read_abi(other, abi, grants));
	}
	merge_namesakes(grants);
	return 0;
}

const struct grant *grants_find(const grant_list *grants, const struct grant *like)
{
	static const struct grant nothing;

	if (!grants->count)
		return &nothing;
	return bsearch(like, grants->items, grants->count, sizeof(*like), compare_grants)
		       ?: &nothing;
}

size_t grants_distance(const grant_list *left, const grant_list *right)
{
	size_t shared = 0, unlike = 0;

	vec_each(grant, left) {
		const struct grant *other = grants_find(right, grant);

		shared += other->name != NULL;
		unlike += other->name && (grant->always != other->always ||
					  !streq(json_string(grant->when, "when") ?: "",
						 json_string(other->when, "when") ?: ""));
	}
	return 2 * (left->count + right->count - 2 * shared) + unlike;
}

/* Two runs of one program, whose filters may name what differs in every run. */
struct rerun {
	struct own_ids ids;
	bool names_pid, names_code;
	int64_t descriptor; /* the argument that is one in a running program's filter, or UNKNOWN */
	bool shifted;
	uint64_t shift; /* how far its addresses have moved */
};

static bool is_own_id(uint64_t value, const cJSON *threads)
{
	json_each(thread, threads)
		if (json_count(thread, "pid") == (int64_t)value)
			return true;
	return false;
}

static bool is_mapped_address(uint64_t value)
{
	return value >= LOWEST_MAPPING && value < HIGHEST_MAPPING;
}

static bool leaves_correspond(const cJSON *before, const cJSON *after, struct rerun *rerun)
{
	uint64_t old, new;

	/* The bounds of ranges are the only strings without a key. */
	if (!cJSON_IsString(before) || before->string)
		return cJSON_Compare(before, after, true);
	old = strtoull(before->valuestring, NULL, 16);
	new = strtoull(after->valuestring, NULL, 16);
	if (rerun->names_code && is_mapped_address(old) && is_mapped_address(new)) {
		if (!rerun->shifted)
			rerun->shift = new - old;
		rerun->shifted = true;
		return rerun->shift == new - old;
	}
	return streq(before->valuestring, after->valuestring) ||
	       (rerun->names_pid && is_own_id(old, rerun->ids.before) &&
		is_own_id(new, rerun->ids.after));
}

/* How many descriptors a comparison names, or 0 if any is a standard stream, which never moves. */
static uint64_t descriptors_named(const cJSON *comparison)
{
	uint64_t count = 0;

	json_each(range, json_array(comparison, "ranges")) {
		uint64_t first = strtoull(cJSON_GetStringValue(cJSON_GetArrayItem(range, 0)) ?: "",
					  NULL, 16);
		uint64_t last = strtoull(cJSON_GetStringValue(cJSON_GetArrayItem(range, 1)) ?: "",
					 NULL, 16);

		if (first <= STDERR_FILENO || last < first || last > INT32_MAX)
			return 0;
		count += last - first + 1;
	}
	return count;
}

/* A descriptor's number depends on how many files were opened before it. */
static bool descriptors_correspond(const cJSON *before, const cJSON *after, int64_t argument)
{
	return argument != UNKNOWN && json_count(before, "arg") == argument &&
	       json_count(after, "arg") == argument &&
	       streq(json_string(before, "mask"), json_string(after, "mask")) &&
	       ends_with(json_string(before, "mask"), "ffffffff") &&
	       json_is_true(before, "negated") == json_is_true(after, "negated") &&
	       descriptors_named(before) && descriptors_named(before) == descriptors_named(after);
}

static bool same_in_rerun(const cJSON *before, const cJSON *after, struct rerun *rerun)
{
	if (before->type != after->type ||
	    (before->string && !streq(before->string, after->string)))
		return false;
	if (descriptors_correspond(before, after, rerun->descriptor))
		return true;
	if (!before->child || !after->child)
		return leaves_correspond(before, after, rerun);
	for (before = before->child, after = after->child; before && after;
	     before = before->next, after = after->next)
		if (!same_in_rerun(before, after, rerun))
			return false;
	return !before && !after;
}

static bool tests_instruction_pointer(const cJSON *terms)
{
	json_each(term, terms)
		json_each(comparison, term)
			if (json_count(comparison, "arg") == FIELD_IP)
				return true;
	return false;
}

static bool widens(const char *name, const cJSON *before, const cJSON *after, struct own_ids ids)
{
	const cJSON *old_terms = json_array(before, "any_of"),
		    *new_terms = json_array(after, "any_of");
	struct rerun rerun = {
		.ids = ids,
		.descriptor = UNKNOWN,
		.names_pid = is_one_of(name, "kill", "tkill", "tgkill", "rt_sigqueueinfo",
				       "rt_tgsigqueueinfo", "pidfd_open"),
		/* As gVisor's systrap stubs do. A file has no threads, and is placed nowhere. */
		.names_code = json_first(ids.before) && json_first(ids.after) &&
			      tests_instruction_pointer(old_terms),
	};

	for (int field = 0;
	     field < ARGUMENT_COUNT && json_first(ids.before) && json_first(ids.after); field++)
		if (streq(argument_find(ABI_X86_64, name, field).name, "fd"))
			rerun.descriptor = field;
	if (old_terms && new_terms && same_in_rerun(old_terms, new_terms, &rerun))
		return false;
	return condition_widens(before, after);
}

bool grant_widens(const struct grant *before, const struct grant *after, struct own_ids ids)
{
	if (before->always || after->always)
		return !before->always;
	if (after->when && (!before->when || widens(after->name, before->when, after->when, ids)))
		return true;
	if (!after->delegated || !before->delegated)
		return after->delegated;
	return before->delegated_when &&
	       (!after->delegated_when ||
		widens(after->name, before->delegated_when, after->delegated_when, ids));
}

bool grants_incomparable(const struct grant *one, const struct grant *other)
{
	return one->when && other->when && one->delegated == other->delegated &&
	       (!json_array(one->when, "any_of") || !json_array(other->when, "any_of"));
}

char *grant_describe(const struct grant *grant)
{
	if (grant->always)
		return xstrdup("allowed");
	if (grant->when)
		return xasprintf("allowed when %s%s",
				 clipped(json_string(grant->when, "when") ?: "?", 100).text,
				 grant->delegated ? ", or delegated" : "");
	return xstrdup(grant->delegated_when ? "delegated for some arguments"
		       : grant->delegated    ? "delegated"
					     : "denied");
}
