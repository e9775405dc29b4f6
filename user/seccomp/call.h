/* One call with its arguments, and what seccomp does with it. */
#pragma once

#include "model/syscall_names.h"
#include "seccomp/action.h"

struct call {
	enum abi abi;
	int nr; /* without the x32 bit */
	uint64_t args[6];
	uint64_t ip;
};

struct decision {
	uint32_t action; /* see action_effect() and action_label() */
	bool exempt;	 /* the kernel asks no filter */
	bool used_ip;	 /* the answer may depend on where the call is made from */
	bool by_runc;	 /* it lies above the calls that the profile names */
	int filter;	 /* which decided, from 0 for the oldest; -1 if no program did */
	int instruction; /* of that filter */
	int rule;	 /* of a profile's list; -1 for its default action, or with no profile */
};

/*
 * Reads `ioctl(3, 0xae80)`, `clone(CLONE_VM | 17)`, `i386:open`, `999` or `-1`. Missing arguments
 * are 0.
 */
int call_parse(const char *text, enum abi native, struct call *call);
/* The name, with the ABI before it unless that is the native one: i386:open. */
struct short_text call_label(const struct call *call, enum abi native);
struct seccomp_data call_data(const struct call *call);
uint32_t abi_audit_arch(enum abi abi);
/* Whether a kernel of the native ABI can also serve this one. */
bool abi_runs_on(enum abi abi, enum abi native);
