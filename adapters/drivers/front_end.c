#include "adapters/drivers/front_end.h"

#include "base/file_write.h"
#include "base/phrase.h"
#include "host/discover/engine.h"
#include "sandbox/run_directory.h"

#define EMPTY_TAR_SIZE 1024

static char *image_name(const char *id)
{
	return xasprintf("localhost/%s:empty", id);
}

cJSON *front_end_info(const struct client *client, const char *const *words)
{
	scoped(child_result_free) struct child_result result = { 0 };
	cJSON *info = NULL;

	if (client_run(client, words, &result) == 0)
		json_parse(buffer_text(&result.out), result.out.size, &info);
	return info;
}

int front_end_open(struct sandbox *sandbox, const struct front_end_spec *spec)
{
	struct client *client = &((struct front_end *)sandbox->state)->client;
	const struct sandbox_options *options = &sandbox->options;
	char *program = NULL;

	if (options->container && (options->image || options->runtime || options->run_args.count))
		return fail_input(EINVAL, "--container names one that is running already, so "
					  "--image, --runtime and --run-arg cannot apply");
	TRY(sandbox_find_program(sandbox, spec->program, spec->package, &program));
	*vec_push(&client->words) = program;
	vec_each(word, &options->engine_args)
		string_list_add(&client->words, *word);
	if (options->runtime && spec->runtime_is_global)
		*vec_push(&client->words) = xasprintf("--runtime=%s", options->runtime);
	sandbox->efforts[LAYER_USER_NS] = spec->user_namespace;
	client_keep_variables(client, spec->variables);
	client->timeout = options->timeout;
	TRY(client_note(client, sandbox->directory));
	/* An engine that is not there must not be noted as holding something of ours. */
	return options->container ? 0 : client_run(client, ARGV("version"), NULL);
}

/* An engine finishes what it was asked even if its client dies, so Ctrl-C waits for these. */
int front_end_create(struct sandbox *sandbox, struct client_call *call, const char *note)
{
	int rc;

	call->spec.uninterruptible = true;
	TRY(run_note_write(sandbox->directory, note, "asked"));
	rc = child_run_checked(&call->spec, NULL);
	if (rc == -ECHILD && (strcasestr(error_message(), "no such image") ||
			      strstr(error_message(), "image not known")))
		return fail_input(ENOENT, "%s; pull it first", error_message());
	return rc;
}

/* The probe is static, so an image with nothing in it will do, and nothing is downloaded. */
static int import_empty_image(struct sandbox *sandbox, const struct client *client,
			      const char *name)
{
	static const char empty_tar[EMPTY_TAR_SIZE];
	autofree char *path = xasprintf("%s/empty.tar", sandbox->directory);
	autofree char *label = xasprintf("--change=LABEL sandgauge=%s", sandbox->id);
	autocall struct client_call call;

	client_call_begin(&call, client, ARGV("import", label, path, name));
	TRY(file_create(path, 0600, empty_tar, sizeof(empty_tar)));
	return front_end_create(sandbox, &call, "image");
}

static int add_layers(const struct sandbox *sandbox, string_list *options)
{
	const struct hardening *hardening = &sandbox->hardening;

	if (hardening_has(hardening, LAYER_SECCOMP)) {
		autofree char *path = xasprintf("%s/seccomp.json", sandbox->directory);

		TRY(file_create(path, 0644, hardening->seccomp_profile,
				strlen(hardening->seccomp_profile)));
		*vec_push(options) = xasprintf("--security-opt=seccomp=%s", path);
	}
	if (hardening_has(hardening, LAYER_APPARMOR))
		*vec_push(options) =
			xasprintf("--security-opt=apparmor=%s", hardening->apparmor_profile);
	if (hardening_has(hardening, LAYER_USER_NS) &&
	    sandbox->adapter->native_layers & LAYER_BIT(LAYER_USER_NS))
		*vec_push(options) =
			xasprintf("--uidmap=0:%d:%d", HARDENING_FIRST_ID, HARDENING_ID_COUNT);
	if (hardening_has(hardening, LAYER_CAP_DROP))
		string_list_add(options, "--cap-drop=ALL");
	if (hardening_has(hardening, LAYER_NO_NEW_PRIVS))
		string_list_add(options, "--security-opt=no-new-privileges");
	if (hardening_has(hardening, LAYER_PIDS_MAX))
		*vec_push(options) = xasprintf("--pids-limit=%d", HARDENING_PIDS_MAX);
	return 0;
}

/* Nobody who chooses the container's mounts can guess it, and put a program of theirs there. */
static char *guest_file(const struct sandbox *sandbox, const char *name)
{
	return xasprintf(FRONT_END_DIRECTORY "/%s-%s", name, sandbox->id);
}

static int create(struct sandbox *sandbox, const struct front_end_spec *spec,
		  const struct client *client, const char *image, const string_list *run_args)
{
	scoped(string_list_free) string_list options = { 0 };
	autofree char *probe = guest_file(sandbox, "sandgauge-probe");
	autocall struct client_call call;

	client_call_begin(&call, client, ARGV("create"));
	if (sandbox->options.runtime && !spec->runtime_is_global)
		*vec_push(&options) = xasprintf("--runtime=%s", sandbox->options.runtime);
	if (run_args == &sandbox->options.run_args && !sandbox->options.image)
		client_lend_tools(sandbox, &options);
	TRY(add_layers(sandbox, &options));
	client_call_add_run_args(&call, run_args);
	client_call_add_list(&call, &options);
	/* After the user's options, which therefore cannot rename what we must remove. */
	client_call_add(&call,
			ARGV("--name", sandbox->id, "--stop-signal=KILL", "--volume",
			     FRONT_END_DIRECTORY, "--entrypoint", probe, "--", image, "idle"));
	return front_end_create(sandbox, &call, "container");
}

int front_end_launch(struct sandbox *sandbox, const struct front_end_spec *spec, const char *image,
		     const string_list *run_args)
{
	const struct client *client = &((struct front_end *)sandbox->state)->client;
	autofree char *empty = image_name(sandbox->id);
	const char *probe;

	if (!image)
		TRY(import_empty_image(sandbox, client, empty));
	TRY(create(sandbox, spec, client, image ?: empty, run_args));
	TRY(sandbox_probe(sandbox, &probe));
	return client_run(client, ARGV("start", sandbox->id), NULL);
}

static void recognise(struct sandbox *sandbox, const struct front_end_spec *spec,
		      const struct front_end *front_end)
{
	autofree char *file = spec->runtime_file(&front_end->client, &front_end->container);
	struct engine_identity identity = { 0 };

	if (file && engine_of_file(file, &identity) == 0 && identity.engine)
		sandbox->engine_path = take(file);
	else
		engine_of_process(front_end->container.pid, &identity);
	sandbox->engine = identity.engine;
	sandbox->class = identity.class;
	/* Docker lets no other runtime have that name. */
	if (spec->runc_version && streq(front_end->container.runtime, "runc") &&
	    streq(identity.engine ?: "runc", "runc")) {
		sandbox->engine = "runc";
		sandbox->class = SANDBOX_CONTAINER;
		if (!sandbox->engine_path || !*identity.version)
			sandbox->reported_version = spec->runc_version(&front_end->client);
	}
	/* Some other runc of this host's may not be the one that the engine ran. */
	sandbox->version_opaque = !sandbox->engine_path && sandbox->class == SANDBOX_CONTAINER;
}

static void refine_efforts(struct sandbox *sandbox, const struct container *container)
{
	static const struct layer_effort overridden = { LAYER_STACK_REDEPLOY,
							"start it without --privileged" };
	static const struct layer_effort dropped = { LAYER_NOT_EXPOSED, "runsc ignores the label" };
	struct layer_effort *efforts = sandbox->efforts;

	if (container->privileged)
		efforts[LAYER_SECCOMP] = efforts[LAYER_CAP_DROP] = efforts[LAYER_APPARMOR] =
			efforts[LAYER_SELINUX] = overridden;
	if (streq(sandbox->engine, "gvisor"))
		efforts[LAYER_APPARMOR] = efforts[LAYER_SELINUX] = dropped;
}

/* A copy by the engine would be refused by a read-only root, and hidden by a tmpfs. */
static int borrow(struct sandbox *sandbox, struct front_end *front_end)
{
	struct guest_prefix *guest = &front_end->borrowed;
	int rc;

	guest->pid = front_end->container.pid;
	client_spell_out(&front_end->client, ARGV("exec", "--interactive"), &guest->words);
	vec_each(option, &front_end->exec_options)
		string_list_add(&guest->words, *option);
	string_list_add(&guest->words, front_end->container.id);
	rc = guest_prefix_examine(sandbox, guest);
	return guest->has_no_shell ? 0 : rc;
}

int front_end_attach(struct sandbox *sandbox, const struct front_end_spec *spec, const char *name)
{
	struct front_end *front_end = sandbox->state;
	struct container *container = &front_end->container;
	autovec pid_list pids = { 0 };
	autocall struct client_call bare = { 0 };
	int rc;

	client_call_begin(&bare, &front_end->client, ARGV(NULL));
	TRY(container_inspect(bare.spec.argv, name, container));
	if (sandbox->borrowed || sandbox->options.image)
		sandbox_add_fact(sandbox, "image", "%s", container->image);
	sandbox_add_fact(sandbox, "runtime", "%s", container->runtime);
	sandbox_add_fact(sandbox, "privileged", "%s", container->privileged ? "yes" : "no");

	rc = container_pids(container, &pids);
	if (rc == -EREMOTE && !sandbox->borrowed) {
		sandbox->no_host_side =
			"the engine runs on another machine, in a VM or in another PID namespace";
		sandbox->version_opaque = true;
		return 0;
	}
	TRY(rc);
	recognise(sandbox, spec, front_end);
	refine_efforts(sandbox, container);
	return sandbox->borrowed ? borrow(sandbox, front_end) : 0;
}

int front_end_start(struct sandbox *sandbox, const struct front_end_spec *spec)
{
	const struct sandbox_options *options = &sandbox->options;

	TRY(front_end_open(sandbox, spec));
	sandbox->borrowed = options->container != NULL;
	if (!sandbox->borrowed)
		TRY(front_end_launch(sandbox, spec, options->image, &options->run_args));
	return front_end_attach(sandbox, spec, options->container ?: sandbox->id);
}

int front_end_processes(struct sandbox *sandbox, host_processes *found)
{
	const struct front_end *front_end = sandbox->state;
	/*
	 * Beside a Sentry or a VMM stand its gofer or file server, and beside an init, guest code.
	 */
	enum process_role beside = sandbox->class > SANDBOX_CONTAINER ? ROLE_HELPER : ROLE_WORKLOAD;
	autovec pid_list pids = { 0 };

	TRY(host_processes_add_tree(found, front_end->container.pid, ROLE_ENGINE,
				    sandbox->class == SANDBOX_MICROVM ? ROLE_HELPER
								      : ROLE_WORKLOAD));
	TRY(container_pids(&front_end->container, &pids));
	vec_each(pid, &pids)
		host_processes_add(found, *pid, beside);
	return 0;
}

int front_end_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		  char **guest_path)
{
	struct front_end *front_end = sandbox->state;
	autofree char *path = guest_file(sandbox, name);
	autofree char *destination = xasprintf("%s:%s", sandbox->id, path);
	autofree char *staged = NULL;

	if (sandbox->borrowed)
		return guest_prefix_put(sandbox, &front_end->borrowed, name, data, size,
					guest_path);
	TRY(client_stage_file(sandbox, name, data, size, &staged));
	TRY(client_run(&front_end->client, ARGV("cp", staged, destination), NULL));
	*guest_path = take(path);
	return 0;
}

int front_end_run(struct sandbox *sandbox, const struct guest_command *command,
		  struct child_result *result)
{
	const struct front_end *front_end = sandbox->state;
	autovec name_list words = { 0 };

	*vec_push(&words) = "exec";
	vec_each(option, &front_end->exec_options)
		*vec_push(&words) = *option;
	*vec_push(&words) = front_end->container.id;
	*vec_push(&words) = NULL;
	return client_run_in_guest(sandbox, &front_end->client, words.items, command, result);
}

void front_end_stop(struct sandbox *sandbox)
{
	struct front_end *front_end = sandbox->state;

	client_free(&front_end->client);
	container_free(&front_end->container);
	string_list_free(&front_end->borrowed.words);
	string_list_free(&front_end->exec_options);
}

int front_end_sweep(const char *directory)
{
	const char *id = run_directory_id(directory);
	scoped(client_free) struct client client = { 0 };
	autofree char *has_container = run_note_read(directory, "container");
	autofree char *has_image = run_note_read(directory, "image");
	autofree char *image = image_name(id);

	if (!client_from_notes(directory, &client))
		return 0;
	TRY(guest_prefix_sweep(directory));
	if (has_container)
		TRY(client_remove(&client, ARGV("rm", "--volumes", "--force", id),
				  ARGV("no such container")));
	if (has_image)
		TRY(client_remove(&client, ARGV("rmi", image),
				  ARGV("no such image", "image not known")));
	return 0;
}
