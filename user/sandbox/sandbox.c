#include "sandbox/sandbox.h"

#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/phrase.h"
#include "base/signals.h"
#include "sandbox/probe_image.h"
#include "sandbox/run_directory.h"
#include "sandbox/tag.h"
#include "sandbox/words.h"

#define DEFAULT_TIMEOUT (60 * SECOND)
#define GUEST_OUTPUT_LIMIT ((size_t)4 << 20)
#define FACT_SIZE 512

int sandbox_start(struct sandbox *sandbox)
{
	const struct adapter *adapter = sandbox->adapter;

	if (sandbox->options.obstacle)
		return fail_input(EINVAL, "%s", sandbox->options.obstacle);
	sandbox->engine = adapter->engine;
	sandbox->class = adapter->class;
	memcpy(sandbox->efforts, adapter->efforts, sizeof(sandbox->efforts));
	sandbox->options.timeout = sandbox->options.timeout ?: DEFAULT_TIMEOUT;
	if (adapter->variants && !sandbox->options.variant)
		sandbox->options.variant = adapter->variants[0];
	TRY(run_directory_create(adapter->name, &sandbox->directory, &sandbox->lock));
	sandbox->id = xstrdup(run_directory_id(sandbox->directory));
	sandbox->state = xcalloc(1, adapter->state_size ?: 1);
	sandbox->started = true;
	return adapter->start(sandbox);
}

void sandbox_stop(struct sandbox *sandbox)
{
	/* Stopping follows a failure, whose message must outlast it. */
	autofree char *message = xstrdup(error_message());
	enum exit_status status = error_status();

	sandbox->observer = (struct launch_observer){ 0 };
	if (take(sandbox->started) && sandbox->adapter->stop)
		sandbox->adapter->stop(sandbox);
	if (sandbox->directory) {
		if ((sandbox->options.listed ? run_directory_discard
					     : run_directory_remove)(sandbox->directory) < 0)
			notice("%s is not wholly gone, and the next audit will try again: %s",
			       sandbox->directory, error_message());
		close_fd(&sandbox->lock);
	}
	free(take(sandbox->directory));
	free(take(sandbox->state));
	free(take(sandbox->probe_path));
	error_set(status, 0, "%s", message);
}

void sandbox_free(struct sandbox *sandbox)
{
	sandbox_stop(sandbox);
	vec_each(fact, &sandbox->facts) {
		free(fact->name);
		free(fact->value);
	}
	vec_free(&sandbox->facts);
	sandbox_forget_doubts(sandbox);
	coding_agent_free(take(sandbox->agent));
	string_list_free(&sandbox->proxy.names);
	free(take(sandbox->workspace));
	string_list_free(&sandbox->caller.variables);
	string_list_free(&sandbox->prefix);
	user_free(&sandbox->user);
	free(take(sandbox->guest_failure));
	free(take(sandbox->tracer_failure));
	free(take(sandbox->id));
	free(take(sandbox->version));
	free(take(sandbox->reported_version));
	free(take(sandbox->engine_path));
}

void sandbox_lose_tracer(struct sandbox *sandbox)
{
	if (!sandbox->tracer_failure)
		sandbox->tracer_failure = xstrdup(error_message());
}

bool sandbox_has_guest(const struct sandbox *sandbox)
{
	return sandbox->adapter->run != NULL;
}

static int need_guest(const struct sandbox *sandbox)
{
	if (signals_received())
		return fail_host(EINTR, "interrupted");
	if (!sandbox_has_guest(sandbox))
		return fail_input(ENOTSUP, "there is no way into the guest; give one with --exec");
	return 0;
}

int sandbox_processes(struct sandbox *sandbox, host_processes *found)
{
	if (sandbox->no_host_side)
		return fail_host(EREMOTE, "%s", sandbox->no_host_side);
	TRY(sandbox->adapter->processes(sandbox, found));
	return found->count ? 0 : fail_host(ESRCH, "the sandbox's processes have gone");
}

static int note_failure(struct sandbox *sandbox, int rc)
{
	if (rc < 0 && !sandbox->guest_works && !sandbox->guest_failure)
		sandbox->guest_failure = xstrdup(error_message());
	return rc;
}

static void note_answer(struct sandbox *sandbox, const struct child_result *result)
{
	autofree char *quoted =
		sandbox->guest_works
			? NULL
			: output_quoted(result->err.size ? &result->err : &result->out);

	sandbox->guest_works |= result->status == 0 && result->out.size;
	if (sandbox->guest_works)
		free(take(sandbox->guest_failure));
	else if (!sandbox->guest_failure)
		sandbox->guest_failure = xasprintf("the probe exited with status %d and printed %s",
						   result->status, quoted);
}

int sandbox_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		char **guest_path)
{
	TRY(need_guest(sandbox));
	return note_failure(sandbox, sandbox->adapter->put(sandbox, name, data, size, guest_path));
}

int sandbox_probe(struct sandbox *sandbox, const char **guest_path)
{
	size_t size;
	const void *image = probe_image(&size);

	if (!sandbox->probe_path)
		TRY(sandbox_put(sandbox, "sandgauge-probe", image, size, &sandbox->probe_path));
	*guest_path = sandbox->probe_path;
	return 0;
}

int sandbox_run(struct sandbox *sandbox, const struct guest_command *command,
		struct child_result *result)
{
	struct guest_command bounded = {
		.argv = command->argv,
		.timeout = command->timeout ?: sandbox->options.timeout,
		.output_limit = command->output_limit ?: GUEST_OUTPUT_LIMIT,
	};

	*result = (struct child_result){ .status = -1 };
	TRY(need_guest(sandbox));
	TRY(note_failure(sandbox, sandbox->adapter->run(sandbox, &bounded, result)));
	note_answer(sandbox, result);
	return 0;
}

const char *sandbox_role_name(const struct sandbox *sandbox, enum process_role role)
{
	if (!sandbox->supervised)
		return process_role_name(role);
	return role == ROLE_HELPER ? "supervisor" : "workload";
}

int sandbox_call_with_prefix(struct sandbox *sandbox, enum process_role role,
			     const string_list *prefix, const struct guest_command *command,
			     struct child_result *result)
{
	autovec VEC(const char *) argv = { 0 };
	struct child_spec spec = { .timeout = command->timeout,
				   .output_limit = command->output_limit };

	vec_each(word, prefix)
		*vec_push(&argv) = *word;
	for (const char *const *word = command->argv; *word; word++)
		*vec_push(&argv) = *word;
	*vec_push(&argv) = NULL;
	spec.argv = argv.items;
	return sandbox_call(sandbox, role, &spec, result);
}

int sandbox_find_program(const struct sandbox *sandbox, const char *program, const char *package,
			 char **path)
{
	const char *binary = sandbox->options.binary;
	autofree char *found = program_find(binary ?: program);
	autofree char *here = get_current_dir_name();

	if (!found && binary)
		return fail_host(ENOENT, "--binary: there is no program %s", binary);
	if (!found)
		return fail_host(
			ENOENT,
			"%s is not installed; install the package %s, or give --binary PATH",
			program, package);
	/* Absolute, for a later audit that clears up from another directory. */
	*path = *found == '/' || !here ? take(found) : xasprintf("%s/%s", here, found);
	return 0;
}

void sandbox_add_fact(struct sandbox *sandbox, const char *name, const char *format, ...)
{
	char value[FACT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	vec_each(fact, &sandbox->facts)
		if (streq(fact->name, name)) {
			free(fact->value);
			fact->value = xstrdup(value);
			return;
		}
	*vec_push(&sandbox->facts) = (struct sandbox_fact){ xstrdup(name), xstrdup(value) };
}

void sandbox_doubt(struct sandbox *sandbox, const char *rules, bool of_findings, const char *format,
		   ...)
{
	*vec_push(&sandbox->doubts) =
		(struct sandbox_doubt){ rules, of_findings, formatted(format) };
}

void sandbox_forget_doubts(struct sandbox *sandbox)
{
	vec_each(doubt, &sandbox->doubts)
		free(doubt->reason);
	vec_free(&sandbox->doubts);
	vec_each(tie, &sandbox->ties) {
		free(tie->other);
		free(tie->text);
	}
	vec_free(&sandbox->ties);
}

void host_processes_add(host_processes *found, pid_t pid, enum process_role role)
{
	vec_each(process, found)
		if (process->pid == pid)
			return;
	*vec_push(found) = (struct host_process){ pid, role };
}

int host_processes_add_tree(host_processes *found, pid_t pid, enum process_role role,
			    enum process_role descendants_role)
{
	autovec pid_list tree = { 0 };
	autofree char *alive = process_token(pid);

	if (!alive)
		return fail_host(ESRCH, "process %d has ended", pid);
	*vec_push(&tree) = pid;
	TRY(proc_add_descendants(&tree));
	vec_each(member, &tree)
		host_processes_add(found, *member, *member == pid ? role : descendants_role);
	return 0;
}

bool same_namespace(pid_t one, pid_t other, const char *kind)
{
	autofree char *first_path = xasprintf("/proc/%d/ns/%s", one, kind);
	autofree char *second_path = xasprintf("/proc/%d/ns/%s", other, kind);
	struct stat first, second;

	return stat(first_path, &first) == 0 && stat(second_path, &second) == 0 &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
