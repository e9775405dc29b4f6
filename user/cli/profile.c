#include <strings.h>

#include "base/buffer.h"
#include "cli/command.h"
#include "model/trace_document.h"
#include "seccomp/profile.h"

enum format {
	FORMAT_OCI,
	FORMAT_FIRECRACKER,
	FORMAT_SYSTEMD,
};

struct settings {
	const char *format, *launcher, *denial;
	string_list comms;
};

/* A table ends with a NULL name. */
struct choice {
	const char *name;
	uint32_t value;
};

static const struct choice formats[] = {
	{ "oci", FORMAT_OCI },
	{ "firecracker", FORMAT_FIRECRACKER },
	{ "systemd", FORMAT_SYSTEMD },
	{ 0 },
};

static const struct choice launchers[] = {
	{ "runtime", LAUNCHER_RUNTIME },
	{ "no-new-privs", LAUNCHER_NO_NEW_PRIVS },
	{ "exec", LAUNCHER_EXEC },
	{ "none", LAUNCHER_NONE },
	{ 0 },
};

static const struct choice denials[] = {
	{ "eperm", SECCOMP_RET_ERRNO | EPERM },
	{ "enosys", SECCOMP_RET_ERRNO | ENOSYS },
	{ "kill", SECCOMP_RET_KILL_PROCESS },
	{ "trap", SECCOMP_RET_TRAP },
	{ "log", SECCOMP_RET_LOG },
	{ 0 },
};

static const enum launcher usual_launchers[] = {
	[FORMAT_OCI] = LAUNCHER_RUNTIME,
	[FORMAT_FIRECRACKER] = LAUNCHER_NONE,
	[FORMAT_SYSTEMD] = LAUNCHER_EXEC,
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT", &option_text, FIELD(format),
	  "oci (the default; also for Docker and podman), firecracker or systemd" },
	{ "launcher", 0, "KIND", &option_text, FIELD(launcher),
	  "add the calls of what installs the filter: runtime (the default for oci), no-new-privs (a runtime with that setting, which needs fewer), exec or none" },
	{ "deny-with", 0, "ACTION", &option_text, FIELD(denial),
	  "what all other calls get: eperm (the default), enosys, kill, trap (the default for firecracker) or log" },
	{ "comm", 0, "NAME", &option_texts, FIELD(comms),
	  "use only the processes of this name; repeatable" },
	{ 0 },
};

/* Leaves the value as it is where the option was not given. */
static int choose(const char *option, const char *text, const struct choice *choices,
		  uint32_t *value)
{
	autobuffer struct buffer names = { 0 };

	if (!text)
		return 0;
	for (; choices->name; choices++) {
		if (strcasecmp(choices->name, text) == 0) {
			*value = choices->value;
			return 0;
		}
		buffer_printf(&names, "%s%s", names.size ? ", " : "", choices->name);
	}
	return fail_input(EINVAL, "--%s: '%s' is not one of %s", option, text, buffer_text(&names));
}

static int add_traces(struct profile *profile, const string_list *paths)
{
	if (!paths->count)
		return fail_input(
			EINVAL,
			"give at least one trace, as 'sandgauge trace -o TRACE.json' saves it");
	vec_each(path, paths) {
		autotrace struct trace trace = { 0 };

		TRY(trace_load(*path, &trace));
		TRY(profile_add_trace(profile, &trace, *path));
	}
	if (!profile->all.syscalls.count)
		return fail_input(EINVAL,
				  "the traces hold no calls%s, so there is nothing to allow",
				  profile->comms->count ? " of a process with that name" : "");
	return 0;
}

static void write_systemd(const struct invocation *call, const struct profile *profile)
{
	scoped(string_list_free) string_list lines = { 0 };
	struct json_writer json = { .out = call->out };

	profile_systemd_lines(profile, &lines);
	if (call->json) {
		json_open_object(&json, NULL);
		json_put_strings(&json, "Service", &lines);
		json_close_object(&json);
		return;
	}
	fputs("[Service]\n", call->out);
	vec_each(line, &lines)
		fprintf(call->out, "%s\n", *line);
}

static void write_firecracker(struct json_writer *json, const struct profile *profile)
{
	for (enum thread_category category = 0; category < CATEGORY_COUNT; category++)
		if (counts_empty(&profile->by_category[category]))
			notice("warning: no %s thread made a call, so its filter allows next to nothing",
			       thread_category_name(category));
	profile_write_firecracker(json, NULL, profile);
}

static int run(const void *parsed, const struct invocation *call)
{
	const struct settings *settings = parsed;
	autoprofile struct profile profile = { .comms = &settings->comms };
	struct json_writer json = { .out = call->out };
	uint32_t format = FORMAT_OCI, launcher;

	TRY(choose("format", settings->format, formats, &format));
	launcher = usual_launchers[format];
	TRY(choose("launcher", settings->launcher, launchers, &launcher));
	profile.launcher = launcher;
	TRY(choose("deny-with", settings->denial, denials, &profile.denial));
	if (format == FORMAT_SYSTEMD &&
	    (profile.denial == SECCOMP_RET_TRAP || profile.denial == SECCOMP_RET_LOG))
		return fail_input(EINVAL, "--deny-with: systemd has only eperm, enosys and kill");
	TRY(add_traces(&profile, &call->operands));
	vec_each(warning, &profile.warnings)
		notice("warning: %s", *warning);
	if (format == FORMAT_SYSTEMD)
		write_systemd(call, &profile);
	else if (format == FORMAT_FIRECRACKER)
		write_firecracker(&json, &profile);
	else
		profile_write_oci(&json, NULL, &profile);
	return STATUS_DONE;
}

static const struct command profile_command = {
	.name = "profile",
	.position = 40,
	.summary = "make a least-privilege seccomp profile from traces",
	.usage = "TRACE.json... [OPTION...]",
	.description =
		"Allows each call that the kernel ran in any of the traces, and the few that are needed "
		"to launch, resume and end a program. A path that no trace took will fail under the "
		"profile, so trace start-up, load and shutdown.",
	.examples = "# A profile for runc, Docker or podman\n"
		    "sandgauge profile start.json load.json -o seccomp.json\n"
		    "# A filter for each of Firecracker's thread categories\n"
		    "sandgauge profile vmm.json --format firecracker\n"
		    "# A drop-in for a systemd service\n"
		    "sandgauge profile service.json --format systemd\n",
	.options = options,
	.settings_size = sizeof(struct settings),
	.takes_operands = true,
	.run = run,
};
REGISTRY_ADD(commands, profile_command);
