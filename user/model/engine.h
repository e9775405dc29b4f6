/* The engines whose public record we keep, and the names that the feeds know them by. */
#pragma once

#include "base/memory.h"

#define ENGINE_COUNT 7
#define ENGINE_NAME_LIMIT 6

/* A class of engines, and how much of the host kernel's own CVE stream it inherits. */
struct isolation {
	const char *name;
	const char *inherits;
	const char *note;
};

struct engine {
	const char *id;
	const char *title;
	const struct isolation *isolation;
	const char *repository;		   /* on GitHub, as OWNER/NAME */
	const char *other_repositories[2]; /* as HOST/PATH */
	const char *cpe;		   /* VENDOR:PRODUCT, or NULL */
	const char *keyword;		   /* for NVD's search */
	const char *ecosystem, *package;   /* in OSV, or NULL */
	const char *source_package;	   /* in distributions, or NULL */
	const char *package_on_host;	   /* the Debian package that holds its program, or NULL */
	const char *names[ENGINE_NAME_LIMIT];

	/*
	 * How many leading numbers of a version name its release branch; 0 for one line of
	 * releases.
	 */
	int branch_numbers;
	bool dated; /* its versions are dates */
	/* Versions from the first up to the second were never upstream's, and are a fork's. */
	const char *fork_versions[2];

	const char *language;
	unsigned int lines; /* 0 where unknown */
};

extern const struct engine upstream_engines[ENGINE_COUNT];

static inline size_t engine_index(const struct engine *engine)
{
	return engine - upstream_engines;
}

/* By any of its names, in any case and with '_' or ' ' for '-'. NULL if there is none. */
const struct engine *engine_by_name(const char *name);
/* The same, and fails with the names that would work. */
int engine_parse(const char *name, const struct engine **engine);
/* The engine in whose repository a URL or a Go module path lies, or NULL. */
const struct engine *engine_by_url(const char *url);
/* Whether one of its names stands in the first `length` bytes, with no letter on either side. */
bool engine_is_named_in(const struct engine *engine, const char *text, size_t length);
