/* The files, sockets and variables that are known by their names. data/setup/ has the lists. */
#pragma once

#include "audit/setup/facts/scope.h"

enum name_flag {
	/* Where it is looked for. */
	NAME_IN_HOME = 1 << 0,
	NAME_IN_PROJECT = 1 << 1, /* at the top of a workspace */
	NAME_IN_ROOT = 1 << 2,
	NAME_ANYWHERE = 1 << 3, /* it counts in any directory that is walked */

	/* What it is. */
	NAME_SECRET = 1 << 4,
	NAME_STARTUP = 1 << 5,
	NAME_CONTROL = 1 << 6, /* a socket that starts programs */
	NAME_AGENT = 1 << 7,   /* a socket that signs with keys, or hands out passwords */
	NAME_RESOLVER = 1 << 8,

	/* How much it weighs. */
	NAME_LIKELY = 1 << 9,	     /* it may hold a secret, or may be run, and no more */
	NAME_DECLARED = 1 << 10,     /* it was handed over as a secret, whatever it is called */
	NAME_IF_PRESENT = 1 << 11,   /* that it could be created is not told */
	NAME_ALWAYS_READ = 1 << 12,  /* it would be run, though nothing shows its tool in use */
	NAME_MARKS_PARENT = 1 << 13, /* the item is the directory that holds it */
};

struct known_name {
	const char *pattern; /* for the end of a path, or all of it if it begins with a slash */
	const char *what;    /* with its article */
	unsigned int flags;
};

/* Each ends with a zeroed row. */
extern const struct known_name secret_names[], startup_names[], socket_names[], kernel_files[],
	path_variables[];
/* In the guest's own files. */
#define TOKEN_COUNT 3
extern const char *const token_paths[TOKEN_COUNT];

/* These take a host path, and give NULL for most. */
const struct known_name *secret_named(const char *path, const struct scope *scope);
const struct known_name *startup_named(const char *path);
/* The same, or else that of a directory above it, as for one of git's hooks. */
const struct known_name *startup_holding(const char *path);
const struct known_name *socket_named(const char *path);
/* By the name of the process that listens. */
const struct known_name *socket_served_by(const char *comm);
/* By the name of the variable that holds its path. */
const struct known_name *socket_variable_named(const char *name);
/* Whether a directory holds other people's code, or git's bulk. */
bool holds_dependencies(const char *path);

enum secrecy {
	SECRECY_NONE,
	SECRECY_LIKELY,
	SECRECY_SURE,
};

enum secrecy variable_secrecy(const char *name);
bool variable_is_proxy(const char *name);
