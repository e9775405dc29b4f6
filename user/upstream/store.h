/*
 * The database on disk: JSON Lines, so that any number of records is read in constant space. The
 * built-in facts are a store too.
 */
#pragma once

#include "base/json.h"
#include "upstream/database.h"

/* The day through which the built-in advisories were surveyed. */
day_t store_built_in_date(void);

/* `chosen` if it is set, else where this user's `update` writes. The caller frees the result. */
char *store_path(const char *chosen);

/* These add to the database, and leave it to be settled. A store that does not exist is empty. */
int store_read_built_in(struct database *database);
int store_read(const char *path, struct database *database);
/* Adds the number of records that it held to *records. */
int store_read_text(const char *text, size_t size, struct database *database, size_t *records);
bool store_is_header(const cJSON *json);

/* The store alone, unsettled. A user who has no store reads root's. */
int store_load_own(const char *chosen, struct database *database);
/* The built-in facts and that store, settled. */
int store_load_all(const char *chosen, struct database *database);

void store_write_stream(FILE *out, const struct database *database);
/* Whole or not at all. */
int store_write(const char *path, const struct database *database);
/* Makes the store's directory and waits for other updates. Closing *fd lets the next one in. */
int store_lock(const char *path, int *fd);
