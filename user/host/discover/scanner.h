/* Finds the sandboxes in our PID namespace, once or again and again. */
#pragma once

#include "host/discover/recognise.h"

struct scanner;

typedef VEC(struct found_sandbox) found_list;

struct scanner_options {
	const string_list *runtime_roots;
	bool nested;   /* also look for sandboxes inside containers */
	bool repeated; /* a sandbox that is still being set up may wait for a later scan */
};

#define autoscanner scoped(scanner_free)
struct scanner *scanner_new(const struct scanner_options *options);
void scanner_free(struct scanner **scanner);

/* Appends the sandboxes and gofers that no earlier scan gave, a Sentry before its gofer. */
int scanner_scan(struct scanner *scanner, found_list *found);
/* The processes of the sandbox with that root, not counting sandboxes nested in it. */
void scanner_members(const struct scanner *scanner, pid_t root, pid_list *members);
/* How many processes we may not look at, any of which could be a sandbox. */
size_t scanner_unreadable(const struct scanner *scanner);
