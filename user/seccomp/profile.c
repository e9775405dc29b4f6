#include "seccomp/profile.h"

#include "base/string_set.h"
#include "model/ioctl_names.h"
#include "seccomp/ceiling.h"
#include "seccomp/formats.h"

#define SYSTEMD_LINE_WIDTH 100

/* The kernel makes a thread call the first two, and a trace often ends before the last two. */
static const char *const always_needed[] = { "restart_syscall", "rt_sigreturn", "exit",
					     "exit_group", NULL };

/* Each launcher's calls, beyond those of the next. Those of runc's Go runtime are among them. */
static const char *const *const launcher_calls[LAUNCHER_NONE] = {
	[LAUNCHER_RUNTIME] =
		(const char *const[]){ "capget", "capset", "chdir", "faccessat2", "fchown",
				       "getcwd", "getppid", "prctl", "read", "setgid", "setgroups",
				       "setresgid", "setresuid", "setuid", NULL },
	[LAUNCHER_NO_NEW_PRIVS] =
		(const char *const[]){ "close", "epoll_ctl", "epoll_pwait", "fcntl", "fstat",
				       "fstatfs", "futex", "getdents64", "getpid", "madvise",
				       "mmap", "nanosleep", "newfstatat", "openat",
				       "rt_sigprocmask", "sched_yield", "tgkill", "write", NULL },
	[LAUNCHER_EXEC] = (const char *const[]){ "execve", NULL },
};

/* Names that give away a container runtime's own set-up in a trace. */
static const char *const setup_calls[] = { "pivot_root", "setns" };

enum thread_category thread_category(const char *comm)
{
	if (strstr(comm, "vcpu") || starts_with(comm, "CPU "))
		return CATEGORY_VCPU;
	return streq(comm, "fc_api") || streq(comm, "api") ? CATEGORY_API : CATEGORY_VMM;
}

const char *thread_category_name(enum thread_category category)
{
	static const char *const names[] = { "vmm", "api", "vcpu" };

	return names[category];
}

void profile_free(struct profile *profile)
{
	counts_free(&profile->all);
	array_each(counts, profile->by_category)
		counts_free(counts);
	string_list_free(&profile->warnings);
}

static bool row_ran(const struct syscall_row *row)
{
	return outcomes_reached(&row->n) || row->in_flight_at_start;
}

static void warn_of_names(struct profile *profile, const char *trace, const char *problem,
			  const string_list *names)
{
	struct buffer text = { 0 };

	if (!names->count)
		return;
	buffer_printf(&text, "%s: %s:", trace, problem);
	vec_each(name, names)
		buffer_printf(&text, " %s", *name);
	*vec_push(&profile->warnings) = text.data;
}

static void warn_of_calls(struct profile *profile, const struct counts *counts, const char *trace)
{
	scoped(string_list_free) string_list stopped = { 0 }, unnamed = { 0 }, setup = { 0 },
					     rings = { 0 };

	vec_each(row, &counts->syscalls) {
		struct short_text label =
			call_label(&(struct call){ row->abi, row->nr }, profile->native);

		if (!row_ran(row) && row->n.denied)
			string_set_add(&stopped, label.text);
		if (!row_ran(row))
			continue;
		if (!syscall_name(row->abi, row->nr))
			string_set_add(&unnamed, label.text);
		if (starts_with(label.text, "io_uring_"))
			string_set_add(&rings, label.text);
		array_each(name, setup_calls)
			if (streq(label.text, *name))
				string_set_add(&setup, label.text);
	}
	warn_of_names(profile, trace, "left out, as they were always denied", &stopped);
	warn_of_names(profile, trace, "left out, as a profile can only list names", &unnamed);
	warn_of_names(profile, trace, "no filter sees the work that goes through these", &rings);
	warn_of_names(profile, trace,
		      "this looks like a runtime's own set-up, whose calls are now allowed too",
		      &setup);
}

static void warn_of_gaps(struct profile *profile, const struct trace *trace, const char *name)
{
	if (!trace->start_observed)
		*vec_push(&profile->warnings) = xasprintf(
			"%s: start-up was not observed, so the profile may lack calls that only starting needs",
			name);
	if (!trace_complete(trace) || trace->selection)
		*vec_push(&profile->warnings) = xasprintf(
			"%s: the trace is incomplete, so the profile may lack calls that were made",
			name);
}

int profile_add_trace(struct profile *profile, const struct trace *trace, const char *name)
{
	scoped(counts_free) struct counts chosen = { 0 };

	if (profile->traces++ && profile->native != trace->native_abi)
		return fail_input(EINVAL, "%s was traced on %s, and the earlier traces on %s", name,
				  abi_name(trace->native_abi), abi_name(profile->native));
	profile->native = trace->native_abi;
	vec_each(process, &trace->processes) {
		if (profile->comms && profile->comms->count &&
		    !string_list_has(profile->comms, process->comm))
			continue;
		vec_each(thread, &process->threads) {
			counts_add(&chosen, &thread->counts);
			counts_add(&profile->by_category[thread_category(thread->comm)],
				   &thread->counts);
		}
	}
	counts_add(&profile->all, &chosen);
	warn_of_gaps(profile, trace, name);
	warn_of_calls(profile, &chosen, name);
	return 0;
}

/* What a profile lets through. */
struct allowance {
	bool abis[ABI_COUNT];
	string_list traced, added;
};

static void allowance_free(struct allowance *allowance)
{
	string_list_free(&allowance->traced);
	string_list_free(&allowance->added);
}

static void add_untraced(struct allowance *allowance, const char *const *names)
{
	for (; *names; names++)
		if (!string_set_has(&allowance->traced, *names))
			string_set_add(&allowance->added, *names);
}

static void allowance_make(const struct profile *profile, const struct counts *counts,
			   bool native_only, struct allowance *allowance)
{
	allowance->abis[profile->native] = true;
	vec_each(row, &counts->syscalls) {
		const char *name = syscall_name(row->abi, row->nr);

		if (!name || !row_ran(row) || call_is_exempt(row->abi, name) ||
		    (native_only && row->abi != profile->native))
			continue;
		allowance->abis[row->abi] = true;
		string_set_add(&allowance->traced, name);
	}
	add_untraced(allowance, always_needed);
	if (allowance->abis[ABI_I386] || allowance->abis[ABI_ARM])
		add_untraced(allowance, (const char *const[]){ "sigreturn", NULL });
	for (enum launcher launcher = profile->launcher; launcher < LAUNCHER_NONE; launcher++)
		add_untraced(allowance, launcher_calls[launcher]);
}

static void allowance_names(const struct allowance *allowance, string_list *names)
{
	vec_each(name, &allowance->traced)
		string_set_add(names, *name);
	vec_each(name, &allowance->added)
		string_set_add(names, *name);
}

static uint32_t denial_or(const struct profile *profile, uint32_t usual)
{
	return profile->denial ?: usual;
}

static bool is_errno(uint32_t action)
{
	return (action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO;
}

static void write_oci_rule(struct json_writer *json, const string_list *names, const char *comment)
{
	if (!names->count)
		return;
	json_open_object(json, NULL);
	json_put_string(json, "comment", comment);
	json_put_string(json, "action", oci_action_name(SECCOMP_RET_ALLOW));
	json_put_strings(json, "names", names);
	json_close_object(json);
}

void profile_write_oci(struct json_writer *json, const char *key, const struct profile *profile)
{
	scoped(allowance_free) struct allowance allowance = { 0 };
	uint32_t denial = denial_or(profile, SECCOMP_RET_ERRNO | EPERM);

	allowance_make(profile, &profile->all, false, &allowance);
	json_open_object(json, key);
	json_put_string(json, "defaultAction", oci_action_name(denial));
	if (is_errno(denial))
		json_put_u64(json, "defaultErrnoRet", denial & SECCOMP_RET_DATA);
	json_open_array(json, "architectures");
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (allowance.abis[abi])
			json_put_string(json, NULL, oci_arch_name(abi));
	json_close_array(json);
	json_open_array(json, "syscalls");
	write_oci_rule(json, &allowance.traced, "traced");
	write_oci_rule(json, &allowance.added,
		       "not traced, but needed to launch, resume or end a program");
	json_close_array(json);
	json_close_object(json);
}

static void write_request_rule(struct json_writer *json, enum abi abi, uint32_t request)
{
	json_open_row(json, NULL);
	json_put_string(json, "syscall", "ioctl");
	json_open_array(json, "args");
	json_open_object(json, NULL);
	json_put_u64(json, "index", 1);
	json_put_string(json, "type", "dword");
	json_put_string(json, "op", "eq");
	json_put_u64(json, "val", request);
	json_put_string(json, "comment", ioctl_label(abi, request).text);
	json_close_object(json);
	json_close_array(json);
	json_close_object(json);
}

/* False where the trace does not give the request of every ioctl, which must then stay open. */
static bool write_request_rules(struct json_writer *json, enum abi abi, const struct counts *counts)
{
	uint64_t calls = 0, known = 0;

	vec_each(row, &counts->syscalls)
		if (streq(syscall_name(row->abi, row->nr), "ioctl"))
			calls += outcomes_reached(&row->n);
	vec_each(row, &counts->ioctls)
		known += outcomes_reached(&row->n);
	if (!known || known < calls)
		return false;
	vec_each(row, &counts->ioctls)
		if (outcomes_reached(&row->n))
			write_request_rule(json, abi, row->request);
	return true;
}

static void write_category(struct json_writer *json, const struct profile *profile,
			   enum thread_category category)
{
	scoped(allowance_free) struct allowance allowance = { 0 };
	scoped(string_list_free) string_list names = { 0 };
	const struct counts *counts = &profile->by_category[category];
	uint32_t denial = denial_or(profile, SECCOMP_RET_TRAP);

	allowance_make(profile, counts, true, &allowance);
	allowance_names(&allowance, &names);
	json_open_object(json, thread_category_name(category));
	if (is_errno(denial)) {
		json_open_row(json, "default_action");
		json_put_u64(json, firecracker_action_name(denial), denial & SECCOMP_RET_DATA);
		json_close_object(json);
	} else {
		json_put_string(json, "default_action", firecracker_action_name(denial));
	}
	json_put_string(json, "filter_action", firecracker_action_name(SECCOMP_RET_ALLOW));
	json_open_array(json, "filter");
	vec_each(name, &names) {
		if (streq(*name, "ioctl") && write_request_rules(json, profile->native, counts))
			continue;
		json_open_row(json, NULL);
		json_put_string(json, "syscall", *name);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

void profile_write_firecracker(struct json_writer *json, const char *key,
			       const struct profile *profile)
{
	json_open_object(json, key);
	for (enum thread_category category = 0; category < CATEGORY_COUNT; category++)
		write_category(json, profile, category);
	json_close_object(json);
}

void profile_systemd_lines(const struct profile *profile, string_list *lines)
{
	static const char *const arch_names[ABI_COUNT] = { "x86-64", "x86", "x32", "arm64", "arm" };
	scoped(allowance_free) struct allowance allowance = { 0 };
	scoped(string_list_free) string_list names = { 0 };
	uint32_t denial = denial_or(profile, SECCOMP_RET_ERRNO | EPERM);
	struct buffer line = { 0 };

	allowance_make(profile, &profile->all, false, &allowance);
	allowance_names(&allowance, &names);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (allowance.abis[abi])
			buffer_printf(&line, "%s%s", line.size ? " " : "SystemCallArchitectures=",
				      arch_names[abi]);
	*vec_push(lines) = take(line).data;
	if (is_errno(denial))
		*vec_push(lines) = xasprintf("SystemCallErrorNumber=%s",
					     strerrorname_np(denial & SECCOMP_RET_DATA));
	vec_each(name, &names) {
		if (line.size + strlen(*name) >= SYSTEMD_LINE_WIDTH)
			*vec_push(lines) = take(line).data;
		buffer_printf(&line, "%s%s", line.size ? " " : "SystemCallFilter=", *name);
	}
	*vec_push(lines) = line.data;
}

int profile_compile(const struct profile *profile, filter_program *program)
{
	scoped(policy_free) struct policy policy = {
		profile->native, .default_action = denial_or(profile, SECCOMP_RET_ERRNO | EPERM)
	};
	scoped(allowance_free) struct allowance allowance = { 0 };
	scoped(string_list_free) string_list names = { 0 }, left_out = { 0 };

	allowance_make(profile, &profile->all, false, &allowance);
	allowance_names(&allowance, &names);
	memcpy(policy.serves, allowance.abis, sizeof(policy.serves));
	vec_each(name, &names)
		policy_add(&policy, syscall_find(*name), SECCOMP_RET_ALLOW);
	TRY(policy_compile(&policy, program, &left_out));
	vec_each(name, &left_out)
		notice("this libseccomp cannot name %s, so the filter denies it", *name);
	return 0;
}
