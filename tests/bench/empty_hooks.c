/*
 * empty_hooks one|each TRACEPOINT...: the floor. Attaches one program that does nothing to all of
 * them, or such a program to each, and waits.
 */
#include <bpf/bpf.h>

#include "tests/lib/scenario.h"

int main(int argc, char **argv)
{
	static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						       { .code = BPF_JMP | BPF_EXIT } };
	int program = -1;

	for (int i = 2; i < argc; i++) {
		if (program < 0 || strcmp(argv[1], "each") == 0)
			program = must(bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty",
						     "Dual MIT/GPL", return_zero, 2, NULL));
		must(bpf_raw_tracepoint_open(argv[i], program));
	}
	must(write(STDOUT_FILENO, "ready\n", 6));
	return pause();
}
