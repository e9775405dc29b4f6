/* What --fix found out. */
#pragma once

#include "fix/fix.h"

void fix_print(const struct fix *fix, FILE *out);
/* The member `fix` of an audit. */
void fix_write_json(struct json_writer *json, const struct fix *fix);
