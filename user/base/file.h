/* Bounded reads. */
#pragma once

#include "base/buffer.h"

#define DOCUMENT_SIZE_LIMIT ((size_t)64 << 20)

/* These append to `into`, and fail with -EFBIG past `limit` bytes. */
int fd_read_all(int fd, size_t limit, struct buffer *into);
int file_read(const char *path, size_t limit, struct buffer *into);

int fd_write_all(int fd, const void *data, size_t size);

/* Reads a file that the user named, "-" being standard input, and unpacks it if it is gzip. */
int input_read_bytes(const char *path, struct buffer *into);
/* The same, then text_normalise(). */
int input_read_text(const char *path, struct buffer *into);
/* Reads a byte order mark, giving UTF-8 without one, and turns CRLF into LF. Refuses a NUL. */
int text_normalise(struct buffer *text);
