/*
 * Each ceiling is set against its own predecessor, not against the union: a vCPU thread that gains
 * a call is wider even though the main thread always had it.
 */
#include "seccomp/saved/compare.h"
#include "base/phrase.h"
#include "seccomp/saved/grants.h"
#include "seccomp/saved/summary.h"

/* Each new one is measured against each old one. */
#define CEILING_LIMIT 256

/* The threads of one name under one ceiling, or one ceiling of a file. */
struct post {
	char role[64];
	int64_t ceiling; /* UNKNOWN for none */
	bool filtered;
};

struct side {
	const cJSON *threads;
	VEC(const cJSON *) ceilings;
	VEC(grant_list) grants;
	VEC(struct post) posts;
};

static void side_free(struct side *side)
{
	vec_each(grants, &side->grants)
		vec_free(grants);
	vec_free(&side->grants);
	vec_free(&side->ceilings);
	vec_free(&side->posts);
}

static int compare_posts(const void *left_item, const void *right_item)
{
	const struct post *left = left_item, *right = right_item;

	return strcmp(left->role, right->role) ?: compare_values(left->ceiling, right->ceiling) ?:
	       compare_values(left->filtered, right->filtered);
}

static void add_post(struct side *side, const char *role, int64_t ceiling, bool filtered)
{
	struct post post = { .ceiling = ceiling, .filtered = filtered };

	snprintf(post.role, sizeof(post.role), "%.63s", role);
	(void)vec_find_or_insert(&side->posts, &post, compare_posts);
}

static int read_side(const cJSON *document, struct side *side)
{
	const cJSON *ceilings;

	TRY(json_need_array(document, "threads", &side->threads));
	TRY(json_need_array(document, "ceilings", &ceilings));
	if (json_length(ceilings) > CEILING_LIMIT)
		return fail_input(E2BIG, "more than the limit of %d ceilings", CEILING_LIMIT);
	json_each(ceiling, ceilings) {
		if (!json_first(side->threads))
			add_post(side,
				 json_length(ceilings) > 1 ? json_string(ceiling, "name") ?: ""
							   : "",
				 (int64_t)side->ceilings.count, true);
		*vec_push(&side->ceilings) = ceiling;
		TRY(grants_read(ceiling, vec_push(&side->grants)));
	}
	json_each(thread, side->threads) {
		int64_t ceiling = json_count(thread, "ceiling");
		bool filtered = thread_is_filtered(thread);

		if (!json_is_true(thread, "kernel_worker"))
			add_post(side, thread_role(json_string(thread, "comm") ?: "").text,
				 filtered && (size_t)ceiling < side->ceilings.count ? ceiling
										    : UNKNOWN,
				 filtered);
	}
	return 0;
}

struct kin {
	bool filtered, unfiltered;
	int64_t nearest; /* the ceiling most like the one asked about, or UNKNOWN */
};

/* A document from before the digest has only the analysis to go by. */
static bool same_filters(const cJSON *one, const cJSON *other)
{
	if (json_string(one, "digest") && json_string(other, "digest"))
		return streq(json_string(one, "digest"), json_string(other, "digest"));
	return cJSON_Compare(one, other, true);
}

/* What a side has under one role, or under any if that is NULL. */
static struct kin find_kin(const struct side *side, const char *role, const cJSON *ceiling,
			   const grant_list *like)
{
	struct kin kin = { .nearest = UNKNOWN };
	bool measured[CEILING_LIMIT] = { false };
	size_t least = SIZE_MAX;

	vec_each(post, &side->posts) {
		size_t distance;

		if (role && !streq(role, post->role))
			continue;
		*(post->filtered ? &kin.filtered : &kin.unfiltered) = true;
		if (!like || post->ceiling == UNKNOWN || measured[post->ceiling])
			continue;
		measured[post->ceiling] = true;
		distance = same_filters(side->ceilings.items[post->ceiling], ceiling)
				   ? 0
				   : 1 + grants_distance(&side->grants.items[post->ceiling], like);
		if (distance < least) {
			least = distance;
			kin.nearest = post->ceiling;
		}
	}
	return kin;
}

/* One way of looking at a pair of ceilings: what `to` has that `from` lacks. */
struct pairing {
	struct diff *diff;
	const struct side *from, *to;
	int64_t from_ceiling, to_ceiling;
	const char *role;
	bool reversed; /* `to` is the old one, so that what is found is an improvement */
};

static void report_gain(const struct pairing *pair, const char *prefix, const char *name,
			const char *narrow, const char *wide)
{
	const struct side *new = pair->reversed ? pair->from : pair->to;
	bool live = json_first(new->threads), named = *pair->role;
	autofree char *item =
		xasprintf("%s%s%s%s%s", live ? "" : pair->role, !live && named ? ":" : "", prefix,
			  *prefix ? ":" : "", name);
	autofree char *whom = live && named ? xasprintf(", for %s", pair->role) : xstrdup("");

	if (pair->reversed)
		diff_better(pair->diff, CHANGE_CEILING, item, "was %s, now %s%s", wide, narrow,
			    whom);
	else
		diff_worse(pair->diff, CHANGE_CEILING, item, "was %s, now %s%s", narrow, wide,
			   whom);
}

/* It is met from both sides, and is neither a regression nor an improvement. */
static void report_incomparable(const struct pairing *pair, const struct grant *grant)
{
	autofree char *item =
		xasprintf("ceiling/%s%s%s", grant->abi, *grant->abi ? ":" : "", grant->name);

	if (!pair->reversed)
		diff_unmeasured(
			pair->diff, KIND(CEILING), item,
			"the filters differ, and this call's conditions are too intricate to compare%s%s",
			*pair->role ? ", for " : "", pair->role);
}

/* Returns whether it named any. */
static bool report_requests(const struct pairing *pair)
{
	const cJSON *from = pair->from->ceilings.items[pair->from_ceiling];
	const cJSON *to = pair->to->ceilings.items[pair->to_ceiling];
	bool named = false;

	if (!streq(json_string(from, "ioctl_scope"), "listed") ||
	    !streq(json_string(to, "ioctl_scope"), "listed"))
		return false;
	json_each(request, json_array(to, "ioctls")) {
		const char *number = json_string(request, "request") ?: "?";
		const char *name = json_string(request, "name");

		if (json_find(json_array(from, "ioctls"), "request", number))
			continue;
		report_gain(pair, "ioctl", name && !strchr(name, '(') ? name : number, "denied",
			    "allowed");
		named = true;
	}
	return named;
}

static void report_gains(const struct pairing *pair)
{
	static const char *const holes[] = { "no-arch-check", "x32-bypass", "default-allow" };
	const cJSON *from = pair->from->ceilings.items[pair->from_ceiling];
	const cJSON *to = pair->to->ceilings.items[pair->to_ceiling];
	struct own_ids ids = { pair->from->threads, pair->to->threads };

	vec_each(wide, &pair->to->grants.items[pair->to_ceiling]) {
		const struct grant *narrow =
			grants_find(&pair->from->grants.items[pair->from_ceiling], wide);
		autofree char *narrow_text = NULL, *wide_text = NULL;

		if (!grant_widens(narrow, wide, ids) ||
		    (!*wide->abi && streq(wide->name, "ioctl") && report_requests(pair)))
			continue;
		if (grants_incomparable(narrow, wide)) {
			report_incomparable(pair, wide);
			continue;
		}
		narrow_text = grant_describe(narrow);
		wide_text = grant_describe(wide);
		report_gain(pair, wide->abi, wide->name, narrow_text, wide_text);
	}
	array_each(hole, holes)
		if (json_find_id(json_array(to, "findings"), *hole) &&
		    !json_find_id(json_array(from, "findings"), *hole))
			report_gain(pair, "finding", *hole, "absent", "present");
}

static void compare_post(struct diff *diff, const struct side *old, const struct side *new,
			 const struct post *post)
{
	const grant_list *grants =
		post->ceiling == UNKNOWN ? NULL : &new->grants.items[post->ceiling];
	const cJSON *ceiling = grants ? new->ceilings.items[post->ceiling] : NULL;
	struct kin before = find_kin(old, post->role, ceiling, grants),
		   after = find_kin(new, post->role, NULL, NULL);
	bool known_role = before.filtered || before.unfiltered;
	autofree char *item = xasprintf("unfiltered:%s", post->role);

	if (!known_role)
		before = find_kin(old, NULL, ceiling, grants);
	if (!post->filtered) {
		if (before.filtered && (!known_role || !before.unfiltered || !after.filtered))
			diff_worse(diff, CHANGE_CEILING, item,
				   "threads of this name have no filter");
	} else if (!grants || (before.filtered && before.nearest == UNKNOWN)) {
		diff_unmeasured(diff, KIND(CEILING), "ceiling/unreadable",
				"the %s filters of %s could not be read", grants ? "old" : "new",
				post->role);
	} else if (!before.filtered) {
		diff_better(diff, CHANGE_CEILING, item, "now under a filter");
	} else if (!same_filters(old->ceilings.items[before.nearest], ceiling)) {
		report_gains(&(struct pairing){ diff, old, new, before.nearest, post->ceiling,
						post->role });
		report_gains(&(struct pairing){ diff, new, old, post->ceiling, before.nearest,
						post->role, true });
	}
}

int compare_ceilings(struct diff *diff, const cJSON *old, const cJSON *new)
{
	scoped(side_free) struct side before = { 0 }, after = { 0 };
	int rc = read_side(old, &before);

	if (rc < 0)
		return fail_context(rc, "%s", diff->old_name);
	rc = read_side(new, &after);
	if (rc < 0)
		return fail_context(rc, "%s", diff->new_name);
	diff->compared |= KIND(CEILING);
	if (!before.posts.count || !after.posts.count) {
		diff_unmeasured(diff, KIND(CEILING), "ceiling",
				"the %s document has no thread or ceiling",
				after.posts.count ? "old" : "new");
		return 0;
	}
	vec_each(post, &after.posts)
		compare_post(diff, &before, &after, post);
	/* Threads end, but a category that leaves a file may be running with no filter. */
	vec_each(post, &before.posts)
		if (!json_first(before.threads) && !json_first(after.threads) && *post->role &&
		    !find_kin(&after, post->role, NULL, NULL).filtered)
			diff_unmeasured(diff, KIND(CEILING), post->role,
					"this ceiling is missing from the new document");
	return 0;
}
