/* What --fix found out. */
#pragma once

#include "fix/fix.h"

/* `patch` is from fixes_patch(). It comes last, and `git apply` passes over all before it. */
void fixes_print(const fix_list *fixes, const struct patch *patch, bool verbose, FILE *out);
/* The members `patch` and `patch_directory`. */
void patch_write_json(struct json_writer *json, const struct patch *patch);
/* The member `fix` of an audit. */
void fix_write_json(struct json_writer *json, const struct fix *fix);
