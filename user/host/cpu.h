/* What this machine's processor offers a VMM. */
#pragma once

#include <stdint.h>

/* Why an ordinary kernel cannot boot on this machine's KVM, or NULL if it may. */
const char *host_cpu_kvm_obstacle(void);
/* The rate of the time stamp counter, or 0 on a processor that has none. */
uint64_t host_cpu_tsc_khz(void);
