/* An AppArmor profile. The one that we try is named after a run directory, and goes with it. */
#include "base/file_write.h"
#include "sandbox/posture.h"
#include "sandbox/run_directory.h"

#define REMOVAL_FILE "/sys/kernel/security/apparmor/.remove"
#define LABEL_LIMIT 256

static const char *host_lacks(struct host_posture *host)
{
	autofree char *enabled = posture_file(host->root, "sys/module/apparmor/parameters/enabled");

	return streq(enabled, "Y") ? NULL : "AppArmor is not enabled on this host";
}

static char *label_of(const struct thread_files *thread)
{
	autofree char *reported = proc_status_field(thread->status, "AppArmor");
	char *label;

	if (!thread->directory)
		return reported && *reported ? xstrndup(reported, LABEL_LIMIT) : NULL;
	if (thread->host->lacks[LAYER_APPARMOR])
		return NULL;
	/* With stacked LSMs attr/current is the first one's, so AppArmor's own file comes first. */
	label = posture_file(thread->directory, "attr/apparmor/current");
	if (label || !thread->host->lacks[LAYER_SELINUX])
		return label;
	return posture_file(thread->directory, "attr/current");
}

/* A label is "unconfined", or names joined by //& and followed by their mode. */
static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	autofree char *label = label_of(thread);

	if (!label)
		return layer_says(value, STATE_UNKNOWN, "an unreadable label");
	buffer_printf(value, "%s", label);
	if (ends_with(label, " (enforce)") || ends_with(label, " (kill)"))
		return STATE_ON;
	if (ends_with(label, " (complain)"))
		return layer_says(value, STATE_OFF, ", which only logs");
	if (streq(label, "unconfined") || ends_with(label, " (unconfined)"))
		return STATE_OFF;
	return layer_says(value, STATE_UNKNOWN, ", which may not enforce");
}

/* Loose on purpose: the question is whether an engine can be confined, not how tightly. */
static char *policy_text(const char *name)
{
	return xasprintf(
		"profile %s flags=(attach_disconnected,mediate_deleted) {\n"
		"  file, network, unix, capability, signal, ptrace, mount, umount, pivot_root,\n"
		"  deny capability sys_module, deny capability sys_boot,\n"
		"  deny /proc/{kcore,sysrq-trigger} rw, deny /sys/{firmware,kernel/security}/** w,\n"
		"}\n",
		name);
}

static int load_policy(const char *directory, struct hardening *hardening)
{
	autofree char *text = policy_text(run_directory_id(directory));
	struct child_spec parser = {
		.argv = ARGV("apparmor_parser", "--add", "--skip-cache", "--quiet"),
		.input = text,
		.input_size = strlen(text),
	};

	hardening->apparmor_profile = run_directory_id(directory);
	TRY(run_note_write(directory, "apparmor", ""));
	return child_run_checked(&parser, NULL);
}

static int sweep(const char *directory)
{
	autofree char *noted = run_note_read(directory, "apparmor");
	int rc = noted ? control_file_write(REMOVAL_FILE, run_directory_id(directory)) : 0;

	/* A user who may not remove a profile could not have loaded one. */
	return rc == -ENOENT || rc == -EACCES ? 0 : rc;
}

static int wrap(const struct hardening *hardening)
{
	autofree char *request = xasprintf("exec %s", hardening->apparmor_profile);

	return control_file_write("/proc/thread-self/attr/apparmor/exec", request);
}

static const struct layer_type apparmor_layer = {
	.id = LAYER_APPARMOR,
	.name = "apparmor",
	.needs_policy = true,
	.host_lacks = host_lacks,
	.read = read_thread,
	.load_policy = load_policy,
	.sweep = sweep,
	.policy_text = policy_text,
	.wrap = wrap,
	.wrap_position = 20,
	.remedy = "AppArmorProfile=" REMEDY_PROFILE_NAME,
};
REGISTRY_ADD(layers, apparmor_layer);
