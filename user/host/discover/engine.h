/*
 * Which engine a process or a file is, and of which version. Nothing is executed, and no name that
 * a process gives itself is believed. Thread-safe.
 */
#pragma once

#include <sys/types.h>

#include "base/json_writer.h"
#include "model/engine.h"

#define ENGINE_TEXT_SIZE 128

enum version_source {
	VERSION_UNKNOWN,
	VERSION_FROM_FILE,
	VERSION_FROM_PACKAGE,
};

/* Plain data, with nothing to free. An empty string is unknown. */
struct engine_identity {
	const char *engine;		/* its id, or NULL if unknown */
	enum sandbox_class class;	/* may be known where the engine is not */
	char version[ENGINE_TEXT_SIZE]; /* upstream's: 7.2.22, 1.1.5, 20221219.0 */
	enum version_source version_source;
	/* A distribution may have mended flaws that `version` alone would be charged with. */
	char package[ENGINE_TEXT_SIZE];		/* qemu-system-x86 */
	char package_version[ENGINE_TEXT_SIZE]; /* 1:7.2+dfsg-7+deb12u18+b3 */
	const char *package_source;		/* "dpkg" or "elf-note"; NULL without one */
	char binary[512];			/* the file that the version is of */
	pid_t root;	    /* the sandbox's first process, where a process was asked about */
	pid_t beneath;	    /* a process of the engine that this one runs on, or 0 */
	char evidence[256]; /* why we say so, for people */
};

/* A file that is no engine is no failure: `engine` is then NULL. */
int engine_of_file(const char *path, struct engine_identity *identity);
/* The same for a file that is known to be this engine's, whatever strings it holds. */
int engine_of_known_file(const char *path, const struct engine *engine,
			 struct engine_identity *identity);
/*
 * For a VMM, any process of a gVisor sandbox, or any process in a container. A container's runtime
 * has exited, so its version is that of the runtime now installed, and `evidence` says so. Fails
 * with -ESRCH if there is no such process.
 */
int engine_of_process(pid_t pid, struct engine_identity *identity);

/* "file", "package", or NULL. */
const char *version_source_name(enum version_source source);
/* Writes engine, version, version_source, package and evidence into an open object. */
void engine_write_members(struct json_writer *json, const struct engine_identity *identity);
