/* The guest probe, a static executable. probes/main.c says how it is called. */
#pragma once

#include <stddef.h>

const void *probe_image(size_t *size);
/* The same as a file in memory, which /proc/self/fd can execute. */
int probe_image_file(int *fd);
