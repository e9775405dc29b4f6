/* Which changes fail: those of the chosen kinds that nobody has accepted. */
#pragma once

#include "model/changes.h"

struct acceptance {
	enum change_kind kind;
	char *item;
};

struct gate {
	unsigned int chosen; /* 0 for what suits the documents */
	VEC(struct acceptance) accepted;
};

#define autogate scoped(gate_free)
void gate_free(struct gate *gate);

/* Takes names of kinds, or "all". */
int gate_choose(struct gate *gate, const string_list *words);
/* Takes lines of "KIND ITEM", where # begins a comment, or a saved `diff` document. */
int gate_accept(struct gate *gate, const char *text);
int gate_accept_files(struct gate *gate, const string_list *paths);

/* Gives each change its status, drops repeats and sorts them, regressions first. */
int gate_apply(const struct gate *gate, struct diff *diff);
