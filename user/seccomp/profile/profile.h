/* A least-privilege profile from traces, never wider than the filters that they ran under. */
#pragma once

#include "base/buffer.h"
#include "seccomp/profile/bound.h"
#include "seccomp/thread_category.h"

/* Who installs the filter, and so whose calls it must also let through until the workload runs. */
enum launcher {
	LAUNCHER_RUNTIME,      /* an OCI runtime, however it is configured */
	LAUNCHER_NO_NEW_PRIVS, /* an OCI runtime with noNewPrivileges, which installs it later */
	LAUNCHER_EXEC,	       /* one that calls execve and nothing else */
	LAUNCHER_NONE,	       /* the program itself */
};

enum profile_format {
	PROFILE_OCI, /* the value of linux.seccomp, which is also a Docker or podman profile */
	PROFILE_OPERATOR,
	PROFILE_FIRECRACKER,
	PROFILE_SYSTEMD,
};

/* What some threads did, and what the filter for them must keep within. */
struct profile_subject {
	struct counts counts, launcher;
	bound_list bounds;
};

/* Zero-initialise it, set the first members, then add traces and bounds. */
struct profile {
	enum profile_format format;
	enum launcher launcher;
	uint32_t denial;	  /* the action for all else; 0 for the format's usual one */
	const string_list *comms; /* if it has any, only processes of these names count */
	const char *name;	  /* of a SeccompProfile */
	bool json;		  /* for a format that can also be YAML or a unit */
	bool generous, any_arguments;
	bool with_setup; /* a traced launcher's calls count as the program's */
	bool unbounded;	 /* the filters in the traces are no bound */

	enum abi native;
	size_t traces;
	struct profile_subject subjects[CATEGORY_ALL + 1];
	VEC(struct survey_ceiling *) filters; /* that the bounds point to */
	string_list warnings;
};

#define autoprofile scoped(profile_free)
void profile_free(struct profile *profile);

/* `name` is for messages. Fails for a trace of another architecture than the first. */
int profile_add_trace(struct profile *profile, const struct trace *trace, const char *name);
/* Takes the filters out of the survey of a file. */
int profile_add_bound(struct profile *profile, struct survey *survey);

/*
 * Gives the file's text, having read it back and checked it against the bounds. `result`, which
 * may be NULL, gets what was read.
 */
int profile_write(struct profile *profile, struct buffer *text, struct survey *result);

/* Adds "PROBLEM: NAME NAME" to the warnings, if there are any names and it is not there yet. */
printf_like(3) void profile_warn(struct profile *profile, const string_list *names,
				 const char *problem, ...);
