/* The file of `diff --accept`. */
#include "verdict/gate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = xstrndup((const char *)data, size);
	autodiff struct diff diff = { .documents = "audit", .possible = ALL_KINDS };
	autogate struct gate gate = { 0 };

	if (gate_accept(&gate, text) < 0)
		return 0;
	diff_worse(&diff, CHANGE_LEAK, "uptime", "now leaks");
	if (gate_apply(&gate, &diff) < 0)
		abort();
	return 0;
}
