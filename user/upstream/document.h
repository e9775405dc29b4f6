/* The members of the cves and cadence documents, and the values that all of ours share. */
#pragma once

#include "base/json_writer.h"
#include "upstream/cadence.h"
#include "upstream/cves.h"

/* Into an open object. */
void cves_write_members(struct json_writer *json, const struct cves *cves);
void cadence_write_members(struct json_writer *json, const struct cadence *cadence);

/* What is unknown is written as null. */
void json_put_day(struct json_writer *json, const char *key, day_t day);
void json_put_number(struct json_writer *json, const char *key, bool known, int64_t number);
void json_put_answer(struct json_writer *json, const char *key, enum answer answer);
void json_put_ids(struct json_writer *json, const char *key, const id_list *ids);
void json_put_coverage(struct json_writer *json, const struct history *history);
