/* Docker, with whichever runtime its daemon is set up for. */
#include "adapters/docker/docker.h"
#include "adapters/drivers/host_search.h"

/* The daemon's PATH finds a bare name, and it need not agree with ours. */
static char *runtime_file(const struct client *client, const struct container *container)
{
	autojson cJSON *runtimes =
		front_end_info(client, ARGV("info", "--format={{json .Runtimes}}"));
	const char *path = json_string(json_object(runtimes, container->runtime), "path");

	return path ? process_runtime_file(container->pid, path) : NULL;
}

/* A suffix marks a distribution's build, which may have fixes that its number does not show. */
static char *runc_version(const struct client *client)
{
	autojson cJSON *components =
		front_end_info(client, ARGV("version", "--format={{json .Server.Components}}"));

	json_each(component, components) {
		const char *version = json_string(component, "Version") ?: "";

		if (streq(json_string(component, "Name"), "runc") && *version &&
		    !version[strspn(version, "0123456789.")])
			return xstrdup(version);
	}
	return NULL;
}

const struct front_end_spec docker_spec = {
	.program = "docker",
	.package = "docker.io",
	.variables = ARGV("HOME", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG",
			  "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"),
	.runtime_file = runtime_file,
	.runc_version = runc_version,
	.user_namespace = { LAYER_STACK_REDEPLOY, "\"userns-remap\" in daemon.json" },
};

static int start(struct sandbox *sandbox)
{
	return front_end_start(sandbox, &docker_spec);
}

static const struct adapter docker_adapter = {
	.name = "docker",
	.position = 40,
	.summary = "a new Docker container, or the running one that --container names",
	.takes = FRONT_END_TAKES,
	.efforts = { FRONT_END_EFFORTS },
	.native_layers = FRONT_END_LAYERS,
	.state_size = sizeof(struct front_end),
	.start = start,
	.processes = front_end_processes,
	.put = front_end_put,
	.run = front_end_run,
	.stop = front_end_stop,
	.sweep = front_end_sweep,
};
REGISTRY_ADD(adapters, docker_adapter);
