/* podman, with any runtime that it knows by name or is given the path of. */
#include "adapters/podman/podman.h"

static char *runtime_file(const struct client *client, const struct container *container)
{
	autofree char *option = xasprintf("--runtime=%s", container->runtime);
	autojson cJSON *runtime = NULL;
	const char *path;

	if (*container->runtime == '/')
		return xstrdup(container->runtime);
	runtime =
		front_end_info(client, ARGV(option, "info", "--format={{json .Host.OCIRuntime}}"));
	path = json_string(runtime, "path");
	return path ? xstrdup(path) : NULL;
}

const struct front_end_spec podman_spec = {
	.program = "podman",
	.package = "podman",
	.variables = ARGV("HOME", "XDG_RUNTIME_DIR", "CONTAINER_HOST", "CONTAINER_CONNECTION",
			  "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"),
	.runtime_is_global = true,
	.runtime_file = runtime_file,
	.user_namespace = { LAYER_STACK_TRIVIAL, "--userns auto, or --uidmap" },
};

static int start(struct sandbox *sandbox)
{
	return front_end_start(sandbox, &podman_spec);
}

static const struct adapter podman_adapter = {
	.name = "podman",
	.position = 41,
	.summary = "a new podman container, or the running one that --container names",
	.takes = FRONT_END_TAKES,
	.efforts = { FRONT_END_EFFORTS },
	.native_layers = FRONT_END_LAYERS | LAYER_BIT(LAYER_USER_NS),
	.state_size = sizeof(struct front_end),
	.start = start,
	.processes = front_end_processes,
	.put = front_end_put,
	.run = front_end_run,
	.stop = front_end_stop,
	.sweep = front_end_sweep,
};
REGISTRY_ADD(adapters, podman_adapter);
