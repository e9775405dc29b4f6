/*
 * Filling in a record's ranges from what the feeds write. Each function returns false where it
 * could not read everything, and the caller must then not let the record clear any version.
 */
#pragma once

#include "upstream/database.h"

/* `from` is NULL, "0" or "*" for the beginning, and `to` NULL or "*" for no end. */
bool ranges_add(struct record *record, const char *from, const char *to, bool includes_to,
		bool unaffected);
/* ">= 1.3.0, < 1.3.3", "<= 1.2.7, <= 1.3.2", "1.13.0 - 1.14.3" or "1.15.0". */
bool ranges_add_text(struct record *record, const char *text);
/* "1.2.8, 1.3.3" or ">= 1.2.8". */
bool ranges_add_fixed(struct record *record, const char *text);
