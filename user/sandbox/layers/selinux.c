/* A confined SELinux domain, on a host that enforces. */
#include "base/file_write.h"
#include "sandbox/posture.h"

#define ENFORCE_FILE "sys/fs/selinux/enforce"

static const char *host_lacks(struct host_posture *host)
{
	autofree char *enforce = posture_file(host->root, ENFORCE_FILE);

	return enforce ? NULL : "SELinux is not enabled on this host";
}

static bool is_enforcing(const char *root)
{
	autofree char *enforce = posture_file(root, ENFORCE_FILE);

	return streq(enforce, "1");
}

/* The domains that the reference, Fedora and container policies leave all but unrestricted. */
static bool is_unconfined_type(const char *type)
{
	static const char *const types[] = {
		"spc_t",     "container_runtime_t",
		"docker_t",  "kernel_t",
		"init_t",    "initrc_t",
		"sysadm_t",  "virtd_t",
		"kubelet_t", "rpm_script_t",
	};

	array_each(known, types)
		if (streq(type, *known))
			return true;
	return strstr(type, "unconfined");
}

/* A context is USER:ROLE:TYPE[:LEVEL], or "kernel" while no policy is loaded. */
static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	autofree char *context = thread->host->lacks[LAYER_SELINUX]
					 ? NULL
					 : posture_file(thread->directory, "attr/current");
	char *rest = context, *type = NULL;

	if (!context)
		return layer_says(value, STATE_UNKNOWN, "an unreadable context");
	buffer_printf(value, "%s", context);
	for (int field = 0; field < 3; field++)
		type = strsep(&rest, ":");
	if (!type || is_unconfined_type(type))
		return layer_says(value, STATE_OFF, ", which is unconfined");
	return is_enforcing(thread->host->root)
		       ? STATE_ON
		       : layer_says(value, STATE_OFF, ", on a permissive host");
}

static int load_policy(const char *directory, struct hardening *hardening)
{
	(void)directory;
	if (!is_enforcing(""))
		return fail_host(ENOTSUP, "SELinux is permissive on this host");
	hardening->selinux_label = HARDENING_SELINUX_LABEL;
	/* Writing here only asks whether the loaded policy has the context. */
	return control_file_write("/sys/fs/selinux/context", HARDENING_SELINUX_LABEL);
}

static int wrap(const struct hardening *hardening)
{
	return control_file_write("/proc/thread-self/attr/exec", hardening->selinux_label);
}

static const struct layer_type selinux_layer = {
	.id = LAYER_SELINUX,
	.name = "selinux",
	.needs_policy = true,
	.host_lacks = host_lacks,
	.read = read_thread,
	.load_policy = load_policy,
	.wrap = wrap,
	.wrap_position = 30,
	.remedy = "SELinuxContext=" HARDENING_SELINUX_LABEL,
};
REGISTRY_ADD(layers, selinux_layer);
