#include "model/arguments.h"

#include <linux/sched.h>
#include <sys/socket.h>

#include "base/buffer.h"

#define WHOLE UINT32_MAX
#define SOCKET_TYPE_MASK 0xf /* without SOCK_CLOEXEC and SOCK_NONBLOCK */
#define CLONE_NAMESPACES                                                               \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | \
	 CLONE_NEWPID | CLONE_NEWNET)
/* In clone's flags this bit is part of the exit signal. */
#define ALL_NAMESPACES (CLONE_NAMESPACES | CLONE_NEWTIME)

/* clang-format off */
#define SOCKET_FIELDS \
	{ { "family", 0, WHOLE, 8 }, { "type", 1, SOCKET_TYPE_MASK, 4 }, { "protocol", 2, WHOLE, 32 } }
/* clang-format on */

const struct argument_rule argument_rules[] = {
	{ "bpf", { { "command", 0, WHOLE, 32 } } },
	{ "clone", { { "namespaces", 0, CLONE_NAMESPACES, 32 } } },
	{ "clone3", { { "namespaces", 0, ALL_NAMESPACES, 32 } }, .in_memory = true },
	{ "keyctl", { { "operation", 0, WHOLE, 32 } } },
	{ "personality", { { "persona", 0, WHOLE, 32 } } },
	{ "prctl", { { "option", 0, WHOLE, 32 } } },
	{ "ptrace", { { "request", 0, WHOLE, 32 } } },
	{ "seccomp", { { "operation", 0, WHOLE, 32 } } },
	{ "setns", { { "namespaces", 1, ALL_NAMESPACES, 32 } } },
	{ "setsockopt", { { "level", 1, WHOLE, 32 } } },
	{ "socket", SOCKET_FIELDS },
	{ "socketcall", { { "call", 0, WHOLE, 32 } } },
	{ "socketpair", SOCKET_FIELDS },
	{ "unshare", { { "namespaces", 0, ALL_NAMESPACES, 32 } } },
};
const size_t argument_rule_count = ARRAY_SIZE(argument_rules);

/* `names` are those of `first` and the values after it. A "-" stands for one with no name. */
static const struct {
	const char *call; /* NULL for any */
	const char *field, *prefix;
	uint32_t first;
	const char *names;
} value_names[] = {
#include "data/argument_values.inc"
};

static const struct {
	uint32_t flag;
	const char *name;
} namespace_flags[] = {
	{ CLONE_NEWTIME, "TIME" }, { CLONE_NEWNS, "NS" },   { CLONE_NEWCGROUP, "CGROUP" },
	{ CLONE_NEWUTS, "UTS" },   { CLONE_NEWIPC, "IPC" }, { CLONE_NEWUSER, "USER" },
	{ CLONE_NEWPID, "PID" },   { CLONE_NEWNET, "NET" },
};

const struct argument_rule *argument_rule_of(enum abi abi, int32_t nr)
{
	const char *name = syscall_name(abi, nr);

	array_each(rule, argument_rules)
		if (streq(rule->call, name))
			return rule;
	return NULL;
}

size_t argument_field_count(const struct argument_rule *rule)
{
	size_t count = 0;

	while (rule && count < ARGUMENT_FIELDS && rule->fields[count].name)
		count++;
	return count;
}

static void print_namespaces(struct buffer *text, uint32_t flags)
{
	const char *separator = "";

	array_each(known, namespace_flags)
		if (flags & known->flag) {
			buffer_printf(text, "%sCLONE_NEW%s", separator, known->name);
			separator = "|";
		}
}

static void print_value(struct buffer *text, const char *call, const char *field, uint32_t value)
{
	if (streq(field, "namespaces") && value && !(value & ~ALL_NAMESPACES)) {
		print_namespaces(text, value);
		return;
	}
	array_each(run, value_names) {
		const char *name = run->names;

		if (!streq(run->field, field) || (run->call && !streq(run->call, call)) ||
		    value < run->first)
			continue;
		for (uint32_t skipped = run->first; name && skipped < value; skipped++)
			name = strchr(name, ' ') ? strchr(name, ' ') + 1 : NULL;
		if (name && *name != '-') {
			buffer_printf(text, "%s%.*s", run->prefix, (int)strcspn(name, " "), name);
			return;
		}
	}
	buffer_printf(text, value > UINT16_MAX ? "0x%x" : "%u", value);
}

/* A protocol's number means something else in each family. */
static const char *protocol_field(uint32_t family)
{
	static const char *const fields[] = {
		[AF_INET] = "IP protocol",
		[AF_INET6] = "IP protocol",
		[AF_NETLINK] = "netlink protocol",
	};

	return family < ARRAY_SIZE(fields) && fields[family] ? fields[family] : "protocol";
}

struct argument_label argument_label(enum abi abi, int32_t nr,
				     const uint32_t values[ARGUMENT_FIELDS])
{
	const struct argument_rule *rule = argument_rule_of(abi, nr);
	autobuffer struct buffer text = { 0 };
	struct argument_label label;

	for (size_t i = 0; i < argument_field_count(rule); i++) {
		const char *field = rule->fields[i].name;

		buffer_printf(&text, "%s", i ? "," : "");
		print_value(&text, rule->call,
			    streq(field, "protocol") ? protocol_field(values[0]) : field,
			    values[i]);
	}
	snprintf(label.text, sizeof(label.text), "%.24s(%.130s)", syscall_label(abi, nr).text,
		 buffer_text(&text));
	return label;
}
