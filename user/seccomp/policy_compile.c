/* Rules into classic BPF, by libseccomp. */
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "seccomp/policy.h"

static void release_context(scmp_filter_ctx *context)
{
	if (*context)
		seccomp_release(*context);
}

static uint32_t library_arch(enum abi abi)
{
	return abi == ABI_X32 ? SCMP_ARCH_X32 : abi_audit_arch(abi);
}

/* It gives the calls that an ABI lacks numbers below -10000, and multiplexed ones numbers above. */
bool libseccomp_knows(const char *name, enum abi abi)
{
	int nr = seccomp_syscall_resolve_name_arch(library_arch(abi), name);

	return nr != __NR_SCMP_ERROR && nr > -10000;
}

static bool library_reaches(const struct syscall_entry *call, enum abi abi)
{
	return abi == ABI_NATIVE || libseccomp_knows(call->name, abi);
}

/* It takes the host's numbers, and translates them by name. */
static int library_number(const struct syscall_entry *call, enum abi abi)
{
	int nr = seccomp_syscall_resolve_name(call->name);

	return abi == ABI_NATIVE && call->nr[abi] >= 0 ? call->nr[abi] : nr;
}

static int add_rule(scmp_filter_ctx context, const struct policy_rule *rule, int nr)
{
	static const enum scmp_compare operators[] = {
		[TEST_EQ] = SCMP_CMP_EQ, [TEST_NE] = SCMP_CMP_NE, [TEST_LT] = SCMP_CMP_LT,
		[TEST_LE] = SCMP_CMP_LE, [TEST_GT] = SCMP_CMP_GT, [TEST_GE] = SCMP_CMP_GE,
	};
	autovec VEC(struct scmp_arg_cmp) tests = { 0 };
	int rc;

	vec_each(test, &rule->tests)
		*vec_push(&tests) =
			test->op == TEST_EQ && test->mask != UINT64_MAX
				? SCMP_CMP(test->index, SCMP_CMP_MASKED_EQ, test->mask, test->value)
				: SCMP_CMP(test->index, operators[test->op], test->value);
	rc = seccomp_rule_add_array(context, rule->action, nr, tests.count, tests.items);
	if (rc < 0)
		return fail_input(-rc, "libseccomp refuses rule %d, for %s: %s", rule->origin,
				  rule->call->name, strerror(-rc));
	return 0;
}

static int compile_abi(const struct policy *policy, enum abi abi, scmp_filter_ctx *context,
		       string_list *left_out)
{
	*context = seccomp_init(policy->default_action);
	if (!*context)
		return fail_input(EINVAL, "libseccomp refuses the default action %s",
				  action_label(policy->default_action).text);
	if (abi != ABI_NATIVE && (seccomp_arch_add(*context, library_arch(abi)) < 0 ||
				  seccomp_arch_remove(*context, SCMP_ARCH_NATIVE) < 0))
		return fail_host(ENOTSUP, "this libseccomp cannot compile for %s", abi_name(abi));
	vec_each(rule, &policy->rules) {
		int nr = library_number(rule->call, abi);

		if (rule->action == policy->default_action || rule->skipped_abis & 1U << abi)
			continue;
		if (nr != __NR_SCMP_ERROR)
			TRY(add_rule(*context, rule, nr));
		if (rule->call->nr[abi] >= 0 && !library_reaches(rule->call, abi))
			*vec_push(left_out) = xasprintf("%s:%s", abi_name(abi), rule->call->name);
	}
	return 0;
}

static int export_program(scmp_filter_ctx context, filter_program *program)
{
	autoclose int fd = memfd_create("filter", MFD_CLOEXEC);
	autobuffer struct buffer bytes = { 0 };
	int rc;

	if (fd < 0)
		return fail_host_errno("cannot make a file in memory");
	rc = seccomp_export_bpf(context, fd);
	if (rc < 0)
		return fail_input(-rc, "libseccomp cannot compile the profile: %s", strerror(-rc));
	if (lseek(fd, 0, SEEK_SET) < 0)
		return fail_host_errno("cannot read the compiled filter");
	TRY(fd_read_all(fd, DOCUMENT_SIZE_LIMIT, &bytes));
	program->count = program->capacity = bytes.size / sizeof(*program->items);
	program->items = (struct sock_filter *)take(bytes.data);
	return 0;
}

int policy_compile(const struct policy *policy, filter_program *program, string_list *left_out)
{
	scoped(release_context) scmp_filter_ctx whole = NULL;

	TRY(compile_abi(policy, policy->native, &whole, left_out));
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		scoped(release_context) scmp_filter_ctx part = NULL;

		if (abi == policy->native || !policy->serves[abi])
			continue;
		TRY(compile_abi(policy, abi, &part, left_out));
		if (seccomp_merge(whole, part) < 0)
			return fail_host(ENOTSUP, "this libseccomp cannot add %s to a filter",
					 abi_name(abi));
		part = NULL;
	}
	return export_program(whole, program);
}
