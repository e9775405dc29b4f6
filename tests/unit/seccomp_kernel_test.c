/* The kernel is the oracle: random filter stacks go into a child, which makes harmless calls. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "seccomp/analysis.h"
#include "seccomp/program.h"
#include "seccomp/symbolic.h"
#include "tests/lib/seccomp_oracle.h"
#include "tests/lib/unit.h"

#define STACKS MANY_ROUNDS(2000)
#define STACKS_PER_CEILING 8
#define CALLS_PER_STACK 16
#define MUTANTS 1000
/* Few enough that some of the filters meet the bound. */
#define STEPS 60000
#define UNKNOWN_NUMBER 1000

enum {
	NOT_RETURNED = -10000,
	TRAPPED = -10001
};

static const char *const harmless[] = { "getppid", "getuid", "getgid", "sched_yield", NULL };
static const uint32_t constants[] = { 0,	  1,	     2,		 3,	     5,
				      8,	  31,	     32,	 64,	     0xff,
				      0x100,	  0xae80,    0x40000000, 0x7fffffff, 0x80000000,
				      0xfffffffe, 0xffffffff };
static const uint32_t returns[] = { SECCOMP_RET_ALLOW,
				    SECCOMP_RET_ALLOW,
				    SECCOMP_RET_ALLOW,
				    SECCOMP_RET_ALLOW | 7,
				    SECCOMP_RET_LOG,
				    SECCOMP_RET_TRACE | 1,
				    SECCOMP_RET_USER_NOTIF,
				    SECCOMP_RET_ERRNO | 1,
				    SECCOMP_RET_ERRNO | 13,
				    SECCOMP_RET_ERRNO | 99,
				    SECCOMP_RET_ERRNO,
				    SECCOMP_RET_ERRNO | 0xfffe,
				    SECCOMP_RET_TRAP,
				    SECCOMP_RET_KILL_THREAD,
				    SECCOMP_RET_KILL_PROCESS,
				    0x00040000,
				    0x7ffe0000,
				    0xffff0000 };

#define ANY_OF(seed, array) ((array)[random_below(seed, ARRAY_SIZE(array))])

static bool has_i386;
static void *trapped[5];
static volatile long *results;

/* In assembly, so that the instruction pointer which the filter sees is known. */
long enter_native(const uint64_t *args, long nr);
extern const char after_native[];
#ifdef __x86_64__
long enter_i386(const uint64_t *args, long nr);
extern const char after_i386[];

__asm__(".pushsection .text\n"
	"enter_native: mov %rsi, %rax; mov 8(%rdi), %rsi; mov 16(%rdi), %rdx; mov 24(%rdi), %r10\n"
	"mov 32(%rdi), %r8; mov 40(%rdi), %r9; mov (%rdi), %rdi; syscall\n"
	"after_native: ret\n"
	"enter_i386: push %rbx; push %rbp; mov %rsi, %rax; mov (%rdi), %ebx; mov 8(%rdi), %ecx\n"
	"mov 16(%rdi), %edx; mov 24(%rdi), %esi; mov 40(%rdi), %ebp; mov 32(%rdi), %edi; int $0x80\n"
	"after_i386: cltq; pop %rbp; pop %rbx; ret\n"
	".popsection");
#else
#define enter_i386 enter_native
#define after_i386 after_native

__asm__(".pushsection .text\n.balign 4\n"
	"enter_native: mov x8, x1; ldp x4, x5, [x0, 32]; ldp x2, x3, [x0, 16]; ldp x0, x1, [x0]; svc 0\n"
	"after_native: ret\n"
	".popsection");
#endif

static long make_call(const struct call *call)
{
	return (call->abi == ABI_I386 ? enter_i386 : enter_native)(call->args, call_data(call).nr);
}

static uint32_t random_constant(uint64_t *seed)
{
	return random_below(seed, 8) ? ANY_OF(seed, constants) : random_next(seed);
}

static struct call random_call(uint64_t *seed)
{
	struct call call = { ABI_NATIVE, UNKNOWN_NUMBER, .ip = (uintptr_t)after_native };
	const char *name = ANY_OF(seed, harmless);

	if (abi_runs_on(ABI_I386, ABI_NATIVE) && !random_below(seed, 4))
		call.abi = has_i386 && random_below(seed, 2) ? ABI_I386 : ABI_X32;
	if (name)
		call.nr = syscall_number(call.abi, name);
	if (call.abi == ABI_I386)
		call.ip = (uintptr_t)after_i386;
	array_each(argument, call.args) {
		*argument = random_constant(seed);
		if (call.abi != ABI_I386 && random_below(seed, 2))
			*argument |= (uint64_t)random_constant(seed) << 32;
	}
	return call;
}

static void emit(filter_program *program, uint16_t code, uint32_t k)
{
	*vec_push(program) = (struct sock_filter){ code, 0, 0, k };
}

static void emit_arithmetic(uint64_t *seed, filter_program *program, uint16_t source)
{
	static const uint16_t operations[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_AND, BPF_AND,
					       BPF_OR,	BPF_XOR, BPF_LSH, BPF_RSH, BPF_NEG };
	uint16_t operation = ANY_OF(seed, operations);
	uint32_t k = operation == BPF_LSH || operation == BPF_RSH ? random_below(seed, 32)
								  : random_constant(seed);

	emit(program, BPF_ALU | operation | (operation == BPF_NEG ? 0 : source),
	     operation == BPF_DIV ? k ?: 3 : k);
}

/* The jumps are aimed once the length is known. */
static void emit_random(uint64_t *seed, filter_program *program, bool uses_x)
{
	static const uint16_t tests[] = { BPF_JEQ, BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	static const uint16_t moves[] = { BPF_LD | BPF_MEM,
					  BPF_LDX | BPF_MEM,
					  BPF_ST,
					  BPF_STX,
					  BPF_MISC | BPF_TAX,
					  BPF_MISC | BPF_TXA,
					  BPF_LD | BPF_W | BPF_LEN,
					  BPF_LDX | BPF_W | BPF_LEN,
					  BPF_LDX | BPF_IMM,
					  BPF_JMP | BPF_JA };
	uint16_t source = uses_x && random_below(seed, 2) ? BPF_X : BPF_K;
	struct call call = random_call(seed);
	uint64_t kind = random_below(seed, 20);

	if (kind < 2) {
		emit(program, BPF_LD | BPF_W | BPF_ABS, kind ? OFFSET_NR : OFFSET_ARCH);
		emit(program, BPF_JMP | ANY_OF(seed, tests),
		     kind ? (uint32_t)call_data(&call).nr : call_data(&call).arch);
	} else if (kind < 6) {
		emit(program, BPF_LD | BPF_W | BPF_ABS,
		     4 * random_below(seed, random_below(seed, 3) ? 8 : 16));
	} else if (kind < 11) {
		emit(program, BPF_JMP | ANY_OF(seed, tests) | source, random_constant(seed));
	} else if (kind < 14) {
		emit_arithmetic(seed, program, source);
	} else if (kind < 17) {
		emit(program, ANY_OF(seed, moves), random_below(seed, 2));
	} else if (kind < 18) {
		emit(program, BPF_LD | BPF_IMM, ANY_OF(seed, returns));
	} else if (program->count > 12) {
		emit(program, BPF_RET | (random_below(seed, 6) ? BPF_K : BPF_A),
		     ANY_OF(seed, returns));
	}
}

static void random_program(uint64_t *seed, filter_program *program)
{
	size_t length = 10 + random_below(seed, 30), first;
	bool uses_x = !random_below(seed, 4);

	/* The child must be able to install the next filter. */
	emit(program, BPF_LD | BPF_W | BPF_ABS, OFFSET_NR);
	*vec_push(program) = (struct sock_filter){ BPF_JMP | BPF_JEQ, 0, 1, SYS_seccomp };
	emit(program, BPF_RET, SECCOMP_RET_ALLOW);
	emit(program, BPF_ST, 0);
	emit(program, BPF_LD | BPF_W | BPF_ABS, OFFSET_ARGS);
	emit(program, BPF_ST, 1);
	for (first = program->count; program->count < length;)
		emit_random(seed, program, uses_x);
	/* Sometimes the errno shows what was calculated. */
	if (!random_below(seed, 3)) {
		emit(program, BPF_ALU | BPF_RSH, random_below(seed, 2) ? 0 : 21);
		emit(program, BPF_ALU | BPF_AND, 0x7ff);
		emit(program, BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO);
		emit(program, BPF_RET | BPF_A, 0);
	}
	emit(program, BPF_RET, ANY_OF(seed, returns));
	emit(program, BPF_RET, SECCOMP_RET_ALLOW);
	for (size_t at = first; at < program->count; at++) {
		struct sock_filter *jump = &program->items[at];

		if (BPF_CLASS(jump->code) != BPF_JMP)
			continue;
		jump->jt = random_below(seed, program->count - at - 1);
		jump->jf = random_below(seed, 2);
		if (BPF_OP(jump->code) == BPF_JA)
			jump->k = jump->jf;
	}
}

/* Around libc's jumps ASan makes calls of its own, which the filter might stop. */
#define unsanitized __attribute__((no_sanitize("address")))

static unsanitized void on_trap(int signal)
{
	__builtin_longjmp(trapped, 1);
}

/* The child ends by a fault, since it may not be allowed to exit. */
static unsanitized void be_child(const filter_stack *stack, const struct call *calls, size_t count)
{
	sigaction(SIGSYS, &(struct sigaction){ .sa_handler = on_trap, .sa_flags = SA_NODEFER },
		  NULL);
	for (int fault = SIGILL; fault <= SIGSEGV; fault++)
		signal(fault, SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	vec_each(program, stack)
		if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
			    &(struct sock_fprog){ program->count, program->items }) < 0)
			_exit(errno);
	for (volatile size_t i = 0; i < count; i++) {
		if (__builtin_setjmp(trapped))
			results[i] = TRAPPED;
		else
			results[i] = make_call(&calls[i]);
	}
	__builtin_trap();
}

static int run_child(const filter_stack *stack, const struct call *calls, size_t count)
{
	pid_t child;
	int status;

	for (size_t i = 0; i < count; i++)
		results[i] = NOT_RETURNED;
	child = fork();
	if (child == 0)
		be_child(stack, calls, count);
	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}

static uint32_t predict(const filter_stack *stack, const struct call *call)
{
	struct seccomp_data data = call_data(call);
	bool read_fields;

	return stack_run(stack, &data, &read_fields).action;
}

static long expected_result(const struct call *call, uint32_t action)
{
	long unfiltered = make_call(call);

	if (action_effect(action) == EFFECT_PASSES)
		return unfiltered > 0 && streq(syscall_name(call->abi, call->nr), "getppid")
			       ? getpid()
			       : unfiltered;
	/* With no tracer and no listener. */
	if (action_effect(action) == EFFECT_DELEGATED)
		return -ENOSYS;
	if ((action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO)
		return -(long)(action & SECCOMP_RET_DATA);
	return (action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRAP ? TRAPPED : NOT_RETURNED;
}

/* One call that should kill the child goes last. The others of that kind are not made. */
static void compare_with_kernel(const filter_stack *stack, const struct call *calls, size_t *made)
{
	struct call ordered[CALLS_PER_STACK];
	const struct call *fatal = NULL;
	size_t count = 0;
	int status;

	for (const struct call *call = calls; call < calls + CALLS_PER_STACK; call++) {
		if (expected_result(call, predict(stack, call)) == NOT_RETURNED)
			fatal = call;
		else
			ordered[count++] = *call;
	}
	if (fatal)
		ordered[count++] = *fatal;
	status = run_child(stack, ordered, count);
	assert_true(WIFSIGNALED(status));
	assert_int_equal(WTERMSIG(status) == SIGSYS, fatal != NULL);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(results[i],
				 expected_result(&ordered[i], predict(stack, &ordered[i])));
	*made += count;
}

static void compare_with_diagram(const filter_stack *stack, const struct call *calls, size_t *exact)
{
	scoped(diagram_free) struct diagram d;
	node actions;

	diagram_init(&d, STEPS);
	actions = stack_evaluate(&d, stack, NULL);
	for (const struct call *call = calls; call < calls + CALLS_PER_STACK; call++) {
		struct seccomp_data data = call_data(call);
		uint32_t found =
			diagram_at(&d, diagram_follow(&d, actions, &data, VARIABLE_LEAF))->low;

		assert_true(action_is_listed(&(action_list){ &found, 1 }, predict(stack, call)));
		if (found == ACTION_UNDETERMINED || found == ACTION_DENIED_SOMEHOW) {
			d.budget = STEPS / 4;
			found = stack_evaluate(&d, stack, &data);
			found = diagram_at(&d, diagram_follow(&d, found, &data, VARIABLE_LEAF))
					->low;
		}
		assert_true(action_is_listed(&(action_list){ &found, 1 }, predict(stack, call)));
		*exact += found != ACTION_UNDETERMINED && found != ACTION_DENIED_SOMEHOW;
	}
}

static void compare_with_ceiling(const filter_stack *stack, uint64_t *seed)
{
	scoped(ceiling_free) struct ceiling ceiling = { 0 };

	ceiling_from_stack(stack, ABI_NATIVE, (uint64_t)4 * STEPS, &ceiling);
	for (int i = 0; i < 500; i++) {
		struct call call = random_call(seed);

		if (!random_below(seed, 4))
			call.nr = syscall_number(call.abi, "ioctl");
		assert_string_equal(
			ceiling_disagreement(&ceiling, &call, predict(stack, &call)) ?: "", "");
	}
}

static void predictions_match_the_kernel(void **state)
{
	size_t made = 0, exact = 0;

	for (uint64_t round = 0; round < STACKS; round++) {
		scoped(filter_stack_free) filter_stack stack = { 0 };
		struct call calls[CALLS_PER_STACK];
		uint64_t seed = round;

		do {
			random_program(&seed, vec_push(&stack));
			assert_ok(program_check(&stack.items[stack.count - 1]));
		} while (stack.count < 4 && random_below(&seed, 2));
		array_each(call, calls)
			*call = random_call(&seed);
		compare_with_kernel(&stack, calls, &made);
		compare_with_diagram(&stack, calls, &exact);
		if (round % STACKS_PER_CEILING == 0)
			compare_with_ceiling(&stack, &seed);
	}
	print_message("# %zu calls made; %zu of %d answers exact\n", made, exact,
		      STACKS * CALLS_PER_STACK);
	/* Answering "undetermined" throughout would pass all the checks above. */
	assert_true(exact > STACKS * CALLS_PER_STACK * 85 / 100);
	assert_true(made > STACKS * CALLS_PER_STACK / 2);
}

static void we_accept_what_the_kernel_accepts(void **state)
{
	size_t accepted = 0;

	for (uint64_t round = 0; round < MUTANTS; round++) {
		scoped(filter_stack_free) filter_stack stack = { 0 };
		filter_program *program = vec_push(&stack);
		uint64_t seed = round;
		struct sock_filter *changed;
		int status;

		random_program(&seed, program);
		changed = &program->items[random_below(&seed, program->count)];
		if (round < 768)
			changed->code = round % 256;
		if (random_below(&seed, 2))
			changed->k = random_constant(&seed);
		status = run_child(&stack, NULL, 0);
		assert_true(WIFSIGNALED(status) || WEXITSTATUS(status) == EINVAL);
		assert_int_equal(program_check(program) == 0, WIFSIGNALED(status));
		accepted += WIFSIGNALED(status);
	}
	assert_in_range(accepted, MUTANTS / 10, MUTANTS * 9 / 10);
}

static int set_up(void **state)
{
	results = mmap(NULL, CALLS_PER_STACK * sizeof(*results), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (abi_runs_on(ABI_I386, ABI_NATIVE)) {
		run_child(&(filter_stack){ 0 },
			  &(struct call){ ABI_I386, syscall_number(ABI_I386, "getppid") }, 1);
		has_i386 = results[0] == getpid();
	}
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(predictions_match_the_kernel),
		cmocka_unit_test(we_accept_what_the_kernel_accepts),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
