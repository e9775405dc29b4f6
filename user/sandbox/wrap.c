#include "sandbox/wrap.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file_write.h"

#define STRING(number) #number
#define EXPANDED_STRING(number) STRING(number)

static int join_cgroup(const struct wrapping *wrapping)
{
	return control_file_write(wrapping->cgroup_procs, "0");
}

static int set_apparmor_profile(const struct wrapping *wrapping)
{
	autofree char *request = xasprintf("exec %s", wrapping->hardening.apparmor_profile);

	return control_file_write("/proc/thread-self/attr/apparmor/exec", request);
}

static int set_selinux_label(const struct wrapping *wrapping)
{
	return control_file_write("/proc/thread-self/attr/exec", wrapping->hardening.selinux_label);
}

/* Like PrivateUsers=, this maps our own user and group and no other. */
static int enter_user_namespace(const struct wrapping *wrapping)
{
	autofree char *users = xasprintf("%u %u 1", geteuid(), geteuid());
	autofree char *groups = xasprintf("%u %u 1", getegid(), getegid());

	(void)wrapping;
	if (unshare(CLONE_NEWUSER) < 0)
		return -errno;
	TRY(control_file_write("/proc/self/setgroups", "deny"));
	TRY(control_file_write("/proc/self/uid_map", users));
	return control_file_write("/proc/self/gid_map", groups);
}

/* The permitted set empties at exec, so what follows here still has its privileges. */
static int drop_capabilities(const struct wrapping *wrapping)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	(void)wrapping;
	for (int bit = 0; prctl(PR_CAPBSET_READ, bit) >= 0; bit++)
		if (prctl(PR_CAPBSET_DROP, bit) < 0)
			return -errno;
	if (syscall(SYS_capget, &header, sets) < 0)
		return -errno;
	array_each(set, sets)
		set->inheritable = 0;
	return syscall(SYS_capset, &header, sets) < 0 ? -errno : 0;
}

static int forbid_new_privileges(const struct wrapping *wrapping)
{
	(void)wrapping;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : 0;
}

static int load_filter(const struct wrapping *wrapping)
{
	const struct sock_fprog *program = &wrapping->hardening.seccomp_program;

	if (geteuid() != 0)
		TRY(forbid_new_privileges(wrapping));
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) < 0 ? -errno : 0;
}

/* In this order, since each step gives up something that an earlier one needs. */
static const struct step {
	enum layer layer;
	int (*apply)(const struct wrapping *wrapping);
	const char *unit_line;
} steps[] = {
	{ LAYER_PIDS_MAX, join_cgroup, "TasksMax=" EXPANDED_STRING(HARDENING_PIDS_MAX) },
	{ LAYER_APPARMOR, set_apparmor_profile, "AppArmorProfile=" REMEDY_PROFILE_NAME },
	{ LAYER_SELINUX, set_selinux_label, "SELinuxContext=" HARDENING_SELINUX_LABEL },
	{ LAYER_USER_NS, enter_user_namespace, "PrivateUsers=yes" },
	{ LAYER_CAP_DROP, drop_capabilities, "CapabilityBoundingSet=" },
	{ LAYER_NO_NEW_PRIVS, forbid_new_privileges, "NoNewPrivileges=yes" },
	{ LAYER_SECCOMP, load_filter, "SystemCallFilter=CALL..." },
};

int wrap_self(const struct wrapping *wrapping, enum layer *failed)
{
	array_each(step, steps) {
		int rc = hardening_has(&wrapping->hardening, step->layer) ? step->apply(wrapping)
									  : 0;

		if (rc < 0) {
			*failed = step->layer;
			return rc;
		}
	}
	return 0;
}

const char *wrap_remedy(enum layer layer)
{
	array_each(step, steps)
		if (step->layer == layer)
			return step->unit_line;
	return NULL;
}
