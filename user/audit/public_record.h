/* The public record of the engine under audit, which the axes that need it share. */
#pragma once

#include "audit/saved.h"
#include "upstream/query.h"

/* An axis's check(). */
int public_record_check(const struct audit_settings *settings, bool chosen);
/* Loads audit->query, once. Fails with -ENOTSUP where the engine is unknown. */
int public_record_load(struct audit *audit);
void public_record_free(struct audit *audit);
/* DAY_UNKNOWN without --pinned-since. */
day_t public_record_pinned_since(const struct audit_settings *settings);

/* The audited engine's entry in the `engines` of a saved axis, or NULL. */
const cJSON *engine_entry(const struct saved_audit *audit, const struct saved_axis *axis);
