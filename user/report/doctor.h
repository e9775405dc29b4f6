/* The findings of `doctor`. */
#pragma once

#include "kernel/doctor.h"

void doctor_print(const host_checks *checks, FILE *out);
void doctor_write_json(const host_checks *checks, FILE *out);
