/* The files of an untrusted checkout: its own, regular ones, reached through no symbolic link. */
#pragma once

#include "base/buffer.h"

struct checkout {
	const char *root;
	string_list paths; /* from the root, sorted */
};

#define autocheckout scoped(checkout_free)

/* Leaves out other people's code (vendor/ and its like) and what a build made. */
int checkout_list(const char *root, struct checkout *checkout);
void checkout_free(struct checkout *checkout);

/* The index of the first path that is not below `path` in order; paths.count if there is none. */
size_t checkout_seek(const struct checkout *checkout, const char *path);
/* False for a file that is binary, over 2 MiB or unreadable. */
bool checkout_read(const struct checkout *checkout, const char *path, struct buffer *text);

/* Cuts off the next line and counts it. NULL at the end. */
static inline char *next_line(char **rest, size_t *number)
{
	++*number;
	return strsep(rest, "\n");
}
