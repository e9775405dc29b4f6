/* The OCI bundle of a sandbox, in its run directory. It needs no image. */
#pragma once

#include "base/json.h"
#include "sandbox/sandbox.h"

/* Gives the spec a root, a way for our files to get in, and the probe as its init. */
int oci_bundle_furnish(struct sandbox *sandbox, cJSON *config);
int oci_bundle_write(const struct sandbox *sandbox, const cJSON *config);
/* The spec's process with another command, for a runtime's `exec --process`. */
int oci_bundle_write_process(const char *path, const cJSON *config, const char *const *argv);
/* An adapter's put(). */
int oci_bundle_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		   char **guest_path);
/* Takes our mount point out of the user's root, once the container has gone. */
int oci_bundle_sweep(const char *directory);
