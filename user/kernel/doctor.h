/* What this host lets us do, and how to mend what it does not. */
#pragma once

#include "base/memory.h"

/* Call before opening any skeleton. It keeps libbpf quiet unless SANDGAUGE_DEBUG is set. */
void bpf_prepare(void);
/* Turns a failure to load or attach into an error that names the cause and its remedy. */
int bpf_diagnose(int rc, const char *doing);

enum check_result {
	CHECK_OK,
	CHECK_LIMITED, /* one feature is unavailable */
	CHECK_FAILED,  /* nothing can be traced */
	CHECK_SKIPPED,
};

struct host_check {
	const char *id;
	enum check_result result;
	char detail[512];
	const char *remedy; /* NULL where nothing is wrong */
};

typedef VEC(struct host_check) host_checks;

/* Appends what BPF tracing needs, most basic first. */
void doctor_check_prerequisites(host_checks *checks);
/* Fails where our own seccomp filter stops bpf(2). Trying might kill us, so it comes first. */
int bpf_check_callable(void);
printf_like(4) void check_conclude(struct host_check *check, enum check_result result,
				   const char *remedy, const char *format, ...);

static inline bool doctor_can_trace(const host_checks *checks)
{
	vec_each(check, checks)
		if (check->result == CHECK_FAILED)
			return false;
	return true;
}
