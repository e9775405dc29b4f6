/* What `docker container inspect` and `podman container inspect` print. */
#include <assert.h>

#include "host/container.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(container_free) struct container container = { 0 };
	autobuffer struct buffer text = { 0 };
	autojson cJSON *inspected = NULL;

	buffer_append(&text, data, size);
	if (json_parse(text.data, text.size, &inspected) == 0 &&
	    container_from_json(inspected, &container) == 0)
		assert(container.pid > 0 && strlen(container.id) == 64);
	return 0;
}
