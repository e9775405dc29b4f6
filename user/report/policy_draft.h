/* A policy to start from. */
#pragma once

#include "verdict/report.h"

/* Writes commented YAML that every audit of the report passes. */
void policy_draft_write(const struct report *report, FILE *out);
