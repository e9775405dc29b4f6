/* The leakage axis: what a guest can learn of its host. */
#pragma once

#include "audit/axis.h"
#include "axes/leakage/match.h"

#define DECIDED_FOR_PASS 14

extern const struct rule leakage_rules[];
extern const struct axis_assessor leakage_assessor;
extern const struct axis_view leakage_view;

struct leakage {
	struct leak_readings readings;
	char *guest_problem; /* why the guest's answers are of no use, or NULL */
	bool reveal;
	struct leak leaks[LEAK_RULE_COUNT];
};

/* Fills in `leaks` from the readings. Pure, as are the rest. */
void leakage_compare(struct leakage *leakage);
void leakage_judge(const struct leakage *leakage, struct axis_outcome *outcome);
void leakage_write(const struct leakage *leakage, struct json_writer *json);
void leakage_free(struct leakage *leakage);
