/* The rows of a store: a survey, a release or a record. */
#pragma once

#include "base/json_writer.h"
#include "upstream/database.h"

size_t store_rows_count(const struct database *database);
void store_rows_write(FILE *out, const struct database *database);
int store_row_read(const cJSON *row, struct database *database);
