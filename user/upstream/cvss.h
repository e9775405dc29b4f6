/* CVSS scores, in tenths. */
#pragma once

#include "base/json.h"
#include "upstream/database.h"

/* SCORE_UNKNOWN for anything but a number from 0 to 10. */
int cvss_tenths(const cJSON *number);
/* "9.1" for 91. */
struct short_text tenths_format(int tenths);
/* 31 for "3.1", and 0 for nonsense. */
int cvss_version(const char *text);
int cvss_vector_version(const char *vector);
/* The base score of a version 3 vector. SCORE_UNKNOWN for any other. */
int cvss_base_score(const char *vector);
