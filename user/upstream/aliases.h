/* Which records are of one flaw. */
#pragma once

#include "upstream/database.h"

struct grouped_record {
	const char *group; /* the id that the flaw goes by */
	const struct record *record;
};

typedef VEC(struct grouped_record) grouped_records;

/*
 * Sorted by group. Two CVEs are never one flaw, whatever their aliases say, so a record that names
 * both is listed under each.
 */
void aliases_group(const struct database *database, const struct engine *engine,
		   grouped_records *grouped);
