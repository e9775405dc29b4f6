/* A ceiling: everything that a filter stack or a profile lets a thread do. Plain data. */
#pragma once

#include "model/finding.h"
#include "model/syscall_names.h"
#include "seccomp/action.h"
#include "seccomp/condition.h"

/* For which arguments. */
enum extent {
	EXTENT_NONE,
	EXTENT_SOME,
	EXTENT_ALL,
};

typedef VEC(uint32_t) action_list;

struct call_verdict {
	const char *name;
	int nr;
	action_list actions; /* every one that some arguments lead to, the most lenient first */
	enum extent passes;  /* an undetermined call passes for SOME */
	enum extent delegated;
	bool undetermined;
	struct condition when, delegated_when; /* set where the extent is SOME */
};

struct abi_ceiling {
	enum abi abi;
	VEC(struct call_verdict) calls; /* each call of the ABI by name, but the kernel's exempt */
	action_list unknown_numbers;	/* what numbers with no name get */
};

enum request_scope {
	REQUESTS_NONE,
	REQUESTS_LISTED,
	REQUESTS_ALL_BUT_LISTED,
	REQUESTS_PATTERN, /* too many on either side to list */
	REQUESTS_ALL,
};

/* The ioctl requests that can reach the kernel, which reads only their low 32 bits. */
struct request_ceiling {
	enum request_scope scope;
	VEC(uint32_t) listed;
	struct condition open;
};

struct primitive_verdict {
	const char *id;	 /* as in the surface axis */
	string_list via; /* the calls that the filter leaves open for it; empty if closed */
};

struct ceiling {
	char *name;
	VEC(struct abi_ceiling) abis; /* the native one first */
	struct request_ceiling requests;
	finding_list findings;
	VEC(struct primitive_verdict) primitives;
};

static inline bool verdict_is_open(const struct call_verdict *verdict)
{
	return verdict->passes != EXTENT_NONE || verdict->delegated != EXTENT_NONE;
}

/* NULL where the ceiling lacks the ABI, or the ABI the call. */
const struct call_verdict *ceiling_verdict(const struct ceiling *ceiling, enum abi abi,
					   const char *name);
/* How many calls pass or are delegated, for any arguments. */
size_t abi_ceiling_count(const struct abi_ceiling *abi);
bool ceiling_request_is_open(const struct ceiling *ceiling, uint32_t request);
/* Whether the kernel runs this call without asking any filter. */
bool call_is_exempt(enum abi abi, const char *name);
enum call_group {
	CALLS_ALLOWED,
	CALLS_DELEGATED,
	CALLS_LOGGED,
	CALLS_UNDETERMINED,
};

void abi_ceiling_names(const struct abi_ceiling *abi, enum call_group group, string_list *names);
/* Adds each distinct label. */
void action_list_labels(const action_list *actions, string_list *labels);

/* The calls that are denied for all arguments, by action. */
struct denial_group {
	struct short_text action;
	string_list names;
};

typedef VEC(struct denial_group) denial_groups;
void abi_ceiling_denials(const struct abi_ceiling *abi, denial_groups *groups);
void denial_groups_free(denial_groups *groups);

/* A filter's low findings are called notes. */
const char *grade_name(enum severity severity);
/* Its text is why the rule matters. Takes over the subjects. */
void filter_finding_add(finding_list *findings, const struct rule *rule, enum severity severity,
			string_list *subjects);
void ceiling_free(struct ceiling *ceiling);
