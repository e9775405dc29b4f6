/* What a profile must keep within, and cutting rules down to it. */
#pragma once

#include "seccomp/diagram.h"
#include "seccomp/survey.h"

/* Lets through what any of its filters does. Only their stacks or policies are read. */
struct bound {
	char *name;
	bool is_named; /* by the user, so that the traces did not run under it */
	VEC(const struct survey_ceiling *) any_of;
};

typedef VEC(struct bound) bound_list;

void bound_free(struct bound *bound);
void bounds_free(bound_list *bounds);
/* The action that a bound denies a call with, or ALLOW. */
uint32_t bounds_answer(const bound_list *bounds, const struct call *call);

/* The inputs that pass every bound. What is delegated or undetermined does not pass. */
struct room {
	struct diagram diagram;
	node passes;
};

void room_init(struct room *room, const bound_list *bounds);
void room_free(struct room *room);
/* Begins a task, and gives the arguments that a rule may allow on all the policy's ABIs. */
node room_for_call(struct room *room, const struct policy *policy,
		   const struct syscall_entry *call);
/* Of a rule whose tests are all TEST_EQ or TEST_NE. */
node room_rule_inputs(struct room *room, const struct policy_rule *rule);
/*
 * Adds rules that match only the part of `wish` that lies in `open`, each with one test for an
 * argument at most. False if some of that part had to be left out.
 */
bool room_add_narrowed(struct room *room, const struct policy_rule *wish, node open,
		       struct policy *policy);
/* Adds to a string_set each call that the filter may let through beyond the room, on any ABI. */
void room_find_excess(struct room *room, const struct survey_ceiling *filter, enum abi native,
		      string_list *names);
