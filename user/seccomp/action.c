#include "seccomp/action.h"

#include "base/parse.h"

#define NEXT_ACTION(action) ((action) + 0x10000)

/* A value between two actions kills the process if it wins, but wins only by its own rank. */
const struct action_class action_classes[ACTION_CLASS_COUNT] = {
	{ SECCOMP_RET_KILL_THREAD, EFFECT_DENIED, "KILL_THREAD" },
	{ NEXT_ACTION(SECCOMP_RET_KILL_THREAD), EFFECT_DENIED, "KILL_PROCESS" },
	{ SECCOMP_RET_TRAP, EFFECT_DENIED, "TRAP" },
	{ NEXT_ACTION(SECCOMP_RET_TRAP), EFFECT_DENIED, "KILL_PROCESS" },
	{ SECCOMP_RET_ERRNO, EFFECT_DENIED, "ERRNO" },
	{ NEXT_ACTION(SECCOMP_RET_ERRNO), EFFECT_DENIED, "KILL_PROCESS" },
	{ SECCOMP_RET_USER_NOTIF, EFFECT_DELEGATED, "USER_NOTIF" },
	{ NEXT_ACTION(SECCOMP_RET_USER_NOTIF), EFFECT_DENIED, "KILL_PROCESS" },
	{ SECCOMP_RET_TRACE, EFFECT_DELEGATED, "TRACE" },
	{ NEXT_ACTION(SECCOMP_RET_TRACE), EFFECT_DENIED, "KILL_PROCESS" },
	{ SECCOMP_RET_LOG, EFFECT_PASSES, "LOG" },
	{ NEXT_ACTION(SECCOMP_RET_LOG), EFFECT_DENIED, "KILL_PROCESS" },
	{ SECCOMP_RET_ALLOW, EFFECT_PASSES, "ALLOW" },
	{ SECCOMP_RET_KILL_PROCESS, EFFECT_DENIED, "KILL_PROCESS" },
};

static const struct action_class *class_of(uint32_t action)
{
	const struct action_class *class = &action_classes[ACTION_CLASS_COUNT - 1];

	while (class->first > action)
		class --;
	return class;
}

uint32_t action_normalise(uint32_t returned)
{
	uint32_t action = class_of(returned)->first, data = returned & SECCOMP_RET_DATA;

	if (action == SECCOMP_RET_TRACE || action == SECCOMP_RET_TRAP)
		return returned;
	if (action != SECCOMP_RET_ERRNO)
		return action;
	return action | (data < LARGEST_ERRNO ? data : LARGEST_ERRNO);
}

enum effect action_effect(uint32_t action)
{
	return action == ACTION_UNDETERMINED ? EFFECT_UNDETERMINED : class_of(action)->effect;
}

static int32_t rank(uint32_t action)
{
	return (int32_t)(action & SECCOMP_RET_ACTION_FULL);
}

uint32_t action_combine(uint32_t older, uint32_t newer)
{
	uint32_t winner = rank(older) < rank(newer) ? older : newer;

	if (older != ACTION_UNDETERMINED && newer != ACTION_UNDETERMINED)
		return winner;
	/* Whatever outranks a denial below USER_NOTIF is a denial too. */
	return rank(winner) < rank(SECCOMP_RET_USER_NOTIF) ? ACTION_DENIED_SOMEHOW
							   : ACTION_UNDETERMINED;
}

struct short_text action_label(uint32_t action)
{
	const struct action_class *class = class_of(action);
	int data = action & SECCOMP_RET_DATA;
	struct short_text label;

	if (action == ACTION_UNDETERMINED)
		return (struct short_text){ "undetermined" };
	if (action == ACTION_DENIED_SOMEHOW)
		return (struct short_text){ "denied" };
	if (action_is_errno(action) ? action == ACTION_ERRNO_COMPUTED : !data)
		snprintf(label.text, sizeof(label.text), "%s", class->name);
	else if (action_is_errno(action) && data && strerrorname_np(data))
		snprintf(label.text, sizeof(label.text), "ERRNO(%s)", strerrorname_np(data));
	else
		snprintf(label.text, sizeof(label.text), "%s(%d)", class->name, data);
	return label;
}

bool errno_from_text(const char *text, uint64_t *code)
{
	for (*code = 1; *code <= LARGEST_ERRNO; ++*code)
		if (streq(strerrorname_np(*code), text))
			return true;
	return text && parse_u64(text, 0, UINT16_MAX, code) == 0;
}

const char *effect_name(enum effect effect)
{
	static const char *const names[] = {
		[EFFECT_PASSES] = "passes",
		[EFFECT_DELEGATED] = "delegated",
		[EFFECT_UNDETERMINED] = "undetermined",
		[EFFECT_DENIED] = "denied",
	};

	return names[effect];
}
