/* A saved ceiling as a sorted list of what it lets through. */
#pragma once

#include "base/json_lookup.h"

struct grant {
	const char *abi; /* "" for the native one */
	const char *name;
	bool always, delegated;
	const cJSON *when, *delegated_when; /* rows of the document, or NULL */
};

typedef VEC(struct grant) grant_list;

/* Fails for a ceiling whose lists are malformed: what is skipped would pass for denied. */
int grants_read(const cJSON *ceiling, grant_list *grants);
/* A grant of nothing where the list has none of that name. */
const struct grant *grants_find(const grant_list *grants, const struct grant *like);
/* How many names one list has and the other lacks. */
size_t grants_distance(const grant_list *left, const grant_list *right);

/* A process's ids, which a filter may name and which differ in every run. */
struct own_ids {
	const cJSON *before, *after; /* the `threads` of each document */
};

/* Whether `after` lets through something that `before` does not, or may do so. */
bool grant_widens(const struct grant *before, const struct grant *after, struct own_ids ids);
/* "allowed", "denied", "allowed when ..." */
/* Both pass under conditions, of which one is not written out. */
bool grants_incomparable(const struct grant *one, const struct grant *other);
char *grant_describe(const struct grant *grant);
