#include "model/engine.h"

#include <ctype.h>

#include "base/buffer.h"

#include "data/upstream/engines.inc"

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
	array_each(engine, upstream_engines)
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
	array_each(known, upstream_engines)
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
	array_each(engine, upstream_engines) {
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
