/* An engine's version in any of its spellings, and their order. */
#pragma once

#include "base/terminal.h"
#include "model/engine.h"

#define VERSION_NUMBERS 4

enum version_stage {
	STAGE_NONE,   /* no version at all, and lower than any */
	STAGE_PSEUDO, /* Go's 1.0.1-0.20211012131345-9c444070ec7b, a commit before 1.0.1 */
	STAGE_DEV,
	STAGE_ALPHA,
	STAGE_BETA,
	STAGE_RC,
	STAGE_FINAL,
};

struct version {
	uint32_t numbers[VERSION_NUMBERS];
	uint64_t stage_number;
	uint64_t after; /* above zero for a commit that follows the tag */
	enum version_stage stage;
	/* These say how it was spelled, and have no part in the order. */
	uint8_t count;
	bool dotted_stage; /* rc.1, not rc1 */
	bool packaged;	   /* it carries a distribution's suffix */
	bool forked;	   /* its numbers do not say which upstream code it holds */
};

typedef VEC(struct version) version_list;

extern const struct version no_version;

/* False for NULL, a commit id or prose. */
bool version_parse(const struct engine *engine, const char *text, struct version *version);
/* In a spelling that version_parse() reads back. */
struct short_text version_format(const struct engine *engine, const struct version *version);

int version_compare(const struct version *left, const struct version *right);
/* For vec_sort(). */
int version_order(const void *left, const void *right);
/* The order of their first `count` numbers. */
int version_compare_numbers(const struct version *left, const struct version *right, int count);

static inline bool version_is_set(const struct version *version)
{
	return version->stage != STAGE_NONE;
}

const char *version_after_epoch(const char *text);
