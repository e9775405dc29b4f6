#include "seccomp/call.h"

#include <ctype.h>
#include <linux/audit.h>

#include "base/parse.h"
#include "seccomp/arguments.h"

uint32_t abi_audit_arch(enum abi abi)
{
	static const uint32_t arches[ABI_COUNT] = {
		[ABI_X86_64] = AUDIT_ARCH_X86_64, [ABI_I386] = AUDIT_ARCH_I386,
		[ABI_X32] = AUDIT_ARCH_X86_64,	  [ABI_AARCH64] = AUDIT_ARCH_AARCH64,
		[ABI_ARM] = AUDIT_ARCH_ARM,
	};

	return arches[abi];
}

bool abi_runs_on(enum abi abi, enum abi native)
{
	if (native == ABI_X86_64)
		return abi == ABI_X86_64 || abi == ABI_I386 || abi == ABI_X32;
	return abi == native || (native == ABI_AARCH64 && abi == ABI_ARM);
}

struct short_text call_label(const struct call *call, enum abi native)
{
	struct short_text name = syscall_label(call->abi, call->nr), label;

	if (call->abi == native)
		return name;
	snprintf(label.text, sizeof(label.text), "%s:%.80s", abi_name(call->abi), name.text);
	return label;
}

struct seccomp_data call_data(const struct call *call)
{
	struct seccomp_data data = {
		.nr = call->abi == ABI_X32 ? call->nr | X32_SYSCALL_BIT : call->nr,
		.arch = abi_audit_arch(call->abi),
		.instruction_pointer = call->ip,
	};

	memcpy(data.args, call->args, sizeof(data.args));
	return data;
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

static int parse_term(const char *text, enum abi abi, uint64_t *value)
{
	bool negative = *text == '-';

	if (streq(text, "NULL") || streq(text, "O_RDONLY") || streq(text, "PROT_NONE")) {
		*value = 0;
		return 0;
	}
	if (constant_from_name(abi, text, value))
		return 0;
	if (text[negative] == '0' && isdigit((unsigned char)text[negative + 1]))
		return fail_input(EINVAL,
				  "'%s' could be octal or decimal; write it in decimal or after 0x",
				  text);
	if (parse_u64(text + negative, 0, UINT64_MAX, value) < 0)
		return fail_input(EINVAL, "'%s' is neither a number nor a constant that we know",
				  text);
	if (negative)
		*value = -*value;
	return 0;
}

static int parse_arguments(char *list, struct call *call)
{
	for (size_t index = 0; list; index++) {
		char *terms = strsep(&list, ",");

		if (index == ARRAY_SIZE(call->args))
			return fail_input(EINVAL, "a call has at most 6 arguments");
		while (terms) {
			uint64_t value;

			TRY(parse_term(trim(strsep(&terms, "|")), call->abi, &value));
			call->args[index] |= value;
		}
	}
	return 0;
}

static int parse_name(char *name, enum abi native, struct call *call)
{
	const char *number;
	uint64_t nr;

	if (strchr(name, ':')) {
		const char *abi = trim(strsep(&name, ":"));

		if (!abi_from_name(abi, &call->abi) || !abi_runs_on(call->abi, native))
			return fail_input(EINVAL, "'%s' is not an ABI of %s", abi,
					  abi_name(native));
	}
	name = trim(name);
	call->nr = syscall_number(call->abi, name);
	if (call->nr >= 0)
		return 0;
	number = starts_with(name, "syscall_") ? name + strlen("syscall_") : name;
	if (parse_u64(number + (*number == '-'), 0, *number == '-' ? 1U << 31 : UINT32_MAX, &nr) <
	    0)
		return fail_input(EINVAL, "%s has no call named '%s'", abi_name(call->abi), name);
	call->nr = (int32_t)(*number == '-' ? -nr : nr);
	/* A tracer skips a call by making its number -1, which belongs to no ABI. */
	if (call->nr < 0)
		return 0;
	if (call->abi == ABI_X86_64 && call->nr & X32_SYSCALL_BIT)
		call->abi = ABI_X32;
	if (call->abi == ABI_X32)
		call->nr &= ~X32_SYSCALL_BIT;
	return 0;
}

int call_parse(const char *text, enum abi native, struct call *call)
{
	autofree char *copy = xstrdup(text);
	char *list = copy;

	*call = (struct call){ .abi = native };
	TRY(parse_name(strsep(&list, "("), native, call));
	if (!list)
		return 0;
	list = trim(list);
	if (!ends_with(list, ")"))
		return fail_input(
			EINVAL,
			"the closing parenthesis is missing; write it like ioctl(3, 0xae80)");
	list[strlen(list) - 1] = '\0';
	return *trim(list) ? parse_arguments(list, call) : 0;
}
