/* The subjects in order of one metric. Orderings are never added up. */
#pragma once

#include "verdict/report.h"

struct placing {
	const struct saved_audit *audit;
	int64_t value;	/* lower is better; UNKNOWN where the subject is left out */
	bool unbounded; /* worse than any number */
	char *text;	/* the value for people, or why the subject is left out */
	size_t group;	/* from 1; ranks hold only within a group */
	size_t rank;	/* from 1, ties sharing one; 0 where left out */
};

struct ordering {
	const struct saved_axis *axis;
	const struct metric *metric;
	VEC(struct placing) placings; /* by group, then rank; those left out last */
	size_t groups;
	unsigned int unmet; /* the conditions that split the groups */
};

typedef VEC(struct ordering) ordering_list;

/* One ordering for each metric, in the order of the axes. */
void orderings_make(const struct report *report, ordering_list *orderings);
void orderings_free(ordering_list *orderings);

/* "2", "1=" in a tie, and "B2" where there are several groups. */
struct short_text placing_label(const struct ordering *ordering, const struct placing *placing);
/* Why the ordering has more than one group. */
struct phrase ordering_caveat(const struct ordering *ordering);
/* Sentences on which subjects cannot be compared, and in what. */
void comparability_notes(const struct report *report, string_list *notes);
unsigned int unmet_conditions(const struct saved_audit *left, const struct saved_audit *right);
