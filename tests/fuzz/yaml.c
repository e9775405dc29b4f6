#include "base/yaml.h"

static void check_lines(const cJSON *node)
{
	for (; node; node = node->next) {
		if (yaml_line(node) < 1)
			abort();
		check_lines(node->child);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autojson cJSON *documents = NULL;

	if (yaml_parse_all((const char *)data, size, &documents) == 0)
		check_lines(documents->child);
	return 0;
}
