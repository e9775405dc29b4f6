/* The running sandboxes, as a table and as the `list` document. */
#pragma once

#include "host/discover/inventory.h"

void list_print(const struct inventory *inventory, FILE *out);
void list_write_json(const struct inventory *inventory, FILE *out);

/* The engine, or what is known of it: "kvm" or "container". "-" for anything else. */
const char *engine_label(const char *engine, const char *kind);
/* A 64-digit container id is cut to the 12 that Docker shows. */
struct short_text name_label(const char *name);
