/* The few syscall arguments that choose which kernel code runs, and that a trace counts by value.
 */
#pragma once

#include "model/syscall_names.h"

#define ARGUMENT_FIELDS 3

struct argument_field {
	const char *name; /* NULL past the last field */
	uint8_t index;	  /* of the argument, on every ABI */
	uint32_t mask;	  /* the value that is counted is (argument & mask) */
	uint8_t bits;	  /* a value that needs more is counted as the largest that fits */
};

struct argument_rule {
	const char *call;
	struct argument_field fields[ARGUMENT_FIELDS];
	/* The argument points to the value, so that no seccomp filter can test it. */
	bool in_memory;
};

/* Documents hold values in the order of these fields, so a rule's fields never change. */
extern const struct argument_rule argument_rules[];
extern const size_t argument_rule_count;

/* NULL for a call that is not counted by argument. */
const struct argument_rule *argument_rule_of(enum abi abi, int32_t nr);
size_t argument_field_count(const struct argument_rule *rule);

struct argument_label {
	char text[160];
};

/* Such as "socket(AF_INET,SOCK_STREAM,0)". It has no spaces, and is the same on every ABI. */
struct argument_label argument_label(enum abi abi, int32_t nr,
				     const uint32_t values[ARGUMENT_FIELDS]);
