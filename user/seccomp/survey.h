/* The ceilings of live processes, or of a file. */
#pragma once

#include "base/buffer.h"
#include "seccomp/ceiling.h"
#include "seccomp/policy.h"

struct survey_thread {
	struct thread_filters seen; /* pid, tid, comm, mode, filters, unreadable... */
	int ceiling;		    /* an index, or -1 if unfiltered or unreadable */
};

/* A ceiling with what it was computed from: the stack if it has filters, else the policy. */
struct survey_ceiling {
	struct ceiling ceiling;
	filter_stack stack;
	struct policy policy;
};

/* Where each name in a profile went, so that none is dropped unseen. Sorted. */
struct name_account {
	string_list named;	   /* in any rule */
	string_list allowed;	   /* by any rule, whatever its architecture or conditions */
	string_list unconditional; /* by a rule with no args, includes or excludes */
	string_list inactive;	   /* only in rules that includes or excludes switch off */
	string_list other_abis;	   /* no call of the native ABI, but of another that we know */
	string_list unknown;	   /* no call of any ABI that we know */
};

/* Why a runtime would not start a container with a profile. */
struct refusal {
	const char *by;
	char *because;
};

struct survey {
	enum abi native;
	const char *format; /* live, raw, oci, oci-config, operator, systemd or firecracker */
	char *path;	    /* NULL if live */
	VEC(struct survey_thread) threads;
	VEC(struct survey_ceiling) ceilings;
	finding_list findings; /* about threads; each ceiling has its own */
	struct name_account names;
	string_list capabilities; /* assumed for includes and excludes */
	bool capabilities_matter;
	string_list notes;
	string_list origins; /* FILE:LINE for each rule origin of a systemd unit */
	VEC(struct refusal) refusals;
	bool has_fatal_mark; /* a byte order mark, which Go's JSON reader refuses */
	char *failure;	     /* why no filter could be read, or NULL */
};

struct survey_union {
	string_list names;	/* that pass or are delegated in any ceiling, on the native ABI */
	size_t calling_threads; /* all but the kernel's workers */
	/* The names bound nothing unless both are 0. */
	size_t unfiltered_threads, unreadable_threads;
};

#define autosurvey scoped(survey_free)
void survey_free(struct survey *survey);

/* Takes the stacks out of the census. One that could not be read shows as `unreadable`. */
void survey_threads(struct filter_census *census, struct survey *survey);

/* Computes each ceiling from its stack or policy. Reading threads or a file does so. */
void survey_analyse(struct survey *survey);

/* Free the names with string_list_free(). */
struct survey_union survey_union(const struct survey *survey);
/* No filter binds it, and it can make calls. */
bool thread_is_unfiltered(const struct survey_thread *thread);
/* none, strict, filtered or unreadable. */
const char *thread_state_name(const struct survey_thread *thread);

/* Of the filters or rules themselves, so that it is equal where nothing has changed. */
struct short_text ceiling_digest(const struct survey_ceiling *ceiling);
struct decision ceiling_decide(const struct survey_ceiling *ceiling, const struct call *call);
/* ALLOW for an unfiltered thread, and ACTION_UNDETERMINED for an unreadable one. */
struct decision thread_decide(const struct survey *survey, const struct survey_thread *thread,
			      const struct call *call);
