#include "model/engine.h"

#include <ctype.h>

#include "base/buffer.h"

const struct engine known_engines[] = {
#include "data/engines.inc"
};
const size_t engine_count = ARRAY_SIZE(known_engines);
_Static_assert(ARRAY_SIZE(known_engines) <= ENGINE_LIMIT, "raise ENGINE_LIMIT");

/* The shares of the kernel's flaws are from arXiv:2606.08433, section 2.4.6. */
static const struct class_description classes[] = {
	[SANDBOX_NONE] = { "none" },
	[SANDBOX_CONTAINER] = { "container", "full",
				"every host kernel flaw that an unprivileged process can reach applies to the guest" },
	[SANDBOX_USERSPACE_KERNEL] = { "userspace-kernel", "minimal",
				       "the guest reaches the host kernel only through the calls that the engine makes for it" },
	[SANDBOX_MICROVM] = { "microvm", "partial",
			      "most kernel flaws stop at the guest's kernel; the host's is reached through KVM and the VMM" },
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declared name. */
#define each_name(name, engine) for (const char *const *name = (engine)->names; *(name); (name)++)

static bool begins_with_name(const char *text, const char *name)
{
	for (; *name; text++, name++)
		if ((*text == '_' || *text == ' ' ? '-' : tolower((unsigned char)*text)) != *name)
			return false;
	return true;
}

const struct engine *engine_by_name(const char *name)
{
	if (!name)
		return NULL;
	engine_each(engine)
		each_name(known, engine)
			if (begins_with_name(name, *known) && !name[strlen(*known)])
				return engine;
	return NULL;
}

int engine_parse(const char *name, const struct engine **engine)
{
	autobuffer struct buffer ids = { 0 };

	*engine = engine_by_name(name);
	if (*engine)
		return 0;
	engine_each(known)
		buffer_printf(&ids, "%s%s", ids.size ? ", " : "", known->id);
	return fail_input(EINVAL, "unknown engine '%.60s'; the engines are %s", name, ids.data);
}

static bool lies_in(const char *path, const char *repository)
{
	if (!repository || strncasecmp(path, repository, strlen(repository)) != 0)
		return false;
	path += strlen(repository);
	if (starts_with(path, ".git"))
		path += strlen(".git");
	return strchr("/#?", *path);
}

const struct engine *engine_by_url(const char *url)
{
	static const char *const github[] = { "github.com/", "www.github.com/",
					      "git@github.com:", "git@github.com/",
					      "api.github.com/repos/" };
	const char *scheme_end = url ? strstr(url, "://") : NULL;

	if (!url)
		return NULL;
	if (scheme_end)
		url = scheme_end + strlen("://");
	engine_each(engine) {
		array_each(other, engine->other_repositories)
			if (lies_in(url, *other))
				return engine;
		array_each(host, github)
			if (starts_with(url, *host) &&
			    lies_in(url + strlen(*host), engine->repository))
				return engine;
	}
	return NULL;
}

bool engine_is_named_in(const struct engine *engine, const char *text, size_t length)
{
	for (size_t at = 0; at < length && text[at]; at++) {
		if (at && isalpha((unsigned char)text[at - 1]))
			continue;
		each_name(name, engine)
			if (begins_with_name(text + at, *name) &&
			    !isalpha((unsigned char)text[at + strlen(*name)]))
				return true;
	}
	return false;
}

const struct class_description *sandbox_class_describe(enum sandbox_class class)
{
	return &classes[class];
}

const char *sandbox_class_name(enum sandbox_class class)
{
	return classes[class].name;
}

enum sandbox_class sandbox_class_from_name(const char *name)
{
	array_each(known, classes)
		if (streq(known->name, name))
			return known - classes;
	return SANDBOX_UNKNOWN;
}

enum sandbox_class sandbox_class_of(const char *engine)
{
	const struct engine *known = engine_by_name(engine);

	return known ? known->class : SANDBOX_UNKNOWN;
}
