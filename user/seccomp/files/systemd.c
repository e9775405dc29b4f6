/*
 * The filters that systemd installs for a unit: SystemCallFilter= last, and before it one for each
 * setting that restricts calls. See systemd.exec(5), and systemd's src/shared/seccomp-util.c.
 */
#include <ctype.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/json_lookup.h"
#include "base/phrase.h"
#include "base/string_set.h"
#include "seccomp/files/formats.h"
#include "seccomp/files/systemd_groups.h"
#include "seccomp/files/unit.h"

#define DENY(code) (SECCOMP_RET_ERRNO | (code))
#define HAS_BITS(index, bits)                    \
	{                                        \
		(index), TEST_EQ, (bits), (bits) \
	}
#define COMPARES(index, op, value)                 \
	{                                          \
		(index), (op), UINT64_MAX, (value) \
	}
#define NOT_ON(abi) (1U << (abi))
#define FAMILY_LIMIT 64
#define NAMES_SHOWN 8
/* As a call's action in a list: whatever SystemCallErrorNumber= says. */
#define USUAL_DENIAL ACTION_DENIED_SOMEHOW

/* What a setting that is on denies. */
static const struct restriction {
	const char *key, *calls;
	struct argument_test tests[2];
	unsigned int skipped_abis;
	int code; /* EPERM if 0 */
} restrictions[] = {
	{ "LockPersonality", "personality", { COMPARES(0, TEST_NE, 0) } },
	{ "MemoryDenyWriteExecute", "mmap mmap2", { HAS_BITS(2, PROT_EXEC | PROT_WRITE) } },
	{ "MemoryDenyWriteExecute", "mmap", .skipped_abis = ~NOT_ON(ABI_I386) },
	{ "MemoryDenyWriteExecute", "mprotect pkey_mprotect", { HAS_BITS(2, PROT_EXEC) } },
	{ "MemoryDenyWriteExecute", "shmat", { HAS_BITS(2, SHM_EXEC) }, NOT_ON(ABI_I386) },
	{ "PrivateDevices", "@raw-io" },
	{ "ProtectClock", "@clock" },
	{ "ProtectHostname", "setdomainname sethostname" },
	{ "ProtectKernelLogs", "syslog" },
	{ "ProtectKernelModules", "@module" },
	{ "ProtectKernelTunables", "_sysctl" },
	{ "RestrictRealtime", "sched_setscheduler", { COMPARES(1, TEST_EQ, SCHED_FIFO) } },
	{ "RestrictRealtime", "sched_setscheduler", { COMPARES(1, TEST_EQ, SCHED_RR) } },
	{ "RestrictRealtime", "sched_setscheduler", { COMPARES(1, TEST_EQ, SCHED_BATCH + 1) } },
	{ "RestrictRealtime", "sched_setscheduler", { COMPARES(1, TEST_GT, SCHED_IDLE) } },
#define SET_ID(bit)                                                                         \
	{ "RestrictSUIDSGID", "chmod creat fchmod mkdir mknod", { HAS_BITS(1, bit) } },     \
		{ "RestrictSUIDSGID",                                                       \
		  "fchmodat fchmodat2 mkdirat mknodat",                                     \
		  { HAS_BITS(2, bit) } },                                                   \
		{ "RestrictSUIDSGID", "open", { HAS_BITS(1, O_CREAT), HAS_BITS(2, bit) } }, \
	{                                                                                   \
		"RestrictSUIDSGID", "openat",                                               \
		{                                                                           \
			HAS_BITS(2, O_CREAT), HAS_BITS(3, bit)                              \
		}                                                                           \
	}
	SET_ID(S_ISUID),
	SET_ID(S_ISGID),
	{ "RestrictSUIDSGID", "openat2", .code = ENOSYS },
};

struct listed_call {
	char *name;
	uint32_t action; /* the default one, for a call that was taken off the list */
	int origin;
};

/* The first line of a setting says whether it lists what is allowed or what is denied. */
struct list {
	bool is_set, allows;
	uint64_t members;
	int origin;
};

struct unit {
	struct survey *survey;
	struct systemd_groups groups;
	int origin; /* of the line at hand */
	struct list filter, families, namespaces;
	VEC(struct listed_call) calls;
	uint32_t denial;
	bool restricts_abis, abis[ABI_COUNT];
	int restricted_at[ARRAY_SIZE(restrictions)]; /* an origin plus 1, or 0 where it is off */
	int dynamic_user_at;
	string_list ignored;
};

static void forget_calls(struct unit *unit)
{
	vec_each(call, &unit->calls)
		free(call->name);
	vec_free(&unit->calls);
}

static void unit_free(struct unit *unit)
{
	systemd_groups_free(&unit->groups);
	forget_calls(unit);
	string_list_free(&unit->ignored);
}

const char *systemd_arch_name(enum abi abi)
{
	static const char *const names[ABI_COUNT] = { "x86-64", "x86", "x32", "arm64", "arm" };

	return names[abi];
}

bool systemd_is_unit(const char *text)
{
	static const char *const starts[] = { "[Unit]",	 "[Service]", "[Socket]",
					      "[Mount]", "[Swap]",    "SystemCall" };

	for (text += strspn(text, " \t\r\n"); *text; text += strspn(text, " \t\r\n")) {
		array_each(start, starts)
			if (strncasecmp(text, *start, strlen(*start)) == 0)
				return true;
		/* Inside YAML, such a line is only someone's text. */
		if (*text != '#' && *text != ';' && *text != '[' &&
		    text[strcspn(text, "=:{\n")] != '=')
			return false;
		text += strcspn(text, "\n");
	}
	return false;
}

static void ignore(struct unit *unit, const char *what)
{
	say(&unit->ignored, "%.60s (%s)", what, unit->survey->origins.items[unit->origin]);
}

/* 1, 0, or -1 for any other text. */
static int truth(const char *text)
{
	static const char *const words[] = { "0",     "1",    "no", "yes", "n",	  "y",
					     "false", "true", "f",  "t",   "off", "on" };

	array_each(word, words)
		if (strcasecmp(*word, text) == 0)
			return (word - words) % 2;
	return -1;
}

static char *next_word(char **rest)
{
	char *word;

	do
		word = strsep(rest, " \t");
	while (word && !*word);
	return word;
}

/* systemd takes quotes in some lists, and not in others. */
static char *unquoted(char *text)
{
	for (char *quote = text; (quote = strpbrk(quote, "\"'"));)
		*quote = ' ';
	return text;
}

static bool parse_denial(const char *text, uint32_t *action)
{
	uint64_t code;

	if (streq(text, "kill"))
		*action = SECCOMP_RET_KILL_PROCESS;
	else if (errno_from_text(text, &code) && code <= LARGEST_ERRNO)
		*action = DENY(code);
	else
		return false;
	return true;
}

static int compare_calls(const void *left, const void *right)
{
	return strcmp(((const struct listed_call *)left)->name,
		      ((const struct listed_call *)right)->name);
}

static int list_calls(struct unit *unit, const char *word, uint32_t action)
{
	scoped(string_list_free) string_list names = { 0 };

	/* Ignoring it, as that release would, understates what a later one allows. */
	if (!systemd_groups_expand(&unit->groups, word, &names))
		return fail_input(EINVAL, "%s: %s has no group %.60s",
				  unit->survey->origins.items[unit->origin], unit->groups.source,
				  word);
	vec_each(name, &names) {
		struct listed_call wanted = { *name, action, unit->origin };
		struct listed_call *call;

		if (!syscall_find(*name) && *word == '@')
			continue;
		call = vec_find_or_insert(&unit->calls, &wanted, compare_calls);
		if (call->name != *name)
			free(call->name);
		*call = wanted;
		*name = NULL;
	}
	return 0;
}

/* Returns whether this line's words are allowed, and steps past a ~. */
static bool begin_line(const struct unit *unit, struct list *list, char **value)
{
	bool allows = **value != '~';

	*value += !allows;
	if (!list->is_set)
		*list = (struct list){ true, allows };
	list->origin = unit->origin;
	return allows;
}

static int set_filter(struct unit *unit, char *value)
{
	bool is_first = !unit->filter.is_set, allows;

	if (!*value) {
		unit->filter.is_set = false;
		forget_calls(unit);
		return 0;
	}
	allows = begin_line(unit, &unit->filter, &value);
	if (is_first && allows)
		TRY(list_calls(unit, "@default", SECCOMP_RET_ALLOW));
	for (char *answer; (answer = next_word(&value));) {
		const char *word = strsep(&answer, ":");
		uint32_t action = allows ? SECCOMP_RET_ALLOW : USUAL_DENIAL;

		if (answer && (allows || !parse_denial(answer, &action)))
			ignore(unit, word);
		else
			TRY(list_calls(unit, word, action));
	}
	return 0;
}

static int set_error_number(struct unit *unit, char *value)
{
	uint32_t action = SECCOMP_RET_KILL_PROCESS;

	if ((*value && !parse_denial(value, &action)) || action == DENY(0))
		ignore(unit, value);
	else
		unit->denial = action;
	return 0;
}

static int set_architectures(struct unit *unit, char *value)
{
	if (!*value) {
		unit->restricts_abis = false;
		memset(unit->abis, 0, sizeof(unit->abis));
	}
	value = unquoted(value);
	for (char *word; (word = next_word(&value));) {
		bool known = is_one_of(word, "native", "loongarch64", "riscv64", "s390", "s390x") ||
			     starts_with(word, "mips") || starts_with(word, "ppc") ||
			     starts_with(word, "parisc");

		for (enum abi abi = 0; abi < ABI_COUNT; abi++)
			if (streq(word, systemd_arch_name(abi)))
				known = unit->abis[abi] = true;
		if (!known)
			ignore(unit, word);
		unit->restricts_abis |= known;
	}
	return 0;
}

static void set_member(struct list *list, uint64_t bits, bool allowed)
{
	list->members = allowed == list->allows ? list->members | bits : list->members & ~bits;
}

static int set_families(struct unit *unit, char *value)
{
	bool allows;

	if (!*value || streq(value, "none")) {
		unit->families = (struct list){ *value, true, .origin = unit->origin };
		return 0;
	}
	allows = begin_line(unit, &unit->families, &value);
	value = unquoted(value);
	for (char *word; (word = next_word(&value));) {
		uint64_t family;

		for (char *letter = word; *letter; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		if (starts_with(word, "AF_") && constant_from_name(ABI_NATIVE, word, &family))
			set_member(&unit->families, 1ULL << family % FAMILY_LIMIT, allows);
		else
			ignore(unit, word);
	}
	return 0;
}

const struct constant systemd_namespaces[] = {
	{ "cgroup", CLONE_NEWCGROUP }, { "ipc", CLONE_NEWIPC }, { "mnt", CLONE_NEWNS },
	{ "net", CLONE_NEWNET },       { "pid", CLONE_NEWPID }, { "time", CLONE_NEWTIME },
	{ "user", CLONE_NEWUSER },     { "uts", CLONE_NEWUTS }, { 0 },
};

static int set_namespaces(struct unit *unit, char *value)
{
	struct list changed = unit->namespaces;
	bool allows;

	if (!*value || truth(value) >= 0) {
		unit->namespaces =
			(struct list){ *value, truth(value) == 1, .origin = unit->origin };
		return 0;
	}
	allows = begin_line(unit, &changed, &value);
	for (char *word; (word = next_word(&value));) {
		uint64_t flag = 0;

		for (const struct constant *known = systemd_namespaces; known->name; known++)
			flag |= streq(known->name, word) ? known->value : 0;
		if (!flag) {
			ignore(unit, "the whole of RestrictNamespaces=");
			return 0;
		}
		set_member(&changed, flag, allows);
	}
	unit->namespaces = changed;
	return 0;
}

static int set_dynamic_user(struct unit *unit, char *value)
{
	unit->dynamic_user_at = truth(value) == 1 ? unit->origin + 1 : 0;
	return 0;
}

static const struct setting {
	const char *key;
	int (*set)(struct unit *unit, char *value);
} settings[] = {
	{ "SystemCallFilter", set_filter },
	{ "SystemCallErrorNumber", set_error_number },
	{ "SystemCallArchitectures", set_architectures },
	{ "RestrictAddressFamilies", set_families },
	{ "RestrictNamespaces", set_namespaces },
	{ "DynamicUser", set_dynamic_user },
};

static int apply(struct unit *unit, const struct assignment *line)
{
	const struct setting *found = NULL;
	const char *proper = NULL;

	array_each(setting, settings)
		if (strcasecmp(setting->key, line->key) == 0)
			proper = (found = setting)->key;
	array_each(restriction, restrictions)
		if (strcasecmp(restriction->key, line->key) == 0)
			proper = restriction->key;
	if (line->counts && starts_with(line->key, "Exec") &&
	    line->value[strspn(line->value, "@-:")] == '+')
		say(&unit->survey->notes,
		    "The command at %s begins with +, and runs with no filter.", line->origin);
	if (!proper)
		return 0;
	if (!line->counts || !streq(proper, line->key))
		return fail_input(
			EINVAL,
			"%s: systemd ignores this line, and leaves the calls open: write %s= under [Service], in that letter case",
			line->origin, proper);
	unit->origin = unit->survey->origins.count;
	string_list_add(&unit->survey->origins, line->origin);
	if (found)
		return found->set(unit, line->value);
	if (truth(line->value) < 0 && !streq(line->value, "private"))
		ignore(unit, line->value);
	else
		array_each(restriction, restrictions)
			if (streq(restriction->key, proper))
				unit->restricted_at[restriction - restrictions] =
					truth(line->value) == 1 ? unit->origin + 1 : 0;
	return 0;
}

static struct policy *add_layer(struct policy *policy)
{
	struct policy *layer = vec_push(&policy->older);

	*layer = (struct policy){ policy->native, .default_action = SECCOMP_RET_ALLOW };
	memcpy(layer->serves, policy->serves, sizeof(layer->serves));
	return layer;
}

static void restrict_calls(const struct unit *unit, struct policy *layer,
			   const struct restriction *restriction, int origin)
{
	scoped(string_list_free) string_list names = { 0 };
	autofree char *copy = xstrdup(restriction->calls);

	for (char *rest = copy, *word; (word = next_word(&rest));)
		systemd_groups_expand(&unit->groups, word, &names);
	vec_each(name, &names) {
		struct policy_rule *rule;

		if (!syscall_find(*name))
			continue;
		rule = policy_add(layer, syscall_find(*name), DENY(restriction->code ?: EPERM));
		rule->origin = origin;
		rule->skipped_abis = restriction->skipped_abis;
		array_each(test, restriction->tests)
			if (test->mask)
				*vec_push(&rule->tests) = *test;
	}
}

static uint64_t denied_members(const struct list *list)
{
	return !list->is_set ? 0 : list->allows ? ~list->members : list->members;
}

/* It leaves i386 alone, since socketcall() hides the family there. */
static void restrict_families(const struct unit *unit, struct policy *layer)
{
	struct restriction socket = {
		"", "socket", { COMPARES(0, TEST_GE, FAMILY_LIMIT) }, NOT_ON(ABI_I386), EAFNOSUPPORT
	};

	if (unit->families.is_set && unit->families.allows)
		restrict_calls(unit, layer, &socket, unit->families.origin);
	for (int family = 0; family < FAMILY_LIMIT; family++) {
		socket.tests[0] = (struct argument_test)COMPARES(0, TEST_EQ, family);
		if (denied_members(&unit->families) >> family & 1)
			restrict_calls(unit, layer, &socket, unit->families.origin);
	}
}

static void restrict_namespaces(const struct unit *unit, struct policy *layer)
{
	int origin = unit->namespaces.origin;
	size_t denied = 0;

	array_each(kind, systemd_namespaces) {
		struct restriction create = { "", "clone unshare", { HAS_BITS(0, kind->value) } },
				   enter = { "", "setns", { HAS_BITS(1, kind->value) } };

		if (!(denied_members(&unit->namespaces) & kind->value))
			continue;
		denied++;
		restrict_calls(unit, layer, &create, origin);
		restrict_calls(unit, layer, &enter, origin);
	}
	if (!denied)
		return;
	restrict_calls(unit, layer, &(struct restriction){ "", "clone3", .code = ENOSYS }, origin);
	restrict_calls(unit, layer,
		       denied == ARRAY_SIZE(systemd_namespaces) - 1
			       ? &(struct restriction){ "", "setns" }
			       : &(struct restriction){ "", "setns", { COMPARES(1, TEST_EQ, 0) } },
		       origin);
}

static int build(const struct unit *unit, struct policy *policy)
{
	struct policy *layer;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		policy->serves[abi] |= abi_runs_on(abi, policy->native) &&
				       (!unit->restricts_abis || unit->abis[abi]);
	policy->default_action =
		unit->filter.is_set && unit->filter.allows ? unit->denial : SECCOMP_RET_ALLOW;
	vec_each(call, &unit->calls) {
		struct policy_rule rule = { .action = call->action == USUAL_DENIAL ? unit->denial
										   : call->action,
					    .origin = call->origin };

		TRY(survey_add_rule(unit->survey, call->name, &rule,
				    (struct mention){ true, true }));
	}
	/* These settings restrict different calls, so that one filter can stand for all of theirs.
	 */
	layer = add_layer(policy);
	restrict_families(unit, layer);
	restrict_namespaces(unit, layer);
	array_each(restriction, restrictions) {
		int at = unit->restricted_at[restriction - restrictions];

		if (streq(restriction->key, "RestrictSUIDSGID"))
			at = at ?: unit->dynamic_user_at;
		if (at)
			restrict_calls(unit, layer, restriction, at - 1);
	}
	if (!layer->rules.count)
		policy->older.count--;
	return 0;
}

static void add_notes(const struct unit *unit, const struct policy *policy,
		      const string_list *drop_ins)
{
	autofree char *ignored = join_some(&unit->ignored, ", ", NAMES_SHOWN),
		      *files = join_some(drop_ins, ", ", NAMES_SHOWN);
	string_list *notes = &unit->survey->notes;
	struct call write = { policy->native, syscall_number(policy->native, "write") };

	if (!policy->rules.count && !policy->older.count)
		say(notes, "No setting of this unit restricts a call.");
	else
		say(notes,
		    "The @groups are those of %s. Another release may have a few calls more or fewer.",
		    unit->groups.source);
	if (action_effect(policy_decide(policy, &write).action) == EFFECT_DENIED)
		say(notes,
		    "Newer releases of systemd let write through as well, for their own use.");
	if (unit->ignored.count)
		say(notes, "systemd ignores what it cannot parse: %s.", ignored);
	if (drop_ins->count)
		say(notes, "The drop-ins beside the unit were read too: %s.", files);
}

int systemd_read(const char *text, const char *name, const char *path,
		 const struct file_assumptions *assumed, struct survey *survey)
{
	scoped(unit_free) struct unit unit = { survey, .denial = SECCOMP_RET_KILL_PROCESS };
	scoped(assignments_free) assignment_list lines = { 0 };
	scoped(string_list_free) string_list drop_ins = { 0 };
	struct policy *policy = survey_add_policy(survey, name);

	survey->format = "systemd";
	TRY(unit_parse(text, name, &lines));
	if (path)
		TRY(unit_parse_drop_ins(path, &lines, &drop_ins));
	systemd_groups_load(!assumed->usual_groups, &unit.groups);
	vec_each(line, &lines)
		TRY(apply(&unit, line));
	TRY(build(&unit, policy));
	add_notes(&unit, policy, &drop_ins);
	if (path && ends_with(path, ".service"))
		say(&survey->notes,
		    "Drop-ins in other directories are not read. For all of them, give the output of 'systemctl cat'.");
	return 0;
}
