#include "watch/list.h"

#include "cli/command.h"

struct settings {
	string_list runtime_roots;
};

static const struct option_spec options[] = {
	{ "runtime-root", 0, "DIR", &option_texts, offsetof(struct settings, runtime_roots),
	  "a --root of runc or crun, besides their defaults and Docker's and containerd's" },
	{ 0 },
};

static int run(const void *data, const struct invocation *call)
{
	scoped(inventory_free) struct inventory inventory = { 0 };
	const struct settings *settings = data;

	TRY(runtime_roots_check(&settings->runtime_roots));
	TRY(inventory_take(&settings->runtime_roots, &inventory));
	if (call->json)
		list_write_json(&inventory, call->out);
	else
		list_print(&inventory, call->out);
	return STATUS_DONE;
}

static const struct command list_command = {
	.name = "list",
	.position = 5,
	.summary = "list the sandboxes running on this host",
	.usage = "[--runtime-root DIR]...",
	.description =
		"Finds Firecracker, Cloud Hypervisor, libkrun, QEMU and any other holder of a KVM VM, "
		"gVisor, and containers. An engine is known by its file and by what its process "
		"holds, never by the name that it gives itself. Versions are read from the file or "
		"the package database; nothing is executed.",
	.examples =
		"# What runs here, and how much of it is under seccomp\n"
		"sudo sandgauge list\n"
		"# The PIDs of every QEMU\n"
		"sudo sandgauge list --json | jq '.sandboxes[] | select(.engine == \"qemu\").pid'\n",
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTRY_ADD(commands, list_command);
