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

struct survey {
	enum abi native;
	const char *format; /* live, raw, oci, oci-config or firecracker */
	char *path;	    /* NULL if live */
	VEC(struct survey_thread) threads;
	VEC(struct survey_ceiling) ceilings;
	finding_list findings; /* about threads; each ceiling has its own */
	struct name_account names;
	string_list capabilities; /* assumed for includes and excludes */
	bool capabilities_matter;
	string_list notes;
	char *failure; /* why no filter could be read, or NULL */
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

struct file_assumptions {
	enum abi native;
	const string_list *capabilities; /* NULL or empty for Docker's default set */
};

int survey_file(const char *path, const struct file_assumptions *assumed, struct survey *survey);
/* The same for a file's bytes, which it may change. */
int survey_bytes(struct buffer *bytes, const char *name, const struct file_assumptions *assumed,
		 struct survey *survey);

/* Computes each ceiling from its stack or policy. The functions above have done so. */
void survey_analyse(struct survey *survey);

/* Free the names with string_list_free(). */
struct survey_union survey_union(const struct survey *survey);
/* No filter binds it, and it can make calls. */
bool thread_is_unfiltered(const struct survey_thread *thread);
/* none, strict, filtered or unreadable. */
const char *thread_state_name(const struct survey_thread *thread);

struct decision ceiling_decide(const struct survey_ceiling *ceiling, const struct call *call);
/* ALLOW for an unfiltered thread, and ACTION_UNDETERMINED for an unreadable one. */
struct decision thread_decide(const struct survey *survey, const struct survey_thread *thread,
			      const struct call *call);
