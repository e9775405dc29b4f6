/* The `trace` document, written and read. */
#pragma once

#include "base/json_writer.h"
#include "model/trace.h"

void trace_write_json(struct json_writer *json, const char *key, const struct trace *trace);
/* The members alone, for a caller that opens the document itself and adds to it. */
void trace_write_members(struct json_writer *json, const struct trace *trace);

int trace_from_json(const cJSON *document, struct trace *trace);
int trace_load(const char *path, struct trace *trace);
