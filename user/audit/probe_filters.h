/* Telling when it is the guest's own seccomp profile that keeps the probe from running. */
#pragma once

#include "audit/axis.h"

/* What the profile denies and what to do, to be freed; or NULL. It may set the error message. */
char *probe_filter_obstacle(struct audit *audit);
