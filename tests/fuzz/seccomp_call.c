/* The text of --test, and the conditions that `diff` reads from saved documents. */
#include "seccomp/call.h"
#include "seccomp/condition.h"

static bool label_names_it(const struct call *call)
{
	struct call named;

	return call->nr == SYSCALL_OTHER ||
	       (call_parse(call_label(call, ABI_X86_64).text, ABI_X86_64, &named) == 0 &&
		named.abi == call->abi && named.nr == call->nr);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = xstrndup((const char *)data, size);
	autojson cJSON *pair = NULL;
	struct call call;

	if (call_parse(text, ABI_X86_64, &call) == 0 && !label_names_it(&call))
		abort();
	if (json_parse(text, strlen(text), &pair) == 0)
		condition_widens(cJSON_GetArrayItem(pair, 0), cJSON_GetArrayItem(pair, 1));
	return 0;
}
