/* The host's files, which lie under $SANDGAUGE_HOST_ROOT when we run in a container ourselves. */
#pragma once

#include <glob.h>
#include <sys/stat.h>

/* To be freed. */
char *host_path(const char *path);
/* Appends the matches to a zeroed or filled `matches`. */
void host_glob(const char *pattern, glob_t *matches);
/* Opens a regular file for reading. A device or FIFO is never opened. */
int open_regular(const char *path, struct stat *status);
