/*
 * A shared library that is loaded on first use. libcurl and libmicrohttpd bring some thirty others
 * with them, and linking those would slow the start of every command.
 */
#pragma once

#include "base/memory.h"

struct library_function {
	const char *name;
	void *pointer; /* where its address goes */
};

struct library {
	const char *soname;
	const char *purpose; /* for the error: "--listen" needs it */
	const struct library_function *functions;
	size_t count;
	bool loaded;
};

/* Thread-safe, and cheap once it has succeeded. */
int library_load(struct library *library);
