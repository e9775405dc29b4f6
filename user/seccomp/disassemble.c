/* A listing that names the architectures, calls and requests wherever all paths agree on them. */
#include "base/buffer.h"
#include "model/ioctl_names.h"
#include "seccomp/program.h"

#define UNKNOWN (-1)

/* What holds on every path to an instruction. */
struct knowledge {
	bool reached;
	int64_t loaded; /* the offset that A came from */
	int64_t arch, nr;
};

static void meet(struct knowledge *into, const struct knowledge *path)
{
	if (!path->reached)
		return;
	if (!into->reached)
		*into = *path;
	into->loaded = into->loaded == path->loaded ? path->loaded : UNKNOWN;
	into->arch = into->arch == path->arch ? path->arch : UNKNOWN;
	into->nr = into->nr == path->nr ? path->nr : UNKNOWN;
}

static void propagate(const struct sock_filter *instruction, struct knowledge *here)
{
	struct knowledge after = *here;
	uint16_t code = instruction->code;

	if (BPF_CLASS(code) == BPF_RET)
		return;
	if (code == (BPF_LD | BPF_W | BPF_ABS))
		after.loaded = instruction->k;
	else if (BPF_CLASS(code) == BPF_LD || BPF_CLASS(code) == BPF_ALU ||
		 code == (BPF_MISC | BPF_TXA))
		after.loaded = UNKNOWN;
	meet(here + 1 + instruction_skip(instruction, false), &after);
	if (code == (BPF_JMP | BPF_JEQ) && after.loaded == OFFSET_ARCH)
		after.arch = instruction->k;
	if (code == (BPF_JMP | BPF_JEQ) && after.loaded == OFFSET_NR)
		after.nr = instruction->k;
	meet(here + 1 + instruction_skip(instruction, true), &after);
}

static bool abi_of_arch(int64_t arch, enum abi *abi)
{
	for (*abi = 0; *abi < ABI_COUNT; ++*abi)
		if (abi_audit_arch(*abi) == arch)
			return true;
	return false;
}

static void put_constant(struct buffer *line, uint32_t value, const struct knowledge *known,
			 enum abi native)
{
	const char *name = NULL, *prefix = "";
	enum abi abi = native;
	bool abi_known = known->arch == UNKNOWN || abi_of_arch(known->arch, &abi);

	if (!known->reached || !abi_known) {
		name = NULL;
	} else if (known->loaded == OFFSET_ARCH && abi_of_arch(value, &abi)) {
		name = abi_name(abi);
	} else if (known->loaded == OFFSET_NR && abi == ABI_X86_64 && value > X32_SYSCALL_BIT) {
		prefix = "x32:";
		name = syscall_name(ABI_X32, value - X32_SYSCALL_BIT);
	} else if (known->loaded == OFFSET_NR) {
		name = syscall_name(abi, value);
	} else if (known->loaded == OFFSET_ARGS + 8 && known->nr == syscall_number(abi, "ioctl")) {
		name = ioctl_name(abi, value);
	}
	buffer_printf(line, value < 4096 ? "%u" : "%#x", value);
	if (name)
		buffer_printf(line, " <%s%s>", prefix, name);
}

static void put_source(struct buffer *line, const struct sock_filter *instruction)
{
	uint32_t k = instruction->k;
	const char *half = k % 8 ? "high" : "low";

	if (BPF_MODE(instruction->code) == BPF_IMM)
		buffer_printf(line, "%#x", k);
	else if (BPF_MODE(instruction->code) == BPF_MEM)
		buffer_printf(line, "M[%u]", k);
	else if (BPF_MODE(instruction->code) == BPF_LEN)
		buffer_printf(line, "len");
	else if (k < OFFSET_IP)
		buffer_printf(line, "%s", k == OFFSET_NR ? "nr" : "arch");
	else if (k < OFFSET_ARGS)
		buffer_printf(line, "ip.%s", half);
	else
		buffer_printf(line, "arg%zu.%s", (k - OFFSET_ARGS) / 8, half);
}

static void put_jump(struct buffer *line, const struct sock_filter *instruction, size_t at,
		     const struct knowledge *known, enum abi native)
{
	static const char *const tests[] = {
		[BPF_JEQ >> 4] = "==",
		[BPF_JGT >> 4] = ">",
		[BPF_JGE >> 4] = ">=",
		[BPF_JSET >> 4] = "&",
	};
	uint16_t test = BPF_OP(instruction->code);

	if (test == BPF_JA) {
		buffer_printf(line, "goto %04zu", at + 1 + instruction->k);
		return;
	}
	buffer_printf(line, "if A %s ", tests[test >> 4]);
	if (BPF_SRC(instruction->code) == BPF_X)
		buffer_printf(line, "X");
	else if (test == BPF_JSET)
		buffer_printf(line, "%#x", instruction->k);
	else
		put_constant(line, instruction->k, known, native);
	buffer_printf(line, " goto %04zu else %04zu", at + 1 + instruction->jt,
		      at + 1 + instruction->jf);
}

static void put_statement(struct buffer *line, const struct sock_filter *instruction)
{
	static const char *const operators[] = {
		[BPF_ADD >> 4] = "+",  [BPF_SUB >> 4] = "-",  [BPF_MUL >> 4] = "*",
		[BPF_DIV >> 4] = "/",  [BPF_OR >> 4] = "|",   [BPF_AND >> 4] = "&",
		[BPF_LSH >> 4] = "<<", [BPF_RSH >> 4] = ">>", [BPF_XOR >> 4] = "^",
	};
	uint16_t code = instruction->code, class = BPF_CLASS(code);

	if (class == BPF_LD || class == BPF_LDX) {
		buffer_printf(line, "%c = ", class == BPF_LD ? 'A' : 'X');
		put_source(line, instruction);
	} else if (class == BPF_ST || class == BPF_STX) {
		buffer_printf(line, "M[%u] = %c", instruction->k, class == BPF_ST ? 'A' : 'X');
	} else if (class == BPF_MISC) {
		buffer_printf(line, "%s", BPF_MISCOP(code) == BPF_TAX ? "X = A" : "A = X");
	} else if (class == BPF_RET) {
		buffer_printf(line, "return %s",
			      BPF_RVAL(code) == BPF_A
				      ? "A"
				      : action_label(action_normalise(instruction->k)).text);
	} else if (BPF_OP(code) == BPF_NEG) {
		buffer_printf(line, "A = -A");
	} else if (BPF_SRC(code) == BPF_X) {
		buffer_printf(line, "A %s= X", operators[BPF_OP(code) >> 4]);
	} else {
		buffer_printf(line, "A %s= %#x", operators[BPF_OP(code) >> 4], instruction->k);
	}
}

void program_disassemble(const filter_program *program, enum abi native, string_list *lines)
{
	autofree struct knowledge *known = xcalloc(program->count + 1, sizeof(*known));

	known[0] = (struct knowledge){ true, UNKNOWN, UNKNOWN, UNKNOWN };
	for (size_t at = 0; at < program->count; at++) {
		const struct sock_filter *instruction = &program->items[at];
		struct buffer line = { 0 };

		buffer_printf(&line, "%04zu  %02x %02x %02x %08x  ", at, instruction->code,
			      instruction->jt, instruction->jf, instruction->k);
		if (BPF_CLASS(instruction->code) == BPF_JMP)
			put_jump(&line, instruction, at, &known[at], native);
		else
			put_statement(&line, instruction);
		propagate(instruction, &known[at]);
		*vec_push(lines) = line.data;
	}
}
