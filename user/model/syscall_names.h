/* Syscall names and numbers on each ABI. */
#pragma once

#include "base/terminal.h"

enum abi {
	ABI_X86_64,
	ABI_I386,
	ABI_X32,
	ABI_AARCH64,
	ABI_ARM,
	ABI_COUNT,
};

#ifdef __aarch64__
#define ABI_NATIVE ABI_AARCH64
#else
#define ABI_NATIVE ABI_X86_64
#endif

/* Numbers here, and in our documents, are without this bit. */
#define X32_SYSCALL_BIT 0x40000000

/* Stands for the unknown numbers that were past a trace's limit on keys. */
#define SYSCALL_OTHER INT32_MIN

struct syscall_entry {
	const char *name;
	int nr[ABI_COUNT]; /* -1 where the ABI lacks the call */
};

/* Sorted by name. */
extern const struct syscall_entry syscall_table[];
extern const size_t syscall_table_size;

const char *abi_name(enum abi abi);
bool abi_from_name(const char *name, enum abi *abi);

/* NULL for a number that we do not know. */
const char *syscall_name(enum abi abi, int64_t nr);
/* The name, or "syscall_999". */
struct short_text syscall_label(enum abi abi, int64_t nr);
/* NULL for a name that no ABI of ours has. */
const struct syscall_entry *syscall_find(const char *name);
/* -1 where the ABI lacks the call. */
int syscall_number(enum abi abi, const char *name);
