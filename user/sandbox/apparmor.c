#include "sandbox/apparmor.h"

#include "base/child.h"
#include "base/file_write.h"
#include "sandbox/run_directory.h"

#define REMOVAL_FILE "/sys/kernel/security/apparmor/.remove"

/* Loose on purpose: the question is whether an engine can be confined, not how tightly. */
char *apparmor_profile_text(const char *name)
{
	return xasprintf(
		"profile %s flags=(attach_disconnected,mediate_deleted) {\n"
		"  file, network, unix, capability, signal, ptrace, mount, umount, pivot_root,\n"
		"  deny capability sys_module, deny capability sys_boot,\n"
		"  deny /proc/{kcore,sysrq-trigger} rw, deny /sys/{firmware,kernel/security}/** w,\n"
		"}\n",
		name);
}

int apparmor_load(const char *directory)
{
	autofree char *text = apparmor_profile_text(run_directory_id(directory));
	struct child_spec parser = {
		.argv = ARGV("apparmor_parser", "--add", "--skip-cache", "--quiet"),
		.input = text,
		.input_size = strlen(text),
	};

	TRY(run_note_write(directory, "apparmor", ""));
	return child_run_checked(&parser, NULL);
}

int apparmor_unload(const char *directory)
{
	autofree char *noted = run_note_read(directory, "apparmor");
	int rc = noted ? control_file_write(REMOVAL_FILE, run_directory_id(directory)) : 0;

	/* A user who may not remove a profile could not have loaded one. */
	return rc == -ENOENT || rc == -EACCES ? 0 : rc;
}
