/* From what was traced to the rules of a profile, and from those to a file. */
#pragma once

#include "seccomp/profile/profile.h"

/* A rule's origin. The first four allow. */
enum reason {
	REASON_TRACED,
	REASON_LAUNCHER,
	REASON_UNSEEN,
	REASON_SIBLING,
	REASON_ANSWER,
	REASON_LOGGED,
	REASON_COUNT,
};

/* What the rules would be with no bound, in no order. They may repeat and overlap. */
void wishes_make(struct profile *profile, const struct profile_subject *subject,
		 struct policy *wishes);
/* Adds what no trace shows. */
void wishes_add_untraced(const struct profile *profile, struct policy *wishes);
/* With `values` for the first `count` of the call's counted arguments. */
struct policy_rule *wish_add(struct policy *wishes, const struct syscall_entry *call,
			     enum reason reason, const uint32_t *values, size_t count);

/* Rules within the room, by call. None overlaps one that has another action. */
void plan_make(struct profile *profile, const struct profile_subject *subject, struct room *room,
	       const string_list *withheld, struct policy *plan);

/* These take a plan for all threads. */
void write_oci(FILE *out, const struct policy *plan);
void write_operator(FILE *out, const struct profile *profile, const struct policy *plan);
void write_systemd(FILE *out, const struct profile *profile, const struct policy *plan,
		   const string_list *withheld);
/* This takes one for each category. */
void write_firecracker(FILE *out, struct profile *profile, const struct policy *plans);
