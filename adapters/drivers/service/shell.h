/* For an API that takes one line of shell and gives back both streams as one text. */
#pragma once

#include "sandbox/adapter.h"

/* A line that runs the command and prints its output, `separator`, its status and its errors. */
char *shell_wrap(const char *const *argv, const char *separator);
/* Parts them again. Fails with -EPROTO without a status, and with -EFBIG past the limit. */
int shell_unwrap(const char *text, const char *separator, size_t output_limit,
		 struct child_result *result);
/* The size of a JSON reply that holds two streams within this limit, however they are escaped. */
size_t shell_reply_limit(size_t output_limit);
