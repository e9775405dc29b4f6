/* The profile formats that we read. Each adds named policies to the survey's ceilings. */
#pragma once

#include "seccomp/survey.h"

#define RULE_LIMIT 20000
#define TESTS_PER_RULE_LIMIT 32

/* A profile, or with `is_config` a whole config.json. */
int oci_read(const cJSON *json, bool is_config, const char *name, const string_list *capabilities,
	     struct survey *survey);
int firecracker_read(const cJSON *json, struct survey *survey);

/* How a rule uses one of its names. */
struct mention {
	bool unconditional, active;
};

struct policy *survey_add_policy(struct survey *survey, const char *name);
/* Accounts for the name, and adds a copy of the rule if it is active and the call is known. */
int survey_add_rule(struct survey *survey, const char *name, const struct policy_rule *rule,
		    struct mention mention);
int test_read_index(const cJSON *index, struct argument_test *test);

/* The names in the files, for readers and writers. NULL for an action that the format lacks. */
const char *oci_action_name(uint32_t action);
const char *oci_arch_name(enum abi abi);
const char *firecracker_action_name(uint32_t action);

/* A table ends with a NULL name. */
struct named_action {
	const char *name;
	uint32_t action;
};

bool named_action_find(const struct named_action *table, const char *name, uint32_t *action);
const char *named_action_name(const struct named_action *table, uint32_t action);
