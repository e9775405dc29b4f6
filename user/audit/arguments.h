/* The arguments that chose a subject, as a document may hold them. */
#pragma once

#include "sandbox/options.h"

/* A value is kept only where it is of a kind that holds no secret, host name or address. */
void arguments_record(const struct sandbox_options *options, string_list *words);
