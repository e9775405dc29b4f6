/* Finding the pinned version in the text of a file. */
#pragma once

#include <regex.h>

#include "model/engine.h"

struct pin_pattern {
	const struct engine *engine;
	regex_t regex;
	bool compiled, given;
};

/* `text` is an extended regular expression whose first group is the version; NULL to guess. */
int pin_pattern_init(struct pin_pattern *pattern, const struct engine *engine, const char *text);
void pin_pattern_free(struct pin_pattern *pattern);
/* Gives the version, to be freed. Fails if there is none, or more than one. */
int pin_pattern_find(const struct pin_pattern *pattern, const char *text, char **version);
