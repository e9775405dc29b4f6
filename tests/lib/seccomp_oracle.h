/* Checks a ceiling, which speaks of all arguments, against one call that was really decided. */
#pragma once

#include "seccomp/call.h"
#include "seccomp/ceiling.h"

static inline bool action_is_listed(const action_list *actions, uint32_t action)
{
	/* Data that a filter calculates is not listed. */
	uint32_t bare =
		action_is_errno(action) ? ACTION_ERRNO_COMPUTED : action & SECCOMP_RET_ACTION_FULL;

	vec_each(listed, actions)
		if (*listed == action || *listed == ACTION_UNDETERMINED || *listed == bare ||
		    (*listed == ACTION_DENIED_SOMEHOW && action_effect(action) == EFFECT_DENIED))
			return true;
	return false;
}

static inline bool extent_agrees(enum extent extent, const struct condition *when,
				 const struct call *call, bool is_exact, bool happened)
{
	uint64_t fields[FIELD_COUNT] = { [FIELD_IP] = call->ip };
	bool claimed = extent == EXTENT_ALL;

	memcpy(fields, call->args, sizeof(call->args));
	if (extent == EXTENT_SOME) {
		claimed = condition_may_hold(when, fields);
		is_exact &= when->written_out;
	}
	return is_exact ? claimed == happened : claimed || !happened;
}

/* NULL if they agree. Where the ceiling says "undetermined", it may err only towards allowing. */
static inline const char *ceiling_disagreement(const struct ceiling *ceiling,
					       const struct call *call, uint32_t action)
{
	const char *name = syscall_name(call->abi, call->nr);
	const struct call_verdict *verdict = ceiling_verdict(ceiling, call->abi, name);
	enum effect effect = action_effect(action);

	if (!name)
		vec_each(judged, &ceiling->abis)
			if (judged->abi == call->abi &&
			    !action_is_listed(&judged->unknown_numbers, action))
				return "the actions for unknown numbers";
	if (!verdict)
		return NULL;
	if (!action_is_listed(&verdict->actions, action))
		return "the list of actions";
	if (!extent_agrees(verdict->passes, &verdict->when, call, !verdict->undetermined,
			   effect & (EFFECT_PASSES | EFFECT_UNDETERMINED)))
		return "when it passes";
	if (!verdict->undetermined && !extent_agrees(verdict->delegated, &verdict->delegated_when,
						     call, true, effect == EFFECT_DELEGATED))
		return "when it is delegated";
	if (call->abi == ceiling->abis.items[0].abi && streq(name, "ioctl") &&
	    effect & EFFECT_OPEN && !ceiling_request_is_open(ceiling, call->args[1]))
		return "the ioctl requests";
	return NULL;
}
