#include "sandbox/probe_image.h"

#include <stdint.h>

#include "base/embed.h"

EMBED_FILE(probe_file, PROBE_FILE);

const void *probe_image(size_t *size)
{
	*size = EMBEDDED_SIZE(probe_file);
	return probe_file;
}
