/* Classic BPF as seccomp accepts it: checking, running and listing. */
#pragma once

#include "model/filter.h"
#include "seccomp/call.h"

/* Accepts exactly what the kernel's checks do, and names the instruction at fault. */
int program_check(const filter_program *program);
/* Runs checked programs on one call. `read_fields` says whether it looked past ABI and number. */
struct decision stack_run(const filter_stack *stack, const struct seccomp_data *data,
			  bool *read_fields);
/* Adds a line for each instruction of a checked program. */
void program_disassemble(const filter_program *program, enum abi native, string_list *lines);

/* How far an instruction other than a return skips when its test, if it has one, holds or fails. */
static inline uint32_t instruction_skip(const struct sock_filter *instruction, bool holds)
{
	if (BPF_CLASS(instruction->code) != BPF_JMP)
		return 0;
	if (BPF_OP(instruction->code) == BPF_JA)
		return instruction->k;
	return holds ? instruction->jt : instruction->jf;
}

#define OFFSET_NR offsetof(struct seccomp_data, nr)
#define OFFSET_ARCH offsetof(struct seccomp_data, arch)
#define OFFSET_IP offsetof(struct seccomp_data, instruction_pointer)
#define OFFSET_ARGS offsetof(struct seccomp_data, args)
