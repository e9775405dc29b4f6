/* The host's disks and memory devices, by their numbers. */
#pragma once

#include <sys/types.h>

#include "audit/setup/reach.h"

struct disk {
	char *path; /* as the host names it */
	dev_t number;
	struct reach opened; /* through a node that the guest made */
};

typedef VEC(struct disk) disk_list;

/* "/dev/sda" or "/dev/mem", to be freed; NULL for an empty disk, and for any other file. */
char *device_path(mode_t mode, dev_t number);
/* Those that are not empty, with their partitions. */
void disks_list(disk_list *disks);
void disks_free(disk_list *disks);
