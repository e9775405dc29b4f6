#include "model/capabilities.h"

#include <ctype.h>
#include <sys/capability.h>

void capability_names(uint64_t set, string_list *names)
{
	for (int bit = 0; bit < 64; bit++) {
		char *known, *name;

		if (!(set >> bit & 1))
			continue;
		known = checked_allocation(cap_to_name(bit));
		name = *vec_push(names) = xasprintf("%s%s", isdigit(*known) ? "cap_" : "", known);
		for (; *name; name++)
			*name = (char)toupper(*name);
		cap_free(known);
	}
}

uint64_t capabilities_available(void)
{
	uint64_t set = 0;

	for (int bit = 0; bit < cap_max_bits(); bit++)
		set |= (uint64_t)(cap_get_bound(bit) > 0) << bit;
	return set;
}
