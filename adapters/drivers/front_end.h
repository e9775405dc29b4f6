/* What Docker and podman share, which is nearly their whole command line. */
#pragma once

#include "adapters/drivers/client.h"
#include "adapters/drivers/guest_prefix.h"
#include "host/container.h"

/* A volume, so that a container with a read-only root can be given files too. */
#define FRONT_END_DIRECTORY "/.sandgauge"

struct front_end_spec {
	const char *program, *package;
	const char *const *variables; /* those that choose the engine and its storage */
	bool runtime_is_global;	      /* --runtime goes before the subcommand */
	/* The file of the container's OCI runtime, to be freed, or NULL. */
	char *(*runtime_file)(const struct client *client, const struct container *container);
	/* Optional. The release of runc that the daemon says it runs, to be freed, or NULL. */
	char *(*runc_version)(const struct client *client);
	struct layer_effort user_namespace;
};

/* The adapter's state. */
struct front_end {
	struct client client;
	struct container container;
	struct guest_prefix borrowed; /* the way into one that was running already */
	string_list exec_options;     /* for each command in it */
};

#define FRONT_END_TAKES                                                                    \
	(TAKES_BINARY | TAKES_ENGINE_ARGS | TAKES_RUNTIME | TAKES_IMAGE | TAKES_RUN_ARGS | \
	 TAKES_CONTAINER)

/* The layers that --stack can ask both for. */
#define FRONT_END_LAYERS                                                                    \
	(LAYER_BIT(LAYER_SECCOMP) | LAYER_BIT(LAYER_APPARMOR) | LAYER_BIT(LAYER_CAP_DROP) | \
	 LAYER_BIT(LAYER_NO_NEW_PRIVS) | LAYER_BIT(LAYER_PIDS_MAX))

/* The efforts that the two have in common, for the braces of `.efforts`. */
#define FRONT_END_EFFORTS                                                                   \
	[LAYER_SECCOMP] = { LAYER_STACK_POLICY, "--security-opt seccomp=PROFILE.json" },    \
	[LAYER_APPARMOR] = { LAYER_STACK_POLICY, "--security-opt apparmor=PROFILE" },       \
	[LAYER_SELINUX] = { LAYER_STACK_POLICY, "--security-opt label=type:TYPE" },         \
	[LAYER_CAP_DROP] = { LAYER_STACK_TRIVIAL, "--cap-drop ALL" },                       \
	[LAYER_NO_NEW_PRIVS] = { LAYER_STACK_TRIVIAL, "--security-opt no-new-privileges" }, \
	[LAYER_PIDS_MAX] = { LAYER_STACK_TRIVIAL, "--pids-limit N" }

/* The JSON that a subcommand prints, or NULL on any failure. */
cJSON *front_end_info(const struct client *client, const char *const *words);

/* The steps of front_end_start(), for an adapter that has more to do between them. */
int front_end_open(struct sandbox *sandbox, const struct front_end_spec *spec);
/* Named sandbox->id, with the probe as its only program. A NULL image is an empty one. */
int front_end_launch(struct sandbox *sandbox, const struct front_end_spec *spec, const char *image,
		     const string_list *run_args);
/* Set sandbox->borrowed first, unless it is from front_end_launch(). */
int front_end_attach(struct sandbox *sandbox, const struct front_end_spec *spec, const char *name);
/* Runs a call that creates something, once that is noted for front_end_sweep() under this key. */
int front_end_create(struct sandbox *sandbox, struct client_call *call, const char *note);

/* For struct adapter. */
int front_end_start(struct sandbox *sandbox, const struct front_end_spec *spec);
int front_end_processes(struct sandbox *sandbox, host_processes *found);
int front_end_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		  char **guest_path);
int front_end_run(struct sandbox *sandbox, const struct guest_command *command,
		  struct child_result *result);
void front_end_stop(struct sandbox *sandbox);
int front_end_sweep(const char *directory);
