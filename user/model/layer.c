#include "model/layer.h"

const struct layer_type *layer_type(enum layer layer)
{
	registry_each(entry, layers)
		if ((*entry)->id == layer)
			return *entry;
	abort();
}

const char *layer_name(enum layer layer)
{
	return layer_type(layer)->name;
}

const char *layer_result_name(enum layer_result result)
{
	static const char *const names[] = {
		[LAYER_INCONCLUSIVE] = "inconclusive",	   [LAYER_PASS] = "pass",
		[LAYER_STACK_TRIVIAL] = "stack-trivial",   [LAYER_STACK_POLICY] = "stack-policy",
		[LAYER_STACK_REDEPLOY] = "stack-redeploy", [LAYER_NOT_EXPOSED] = "not-exposed",
		[LAYER_ENGINE_BLOCKS] = "engine-blocks",   [LAYER_SKIPPED] = "skipped",
	};

	return names[result];
}
