/* The engines that we know, each described once, in data/engines.inc, and their classes. */
#pragma once

#include "base/memory.h"

#define ENGINE_LIMIT 24
#define ENGINE_NAME_LIMIT 6

/* The last three are in the order of how much stands between a guest and the host's kernel. */
enum sandbox_class {
	SANDBOX_UNKNOWN,
	SANDBOX_NONE, /* the bare host */
	SANDBOX_CONTAINER,
	SANDBOX_USERSPACE_KERNEL,
	SANDBOX_MICROVM,
};

struct class_description {
	const char *name;
	/* How many of the host kernel's own flaws a guest inherits, and why. */
	const char *inherits, *note;
};

/* Where an engine's program keeps its version. */
enum version_place {
	VERSION_NOWHERE,
	VERSION_BETWEEN,       /* in its strings, between `before` and `after` */
	VERSION_STAMPED,       /* a date that the linker stamped in, after `before` */
	VERSION_GO_MODULE,     /* in Go's build information, or else as VERSION_BETWEEN */
	VERSION_BEFORE_FORMAT, /* the string that precedes the printf format `after` */
	VERSION_RUST_CONSTANT, /* a string constant that begins with `before` */
};

/* How discovery recognises an engine's files and processes. */
struct engine_signature {
	const char *strings[2]; /* all are in its program; none, if it is not recognised that way */
	const char *fork_string, *fork_name; /* a further string that only a fork has */
	struct {
		enum version_place place;
		const char *before, *after;
	} version;
	/* It is a library, so only a process that holds a VM is one of its sandboxes. */
	bool library;
	/* The first of these options that it was given names its sandbox. */
	struct naming_option {
		const char *option, *key;
	} naming[2];
	/* The JSON file that a container runtime keeps for each container. */
	struct {
		const char *name, *pid_key, *start_key;
	} state_file;
};

struct engine {
	const char *id;
	const char *title;
	enum sandbox_class class;
	const char *names[ENGINE_NAME_LIMIT]; /* as people and packages spell it */
	const char *runs_on; /* the id of the engine that does its confining, or NULL */
	struct engine_signature signature;

	/* Where Debian has it: the program, its package, and the command that installs that. */
	const char *program, *package_on_host, *install;
	bool split_packages; /* any package whose name begins with its id is its own */

	/* The names that the feeds know it by. */
	const char *repository;		   /* on GitHub, as OWNER/NAME; NULL if no feed has it */
	const char *other_repositories[2]; /* as HOST/PATH */
	const char *cpe;		   /* VENDOR:PRODUCT, or NULL */
	const char *keyword;		   /* for NVD's search */
	const char *ecosystem, *package;   /* in OSV, or NULL */
	const char *source_packages[2];	   /* in distributions */
	bool shared_id; /* other products go by its id too, so a feed must use another name */

	/* How many leading numbers of a version name its release branch; 0 for a single line. */
	int branch_numbers;
	const char *tag_prefix; /* what its tags have before the version, besides a "v" */
	bool dated;		/* its versions are dates */
	/* Versions from the first up to the second were never upstream's, and are a fork's. */
	const char *fork_versions[2];

	const char *language;
	unsigned int lines; /* 0 where unknown */
};

extern const struct engine known_engines[];
extern const size_t engine_count;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declared name. */
#define engine_each(name) \
	for (const struct engine *name = known_engines; name < known_engines + engine_count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline size_t engine_index(const struct engine *engine)
{
	return engine - known_engines;
}

/* By any of its names, in any case and with '_' or ' ' for '-'. NULL if there is none. */
const struct engine *engine_by_name(const char *name);
/* The same, and fails with the names that would work. */
int engine_parse(const char *name, const struct engine **engine);
/* The engine in whose repository a URL or a Go module path lies, or NULL. */
const struct engine *engine_by_url(const char *url);
/* Whether one of its names stands in the first `length` bytes, with no letter on either side. */
bool engine_is_named_in(const struct engine *engine, const char *text, size_t length);

const struct class_description *sandbox_class_describe(enum sandbox_class class);
/* "container", "userspace-kernel", "microvm", "none", or NULL where it is unknown. */
const char *sandbox_class_name(enum sandbox_class class);
enum sandbox_class sandbox_class_from_name(const char *name);
/* The class of the engine of that name. */
enum sandbox_class sandbox_class_of(const char *engine);
