/* The guest's devices, the ioctl catalog and /dev/kvm, from the probe's records to JSON. */
#pragma once

#include "audit/probe_output.h"
#include "base/json_writer.h"

/* The members `dev_entries` and `devices`. */
void devices_write_members(struct json_writer *json, const struct probe_output *guest);
void ioctl_catalog_write(struct json_writer *json, const char *key,
			 const struct probe_output *guest);
/* The members that hold the answers to the three KVM ioctls. */
void kvm_write_members(struct json_writer *json, const struct probe_output *guest);
/* How many device nodes of a kind, "block" or "character", the guest has. */
size_t devices_count(const struct probe_output *guest, const char *kind);
