/* Finding the changes. Until the gate has seen them, every change for the worse fails. */
#pragma once

#include "model/changes.h"

/* Two traces, seccomp documents or audits. The diff's two names go into any error. */
int compare_documents(struct diff *diff, const cJSON *old, const cJSON *new);
