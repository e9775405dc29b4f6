/* A gated diff, in each format. */
#pragma once

#include "model/changes.h"

void diff_write_text(const struct diff *diff, FILE *out);
void diff_write_markdown(const struct diff *diff, FILE *out);
void diff_write_json(const struct diff *diff, FILE *out);
void diff_write_junit(const struct diff *diff, FILE *out);
