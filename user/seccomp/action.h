/* What a filter returns: a SECCOMP_RET_* value with its data, or one of three values of ours. */
#pragma once

#include <linux/seccomp.h>

#include "base/terminal.h"

/* Ours put data where action_normalise() leaves none. */
#define ACTION_UNDETERMINED (SECCOMP_RET_ALLOW | 1)
#define ACTION_DENIED_SOMEHOW (SECCOMP_RET_KILL_PROCESS | 1)
#define ACTION_ERRNO_COMPUTED (SECCOMP_RET_ERRNO | SECCOMP_RET_DATA)

#define LARGEST_ERRNO 4095

enum effect {
	EFFECT_PASSES = 1,    /* ALLOW and LOG */
	EFFECT_DELEGATED = 2, /* TRACE and USER_NOTIF: another process decides */
	EFFECT_UNDETERMINED = 4,
	EFFECT_DENIED = 8,
	EFFECT_OPEN = EFFECT_PASSES | EFFECT_DELEGATED | EFFECT_UNDETERMINED,
};

/* The return values from `first` up to the next class's, which the kernel treats alike. */
struct action_class {
	uint32_t first;
	enum effect effect;
	const char *name;
};

#define ACTION_CLASS_COUNT 14
extern const struct action_class action_classes[ACTION_CLASS_COUNT];

/* Keeps what the kernel would do, and drops the data of actions that have no use for it. */
uint32_t action_normalise(uint32_t returned);
enum effect action_effect(uint32_t action);
/* The kernel's precedence: the strictest action, and on a tie the newer filter's. */
uint32_t action_combine(uint32_t older, uint32_t newer);
/* ALLOW, ERRNO(EPERM), TRACE(7), KILL_PROCESS, undetermined... */
struct short_text action_label(uint32_t action);
const char *effect_name(enum effect effect);
/* A name such as EPERM, or a number. */
bool errno_from_text(const char *text, uint64_t *code);

static inline bool action_is_errno(uint32_t action)
{
	return (action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO;
}
