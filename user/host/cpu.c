#include "host/cpu.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>

#define INTEL_VMX_BIT (1U << 5)
#define AMD_SVM_BIT (1U << 2)
#define TSC_SAMPLE_MICROSECONDS 5000

struct tsc_reading {
	uint64_t ticks, time;
};

static bool has_virtualization(void)
{
	unsigned int eax, ebx, ecx, edx;

	return (__get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & INTEL_VMX_BIT) ||
	       (__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && ecx & AMD_SVM_BIT);
}

/* The quickest of several, since we may be preempted between the two clocks. */
static struct tsc_reading read_both_clocks(void)
{
	struct tsc_reading best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int tries = 0; tries < 8; tries++) {
		uint64_t before = clock_now(), ticks = __rdtsc(), taken = clock_now() - before;

		if (taken < shortest) {
			shortest = taken;
			best = (struct tsc_reading){ ticks, before + taken / 2 };
		}
	}
	return best;
}

uint64_t host_cpu_tsc_khz(void)
{
	struct tsc_reading first = read_both_clocks(), second;

	usleep(TSC_SAMPLE_MICROSECONDS);
	second = read_both_clocks();
	return (double)(second.ticks - first.ticks) * MILLISECOND / (second.time - first.time);
}
#else
static bool has_virtualization(void)
{
	return true;
}

uint64_t host_cpu_tsc_khz(void)
{
	return 0;
}
#endif

const char *host_cpu_kvm_obstacle(void)
{
	autoclose int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);

	if (kvm < 0)
		return errno == ENOENT ? "there is no /dev/kvm" : "/dev/kvm cannot be opened";
	/* A KVM in software, such as PVM, hangs on a kernel that was not built for it. */
	return has_virtualization() ? NULL : "the processor offers neither VT-x nor AMD-V";
}
