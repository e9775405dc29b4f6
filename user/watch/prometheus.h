/* The fleet's totals in Prometheus's text format. */
#pragma once

#include "base/buffer.h"
#include "watch/fleet.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The caller holds the fleet's lock. */
void prometheus_render(const struct fleet *fleet, struct buffer *out);
