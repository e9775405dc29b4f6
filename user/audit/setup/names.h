/* The files, sockets and variables that are known by their names. */
#pragma once

#include <stdbool.h>

enum name_flag {
	NAME_IN_HOME = 1 << 0,	  /* it is looked for in the home directory */
	NAME_ANYWHERE = 1 << 1,	  /* it counts in any directory that is searched */
	NAME_IN_PROJECT = 1 << 2, /* it is looked for at the top of a workspace */
	NAME_LIKELY = 1 << 3,	  /* the name suggests a secret, and no more */
	NAME_CONTROL = 1 << 4,	  /* a socket that starts programs */
	NAME_AGENT = 1 << 5,	  /* a socket that signs with keys */
	NAME_RESOLVER = 1 << 6,
	NAME_IN_ROOT = 1 << 7,	/* it is looked for from the host's root */
	NAME_DECLARED = 1 << 8, /* it was handed to the guest as a secret, whatever it is called */
};

struct known_name {
	/* The end of a path, or all of it if it begins with a slash. Only a secret's may be a glob.
	 */
	const char *path;
	const char *what; /* with its article */
	unsigned int flags;
};

/* Each ends with a zeroed row. */
extern const struct known_name secret_names[], startup_names[], socket_names[], kernel_files[];
/* In the guest's own files. */
#define GUEST_SECRET_COUNT 3
extern const char *const guest_secret_paths[GUEST_SECRET_COUNT];

/* These take a host path, and give NULL for most. */
const struct known_name *secret_named(const char *path, const char *home);
const struct known_name *startup_named(const char *path);
const struct known_name *socket_named(const char *path);
/* By the name of the process that listens. */
const struct known_name *socket_served_by(const char *comm);

enum secrecy {
	SECRECY_NONE,
	SECRECY_LIKELY,
	SECRECY_SURE,
};

enum secrecy variable_secrecy(const char *name);
bool variable_is_proxy(const char *name);
