/* A microVM's whole file system: the guest probe as its init, and perhaps a few modules. */
#pragma once

#include "adapters/drivers/microvm/kernel.h"

/* With `host_tools`, it has what the guest needs to mount the share of microvm/host_tools.h. */
int initramfs_build(const struct guest_kernel *kernel, bool host_tools, struct buffer *archive);
