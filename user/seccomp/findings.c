/* Weaknesses of one ceiling. Each is a row of the table at the end. */
#include "seccomp/analysis.h"
#include "seccomp/arguments.h"
#include "seccomp/multiplexed.h"
#include "seccomp/word.h"

/* Stands for the calls that later kernels will add. */
#define FUTURE_NUMBER 1000

/* Calls that do the same job. */
static const char *const twins[][4] = {
	{ "open", "openat", "openat2", "creat" },
	{ "clone", "clone3" },
	{ "fork", "vfork", "clone" },
	{ "execve", "execveat" },
	{ "mount", "fsmount", "move_mount" },
	{ "accept", "accept4" },
	{ "chmod", "fchmodat", "fchmodat2" },
	{ "chown", "lchown", "fchownat" },
	{ "link", "linkat" },
	{ "symlink", "symlinkat" },
	{ "unlink", "unlinkat" },
	{ "mkdir", "mkdirat" },
	{ "mknod", "mknodat" },
	{ "rename", "renameat", "renameat2" },
	{ "setxattr", "lsetxattr", "setxattrat" },
	{ "mprotect", "pkey_mprotect" },
	{ "init_module", "finit_module" },
	{ "kexec_load", "kexec_file_load" },
	{ "kill", "tkill", "tgkill", "pidfd_send_signal" },
	{ "settimeofday", "clock_settime" },
};

/* What the 32-bit ABIs also call a native call, besides its name with 32, 64 or _time64 added. */
static const char *const aliases[][2] = {
	{ "mmap", "mmap2" },	       { "umount2", "umount" },
	{ "newfstatat", "fstatat64" }, { "select", "_newselect" },
	{ "lseek", "_llseek" },	       { "wait4", "waitpid" },
	{ "getrlimit", "ugetrlimit" }, { "settimeofday", "stime" },
	{ "setpriority", "nice" },     { "rt_sigaction", "sigaction" },
	{ "rt_sigaction", "signal" },  { "uname", "olduname" },
};

static enum extent open_extent(const struct call_verdict *verdict)
{
	if (!verdict || !verdict_is_open(verdict))
		return EXTENT_NONE;
	vec_each(action, &verdict->actions)
		if (action_effect(*action) == EFFECT_DENIED)
			return EXTENT_SOME;
	return EXTENT_ALL;
}

static enum extent extent_on(const struct analysis *analysis, enum abi abi, const char *name)
{
	return open_extent(ceiling_verdict(analysis->ceiling, abi, name));
}

static node actions_under(const struct analysis *analysis, uint32_t arch)
{
	return diagram_follow(&analysis->diagram, analysis->actions,
			      &(struct seccomp_data){ .arch = arch }, VARIABLE_NR);
}

static bool ignores_arch(struct analysis *analysis, string_list *subjects)
{
	node native = actions_under(analysis, abi_audit_arch(analysis->native));

	(void)subjects;
	return native == analysis->actions &&
	       diagram_at(&analysis->diagram, native)->effects & EFFECT_PASSES;
}

static bool allows_by_default(struct analysis *analysis, string_list *subjects)
{
	struct seccomp_data data = call_data(&(struct call){ analysis->native, FUTURE_NUMBER });
	node actions =
		diagram_follow(&analysis->diagram, analysis->actions, &data, VARIABLE_FIELDS);

	(void)subjects;
	return diagram_at(&analysis->diagram, actions)->effects & EFFECT_PASSES;
}

static bool multiplexer_reaches(struct analysis *analysis, const char *name)
{
	const struct multiplexed *way = multiplexed_find(name);
	struct diagram *d = &analysis->diagram;
	node open = way ? analysis_open_arguments(analysis, ABI_I386, way->through) : NEVER;

	if (open == NEVER)
		return false;
	/* ipc() takes a version in the upper half of the code. */
	return set_and(d, open,
		       field_is(d, 0, streq(way->through, "ipc") ? UINT16_MAX : UINT32_MAX,
				way->code)) != NEVER ||
	       d->exhausted;
}

static bool alias_is_wider(const struct analysis *analysis, enum abi abi, const char *name,
			   enum extent native)
{
	static const char *const suffixes[] = { "32", "64", "_time64" };

	array_each(suffix, suffixes) {
		autofree char *alias = xasprintf("%s%s", name, *suffix);

		if (syscall_number(analysis->native, alias) < 0 &&
		    extent_on(analysis, abi, alias) > native)
			return true;
	}
	array_each(alias, aliases)
		if (streq((*alias)[0], name) && extent_on(analysis, abi, (*alias)[1]) > native)
			return true;
	return false;
}

/* Filters rightly compare only 32 bits on these ABIs, so larger values are left aside. */
static bool same_name_is_wider(struct analysis *analysis, enum abi abi, const char *name)
{
	struct diagram *d = &analysis->diagram;
	node native = analysis_open_arguments(analysis, analysis->native, name), gained;
	bool native_is_void = d->exhausted;

	gained = analysis_open_arguments(analysis, abi, name);
	if (gained == NEVER)
		return false;
	gained = set_minus(d, gained, native);
	for (int field = 0; field < ARGUMENT_COUNT && gained != NEVER; field++)
		gained = set_and(d, gained, field_is(d, field, ~(uint64_t)UINT32_MAX, 0));
	return gained != NEVER || d->exhausted || native_is_void;
}

static bool has_way_round(struct analysis *analysis, enum abi abi, string_list *subjects)
{
	if (abi == analysis->native || !abi_runs_on(abi, analysis->native))
		return false;
	vec_each(verdict, &analysis->ceiling->abis.items[0].calls) {
		enum extent native = open_extent(verdict);

		if (native != EXTENT_ALL &&
		    (same_name_is_wider(analysis, abi, verdict->name) ||
		     alias_is_wider(analysis, abi, verdict->name, native) ||
		     (abi == ABI_I386 && multiplexer_reaches(analysis, verdict->name))))
			string_list_add(subjects, verdict->name);
	}
	return subjects->count;
}

static bool has_x32_way(struct analysis *analysis, string_list *subjects)
{
	return has_way_round(analysis, ABI_X32, subjects);
}

static bool has_i386_way(struct analysis *analysis, string_list *subjects)
{
	return has_way_round(analysis, ABI_I386, subjects);
}

static bool has_arm_way(struct analysis *analysis, string_list *subjects)
{
	return has_way_round(analysis, ABI_ARM, subjects);
}

static bool upper_bits_open_more(struct analysis *analysis, const char *name, int field)
{
	struct diagram *d = &analysis->diagram;
	int first = field_variable(field, 63, false), end = field_variable(field, 31, false);
	node open = analysis_open_arguments(analysis, analysis->native, name);
	node plain = set_and(d, open, field_is(d, field, ~(uint64_t)UINT32_MAX, 0));

	plain = set_forget(d, plain, first, end);
	return set_forget(d, open, first, end) != plain && !d->exhausted;
}

static bool trusts_upper_bits(struct analysis *analysis, string_list *subjects)
{
	vec_each(verdict, &analysis->ceiling->abis.items[0].calls)
		for (int field = 0; field < ARGUMENT_COUNT && open_extent(verdict) == EXTENT_SOME;
		     field++) {
			struct argument argument =
				argument_find(analysis->native, verdict->name, field);

			if (argument.narrow && upper_bits_open_more(analysis, verdict->name, field))
				*vec_push(subjects) =
					xasprintf("%s(%s)", verdict->name, argument.name);
		}
	return subjects->count;
}

static void compare_twins(const struct analysis *analysis, const char *narrow, const char *wide,
			  string_list *subjects)
{
	const struct call_verdict *verdict =
		ceiling_verdict(analysis->ceiling, analysis->native, narrow);
	enum extent extent = open_extent(verdict),
		    twin = extent_on(analysis, analysis->native, wide);

	if (!verdict || twin <= extent)
		return;
	/* No filter can read clone3's flags, so denying it is how limits on clone are kept. */
	if (streq(narrow, "clone3") && twin == EXTENT_SOME)
		return;
	/* fork takes no flags, so it is no way round limits on them. */
	if (streq(narrow, "clone") && extent == EXTENT_SOME && !streq(wide, "clone3"))
		return;
	*vec_push(subjects) = xasprintf("%s (twin: %s)", narrow, wide);
}

static bool has_open_twins(struct analysis *analysis, string_list *subjects)
{
	array_each(group, twins)
		array_each(narrow, *group) {
			size_t before = subjects->count;

			array_each(wide, *group)
				if (subjects->count == before)
					compare_twins(analysis, *narrow, *wide, subjects);
		}
	return subjects->count;
}

static bool any_is_open(const struct analysis *analysis, const char *const *names,
			string_list *subjects)
{
	for (; *names; names++)
		vec_each(judged, &analysis->ceiling->abis)
			if (extent_on(analysis, judged->abi, *names) != EXTENT_NONE &&
			    !string_list_has(subjects, *names))
				string_list_add(subjects, *names);
	return subjects->count;
}

static bool allows_io_uring(struct analysis *analysis, string_list *subjects)
{
	static const char *const names[] = { "io_uring_setup", "io_uring_enter",
					     "io_uring_register", NULL };

	return any_is_open(analysis, names, subjects);
}

static bool allows_ptrace(struct analysis *analysis, string_list *subjects)
{
	static const char *const names[] = { "ptrace", "process_vm_writev", NULL };

	return any_is_open(analysis, names, subjects);
}

static bool has_undetermined(struct analysis *analysis, string_list *subjects)
{
	vec_each(judged, &analysis->ceiling->abis)
		vec_each(verdict, &judged->calls)
			if (verdict->undetermined && !string_list_has(subjects, verdict->name))
				string_list_add(subjects, verdict->name);
	return subjects->count;
}

static const struct check {
	struct rule rule;
	enum severity severity;
	bool (*applies)(struct analysis *analysis, string_list *subjects);
} checks[] = {
	{ { "no-arch-check", "The architecture is not checked",
	    "The architecture is never checked, so the same numbers pass as other calls on another ABI.",
	    "Kill every call of an architecture that the filter was not written for." },
	  SEVERITY_HIGH,
	  ignores_arch },
	{ { "x32-bypass", "x32 calls get round the filter",
	    "Calls that are denied or limited natively pass as x32 calls, if the kernel has x32 on.",
	    "Deny x32 calls, or give them the same rules." },
	  SEVERITY_HIGH,
	  has_x32_way },
	{ { "i386-bypass", "i386 calls get round the filter",
	    "Calls that are denied or limited natively pass as i386 calls, if the kernel has those on.",
	    "Deny i386 calls, or give them the same rules." },
	  SEVERITY_HIGH,
	  has_i386_way },
	{ { "arm-bypass", "32-bit arm calls get round the filter",
	    "Calls that are denied or limited natively pass from a 32-bit arm program.",
	    "Deny arm calls, or give them the same rules." },
	  SEVERITY_HIGH,
	  has_arm_way },
	{ { "default-allow", "The filter is a deny-list",
	    "Calls that are not listed pass, including those that later kernels add.",
	    "List the calls to allow, and deny the rest." },
	  SEVERITY_HIGH,
	  allows_by_default },
	{ { "upper-bits-bypass", "Upper bits get round a condition",
	    "A denied value passes once an upper bit is set: the filter compares 64 bits, and the kernel reads 32.",
	    "Mask the argument to 32 bits before comparing it." },
	  SEVERITY_HIGH,
	  trusts_upper_bits },
	{ { "io-uring-allowed", "io_uring is allowed",
	    "io_uring opens files, makes sockets and does I/O without passing any filter.",
	    "Deny the three io_uring calls." },
	  SEVERITY_MEDIUM,
	  allows_io_uring },
	{ { "ptrace-allowed", "ptrace is allowed",
	    "The thread can write to any process that it may trace, whatever that one's filter allows.",
	    "Deny ptrace and process_vm_writev." },
	  SEVERITY_MEDIUM,
	  allows_ptrace },
	{ { "undetermined", "Some calls could not be decided",
	    "The analysis hit a bound, or rules overlap and disagree. These calls count as allowed.",
	    "Simplify the rules on these calls." },
	  SEVERITY_MEDIUM,
	  has_undetermined },
	{ { "open-twin", "A denied call has an open twin",
	    "These calls are denied or limited, while twins that do the same job are open.",
	    "Give the twins the same rule." },
	  SEVERITY_LOW,
	  has_open_twins },
};

void analysis_add_findings(struct analysis *analysis)
{
	array_each(check, checks) {
		scoped(string_list_free) string_list subjects = { 0 };

		if (check->applies(analysis, &subjects))
			filter_finding_add(&analysis->ceiling->findings, &check->rule,
					   check->severity, &subjects);
	}
}
