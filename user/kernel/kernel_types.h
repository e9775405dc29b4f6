/*
 * For each kernel type that a program reads, libbpf searches all the kernel's types, of which there
 * are over 100,000. This picks them out in one pass, into a file for btf_custom_path.
 */
#pragma once

#include <bpf/btf.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* Writes the kernel's layout of each struct that `ours` names. Fails with a bare errno value. */
int kernel_types_write(const struct btf *ours, int fd);
