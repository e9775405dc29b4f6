/* The order of whole package versions, by the rules of dpkg or of RPM. */
#pragma once

#include <stdbool.h>

/* By its distribution tag, such as .el9 or .fc41. */
bool package_version_is_rpm(const char *version);
/* Epochs are left out: people drop them, and they never differ within one upstream version. */
int package_version_compare(const char *left, const char *right);
