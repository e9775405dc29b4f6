/* Names for the arguments that filters test, and for their values. */
#pragma once

#include "base/buffer.h"
#include "model/syscall_names.h"

struct constant {
	const char *name;
	uint32_t value;
};

enum argument_kind {
	ARGUMENT_NUMBER,
	ARGUMENT_CHOICE,
	ARGUMENT_FLAGS,
	ARGUMENT_REQUEST,
};

struct argument {
	const char *call;
	int index;
	const char *name;
	bool narrow; /* the kernel reads only the low 32 bits, though a filter sees all 64 */
	enum argument_kind kind;
	const struct constant *constants; /* end with a NULL name */
};

/* A plain number called argN, where we know no better. */
struct argument argument_find(enum abi abi, const char *call, int field);
void argument_put_value(struct buffer *text, const struct argument *argument, enum abi abi,
			uint64_t value);
/* Any name that argument_put_value() writes. */
bool constant_from_name(enum abi abi, const char *name, uint64_t *value);
