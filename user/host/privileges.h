/* Giving up capabilities. They belong to a thread, and a new thread starts with its creator's. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#define CAPABILITY(number) (1ULL << (number))

/* Makes sure that no exec can win anything back. Call it before starting a thread. */
int privileges_seal(void);
/* The calling thread keeps, of what it has, only these. */
int privileges_keep(uint64_t capabilities);
/* What it takes, beyond our user id, to replace the file at `path`. */
uint64_t privileges_to_replace(const char *path);
/* The effective set of the calling thread. */
uint64_t privileges_held(void);
