/* Keeps a file of the fleet's metrics for node_exporter's textfile collector. */
#pragma once

#include "watch/fleet.h"
#include "watch/worker.h"

struct metrics_file {
	struct worker worker; /* wake it after each interval */
	struct fleet *fleet;
	const char *path;
	int rc; /* of the last write */
};

/* Fails if the file could not be written. */
int metrics_file_check(const char *path);
int metrics_file_start(struct metrics_file *file, const char *path, uint64_t capabilities,
		       struct fleet *fleet);
/* Writes once more, and fails if that does. A zeroed one is closed already. */
int metrics_file_close(struct metrics_file *file);
