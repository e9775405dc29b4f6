/* The guest probe, a static executable. probes/main.c says how it is called. */
#pragma once

#include <stddef.h>

const void *probe_image(size_t *size);
