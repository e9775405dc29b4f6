/* The members of the cves, cadence, fuzzing and update documents, written into an open object. */
#pragma once

#include "base/json_writer.h"
#include "upstream/cadence.h"
#include "upstream/cves.h"
#include "upstream/feeds/update.h"
#include "upstream/fuzzing/posture.h"

void cves_write_members(struct json_writer *json, const struct cves *cves);
void cadence_write_members(struct json_writer *json, const struct cadence *cadence);
void fuzzing_write_members(struct json_writer *json, const posture_list *postures);
void update_write_members(struct json_writer *json, const struct update *update);
