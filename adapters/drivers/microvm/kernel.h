/* The kernel that a microVM boots. */
#pragma once

#include "base/buffer.h"

struct guest_kernel {
	char *path;
	const char *origin; /* "given", "host" or "fetched" */
	char *release;	    /* from the file's name; NULL if that does not say */
};

/* Takes `given` unless it is NULL, else the running kernel's file, else tools/fetch-kernel's. */
int guest_kernel_find(const char *given, struct guest_kernel *kernel);
/* The unpacked copy that lies beside it, to be freed, or NULL. */
char *guest_kernel_unpacked_path(const struct guest_kernel *kernel);
/* Unpacked, it is an ELF file on x86-64 and an Image on arm64. */
int guest_kernel_read(const struct guest_kernel *kernel, bool unpack, struct buffer *image);
/* `name` is such as "fs/fuse/fuse". Leaves `module` empty if it is built in or absent. */
int guest_kernel_read_module(const struct guest_kernel *kernel, const char *name,
			     struct buffer *module);
void guest_kernel_free(struct guest_kernel *kernel);

/* Finds the compressed kernel in an x86 bzImage. False for anything else. */
bool bzimage_payload(const void *image, size_t image_size, size_t *offset, size_t *size);
