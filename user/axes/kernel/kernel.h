/* The kernel axis: which exploited bugs of the host's kernel lie within the guest's reach. */
#pragma once

#include "audit/assessor.h"
#include "audit/view.h"
#include "axes/kernel/reach.h"

extern const struct rule kernel_rules[];
extern const struct axis_assessor kernel_assessor;
extern const struct axis_view kernel_view;

/* These are pure. */
void kernel_judge(const struct reach *reach, struct axis_outcome *outcome);
/* The findings that an entry point of unknown reach may hide. */
void kernel_write_unchecked(const struct reach *reach, struct json_writer *json);
void kernel_write(const struct reach *reach, struct json_writer *json);
/* The axis in a few sentences, from its part of a saved audit. */
void kernel_describe(const struct saved_audit *audit, string_list *sentences);
