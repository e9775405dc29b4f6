/* The checks of `doctor` beyond the prerequisites: what loads, and what is there to audit. */
#pragma once

#include "kernel/doctor.h"

void doctor_check_features(host_checks *checks);
