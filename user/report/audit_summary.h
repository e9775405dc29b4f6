/* What `audit` prints on a terminal. */
#pragma once

#include "verdict/report.h"

/* One audit on one screen, the worst findings first. */
void audit_summary_print(const struct saved_audit *audit, FILE *out);
/* The verdicts of one subject on a line; of several, as a matrix with the reasons. */
void audit_summary_print_verdicts(const struct report *report, FILE *out);
