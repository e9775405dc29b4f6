#include "kernel/doctor.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "host/privileges.h"
#include "kernel/kernel_types.h"

#define INITIAL_USER_NAMESPACE 0xeffffffdU
#define DESCRIPTORS_TO_LOAD 48
#define NO_SUCH_BPF_COMMAND 0xffff

void check_conclude(struct host_check *check, enum check_result result, const char *remedy,
		    const char *format, ...)
{
	va_list arguments;

	check->result = result;
	check->remedy = remedy;
	va_start(arguments, format);
	vsnprintf(check->detail, sizeof(check->detail), format, arguments);
	va_end(arguments);
}

static bool has_capability(unsigned int capability)
{
	return privileges_held() & CAPABILITY(capability);
}

static void check_capabilities(struct host_check *check)
{
	bool admin = has_capability(CAP_SYS_ADMIN);
	bool bpf = admin || has_capability(CAP_BPF), perfmon = admin || has_capability(CAP_PERFMON);
	struct stat user_namespace;

	if (!bpf || !perfmon)
		check_conclude(check, CHECK_FAILED,
			       "run it with sudo, or grant CAP_BPF and CAP_PERFMON",
			       "sandgauge lacks %s%s%s", bpf ? "" : "CAP_BPF",
			       bpf || perfmon ? "" : " and ", perfmon ? "" : "CAP_PERFMON");
	else if (stat("/proc/self/ns/user", &user_namespace) == 0 &&
		 user_namespace.st_ino != INITIAL_USER_NAMESPACE)
		check_conclude(
			check, CHECK_FAILED,
			"run it as the host's root, outside the user namespace",
			"sandgauge is in a user namespace, whose capabilities do not count for BPF");
	else
		check_conclude(check, CHECK_OK, NULL, "has %s",
			       admin ? "CAP_SYS_ADMIN" : "CAP_BPF and CAP_PERFMON");
}

/* Tried in a child, since the filter may kill. The kernel itself would reject the command. */
static bool bpf_is_filtered(void)
{
	int status;
	pid_t child;

	if (prctl(PR_GET_SECCOMP) <= 0)
		return false;
	child = fork();
	if (child == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		_exit(syscall(SYS_bpf, NO_SUCH_BPF_COMMAND, NULL, 0) < 0 && errno == EINVAL ? 0
											    : 1);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status == 0)
		return false;
	return WIFSIGNALED(status) || has_capability(CAP_BPF) || has_capability(CAP_SYS_ADMIN);
}

static void check_bpf_call(struct host_check *check)
{
	if (bpf_is_filtered())
		check_conclude(
			check, CHECK_FAILED,
			"allow bpf in the container's seccomp profile or the unit's SystemCallFilter=",
			"sandgauge itself runs under a seccomp filter that stops the bpf syscall");
	else if (syscall(SYS_bpf, NO_SUCH_BPF_COMMAND, NULL, 0) < 0 && errno == ENOSYS)
		check_conclude(check, CHECK_FAILED,
			       "run it on the host, on a kernel with CONFIG_BPF_SYSCALL",
			       "this kernel has no bpf syscall");
	else
		check_conclude(check, CHECK_OK, NULL, "the bpf syscall can be called");
}

static void check_btf(struct host_check *check)
{
	if (access(KERNEL_BTF, R_OK) == 0)
		check_conclude(check, CHECK_OK, NULL, "the kernel's BTF is at " KERNEL_BTF);
	else
		check_conclude(
			check, CHECK_FAILED,
			"boot a kernel built with CONFIG_DEBUG_INFO_BTF; in a container, mount /sys/kernel/btf",
			"the kernel's BTF type information is missing from " KERNEL_BTF);
}

static void check_lockdown(struct host_check *check)
{
	autobuffer struct buffer modes = { 0 };

	if (file_read("/sys/kernel/security/lockdown", 4096, &modes) < 0)
		check_conclude(check, CHECK_SKIPPED, NULL, "securityfs shows no lockdown setting");
	else if (strstr(buffer_text(&modes), "[confidentiality]"))
		check_conclude(
			check, CHECK_FAILED, "boot with lockdown=integrity",
			"kernel lockdown is in confidentiality mode, which forbids BPF to read the kernel");
	else
		check_conclude(check, CHECK_OK, NULL, "kernel lockdown lets BPF read the kernel");
}

/* Found by what the kernel has, since distributions backport. */
static void check_kernel_features(struct host_check *check)
{
	static const struct {
		const char *type, *feature;
		int kind;
	} features[] = {
		{ "bpf_iter_task", "task iterators", BTF_KIND_FUNC },
		{ "bpf_ringbuf_output", "ring buffers", BTF_KIND_FUNC },
		{ "bpf_task_storage_get", "task storage", BTF_KIND_FUNC },
		{ "bpf_task_pt_regs", "bpf_task_pt_regs", BTF_KIND_FUNC },
		{ "btf_trace_sys_enter", "syscall tracepoints", BTF_KIND_TYPEDEF },
	};
	struct btf *btf = btf__parse_raw(KERNEL_BTF);

	if (!btf) {
		check_conclude(check, CHECK_SKIPPED, NULL,
			       "kernel features cannot be read without BTF");
		return;
	}
	check_conclude(check, CHECK_OK, NULL,
		       "the kernel has task storage, iterators and ring buffers");
	array_each(needed, features)
		if (btf__find_by_name_kind(btf, needed->type, needed->kind) < 0)
			check_conclude(check, CHECK_FAILED,
				       "use Linux 5.15 or later, with CONFIG_BPF_EVENTS",
				       "this kernel lacks BPF support for %s", needed->feature);
	btf__free(btf);
}

void doctor_check_prerequisites(host_checks *checks)
{
	static const struct {
		const char *id;
		void (*run)(struct host_check *check);
	} prerequisites[] = {
		{ "capabilities", check_capabilities },
		{ "bpf-syscall", check_bpf_call },
		{ "btf", check_btf },
		{ "kernel", check_kernel_features },
		{ "lockdown", check_lockdown },
	};

	bpf_prepare();
	array_each(prerequisite, prerequisites) {
		struct host_check *check = vec_push(checks);

		check->id = prerequisite->id;
		prerequisite->run(check);
	}
}

int bpf_check_callable(void)
{
	return bpf_is_filtered() ? bpf_diagnose(-EPERM, "cannot use BPF") : 0;
}

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
							      const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

void bpf_prepare(void)
{
	libbpf_set_print(getenv("SANDGAUGE_DEBUG") ? print_libbpf : NULL);
}

/* libbpf takes a probe that found no descriptor for a missing feature, and fails later. */
static bool descriptors_are_short(void)
{
	int spare[DESCRIPTORS_TO_LOAD], opened = 0;
	bool are_short;

	while (opened < DESCRIPTORS_TO_LOAD && (spare[opened] = dup(STDERR_FILENO)) >= 0)
		opened++;
	are_short = opened < DESCRIPTORS_TO_LOAD && errno == EMFILE;
	while (opened)
		close(spare[--opened]);
	return are_short;
}

int bpf_diagnose(int rc, const char *doing)
{
	autovec host_checks checks = { 0 };

	doctor_check_prerequisites(&checks);
	vec_each(check, &checks)
		if (check->result == CHECK_FAILED)
			return fail_host(-rc, "%s: %s; %s", doing, check->detail, check->remedy);
	if (rc == -EMFILE || rc == -ENFILE || descriptors_are_short())
		return fail_host(EMFILE, "%s: %s; raise the limit with ulimit -n", doing,
				 strerror(rc == -ENFILE ? ENFILE : EMFILE));
	if (rc == -ENOMEM)
		return fail_host(ENOMEM, "%s: the kernel or our memory cgroup is out of memory",
				 doing);
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_probe_read_kernel,
				    NULL) == 0)
		return fail_host(
			-rc,
			"%s: kernel lockdown or a security module forbids BPF to read the kernel; boot with lockdown=integrity",
			doing);
	return fail_host(-rc, "%s: %s, though the prerequisites are met; %s", doing, strerror(-rc),
			 rc == -EPERM
				 ? "look for an SELinux or AppArmor denial in the audit log"
				 : "SANDGAUGE_DEBUG=1 shows the kernel's reason, for a bug report");
}
