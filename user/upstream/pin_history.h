/* When a product pinned which version, from its git history. */
#pragma once

#include "base/date.h"
#include "model/engine.h"

struct pin_source {
	const char *repository, *path;
	const char *pattern;  /* or NULL */
	const char *revision; /* HEAD if NULL */
};

struct pin_change {
	day_t date;
	char *commit, *path;
	char *version; /* NULL where the file held no one version */
	bool revert;   /* back to a version that was pinned before */
};

struct pin_history {
	VEC(struct pin_change) changes; /* oldest first; the last is the pin */
	/* When that version was first pinned. Unknown if the clone was cut after it. */
	day_t since;
};

/* Follows first parents and renames. Fails unless a version was pinned on `as_of`. */
int pin_history_read(const struct pin_source *source, const struct engine *engine, day_t as_of,
		     struct pin_history *history);
void pin_history_free(struct pin_history *history);
