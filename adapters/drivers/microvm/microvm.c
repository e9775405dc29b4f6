#include "adapters/drivers/microvm/microvm.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapters/drivers/microvm/host_tools.h"
#include "adapters/drivers/microvm/initramfs.h"
#include "base/clock.h"
#include "base/file_write.h"
#include "base/unix_socket.h"
#include "sandbox/probe_image.h"

#define RETRY_INTERVAL (5 * MILLISECOND)
/* Firecracker drops serial output that does not fit. */
#define SERIAL_PIPE_SIZE (1 << 20)

static void note_no_host_tools(struct sandbox *sandbox, const char *why)
{
	sandbox_add_fact(sandbox, "host_tools", "not lent: %s", why);
	notice("the guest has no programs for a workload: %s", why);
}

static void choose_host_tools(struct sandbox *sandbox)
{
	struct microvm *microvm = sandbox->state;

	if (!microvm->vmm->has_virtiofs) {
		note_no_host_tools(sandbox, "this VMM cannot share a directory");
		return;
	}
	microvm->share_server = host_tools_find_server();
	if (!microvm->share_server) {
		note_no_host_tools(sandbox, "virtiofsd is not installed");
		return;
	}
	microvm->share_socket = xasprintf("%s/share", microvm->sockets);
	sandbox_add_fact(sandbox, "host_tools", "/usr, read-only over virtio-fs");
}

static int place_kernel(struct sandbox *sandbox, const struct guest_kernel *kernel)
{
	struct microvm *microvm = sandbox->state;
	autobuffer struct buffer image = { 0 };

	microvm->kernel = guest_kernel_unpacked_path(kernel);
	if (microvm->kernel)
		return 0;
	/*
	 * A copy, so that a VMM without capabilities is not blamed for a file that it cannot read.
	 */
	microvm->kernel = xasprintf("%s/kernel", sandbox->directory);
	TRY(guest_kernel_read(kernel, microvm->vmm->needs_unpacked_kernel, &image));
	return file_create(microvm->kernel, 0600, image.data, image.size);
}

int microvm_prepare(struct sandbox *sandbox, const struct vmm *vmm)
{
	struct microvm *microvm = sandbox->state;
	scoped(guest_kernel_free) struct guest_kernel kernel = { 0 };
	autobuffer struct buffer archive = { 0 };

	*microvm = (struct microvm){ .vmm = vmm, .channel = CHANNEL_CLOSED };
	microvm->channel.short_frames = vmm->needs_short_frames;
	TRY(sandbox_find_program(sandbox, vmm->program, vmm->package, &sandbox->engine_path));
	TRY(guest_kernel_find(sandbox->options.kernel, &kernel));
	sandbox_add_fact(sandbox, "guest_kernel", "%s (%s)",
			 kernel.release ?: basename(kernel.path), kernel.origin);
	TRY(place_kernel(sandbox, &kernel));

	microvm->sockets = xasprintf("%s/sockets", sandbox->directory);
	TRY(directory_create(microvm->sockets, 0700));
	if (sandbox->options.needs_host_tools)
		choose_host_tools(sandbox);
	TRY(initramfs_build(&kernel, microvm->share_server, &archive));
	microvm->initramfs = xasprintf("%s/initramfs", sandbox->directory);
	return file_create(microvm->initramfs, 0600, archive.data, archive.size);
}

char *microvm_kernel_arguments(const char *console, const char *more)
{
	return xasprintf("console=%s,115200 quiet cryptomgr.notests%s%s", console, *more ? " " : "",
			 more);
}

/* Our end does not block. */
static int open_pipe(int *ours, int *theirs, bool we_write)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_host_errno("cannot open a pipe to the VMM");
	*ours = ends[we_write];
	*theirs = ends[!we_write];
	fcntl(*ours, F_SETFL, O_NONBLOCK);
	return 0;
}

static int open_log(struct microvm *microvm, int *theirs)
{
	if (!microvm->log_fifo)
		return open_pipe(&microvm->channel.log, theirs, false);
	microvm->channel.log = open(microvm->log_fifo, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	*theirs = open(microvm->log_fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	return *theirs < 0 ? fail_host_errno("cannot open %s", microvm->log_fifo) : 0;
}

int microvm_follow(struct microvm *microvm, pid_t pid)
{
	close_fd(&microvm->channel.ended);
	microvm->channel.ended = syscall(SYS_pidfd_open, pid, 0);
	microvm->pid = pid;
	return microvm->channel.ended < 0 ? fail_host_errno("cannot watch the VMM") : 0;
}

static int launch_vmm(struct sandbox *sandbox, const char *const *argv)
{
	struct microvm *microvm = sandbox->state;
	struct channel *channel = &microvm->channel;
	autoclose int input = -1, output = -1, log = -1;

	TRY(open_log(microvm, &log));
	if (microvm->vmm->serial_on_stdio) {
		TRY(open_pipe(&channel->to_guest, &input, true));
		TRY(open_pipe(&channel->from_guest, &output, false));
		fcntl(output, F_SETPIPE_SZ, SERIAL_PIPE_SIZE);
	}
	TRY(sandbox_launch(sandbox, ROLE_ENGINE, &(struct child_spec){ .argv = argv },
			   (int[]){ input, output < 0 ? log : output, log }, &microvm->pid));
	return microvm_follow(microvm, microvm->pid);
}

int microvm_launch(struct sandbox *sandbox, const char *const *arguments)
{
	return microvm_launch_by(sandbox, sandbox->engine_path, arguments);
}

int microvm_launch_by(struct sandbox *sandbox, const char *program, const char *const *arguments)
{
	struct microvm *microvm = sandbox->state;
	autovec VEC(const char *) argv = { 0 };

	*vec_push(&argv) = program;
	while (*arguments)
		*vec_push(&argv) = *arguments++;
	vec_each(argument, &sandbox->options.engine_args)
		*vec_push(&argv) = *argument;
	*vec_push(&argv) = NULL;
	if (microvm->share_server)
		TRY(host_tools_serve(sandbox, microvm->share_server, microvm->share_socket,
				     &microvm->share_pid));
	return launch_vmm(sandbox, argv.items);
}

int microvm_retry(struct sandbox *sandbox, int (*attempt)(struct sandbox *, void *), void *context)
{
	struct microvm *microvm = sandbox->state;
	uint64_t deadline = clock_now() + sandbox->options.timeout;
	int rc;

	while ((rc = attempt(sandbox, context)) == -ECONNREFUSED) {
		if (clock_now() >= deadline)
			return fail_context(rc, "%s did not open its socket within %g s",
					    microvm->vmm->program,
					    (double)sandbox->options.timeout / SECOND);
		TRY(channel_pause(&microvm->channel, RETRY_INTERVAL));
	}
	return rc;
}

static int try_serial_socket(struct sandbox *sandbox, void *path)
{
	struct microvm *microvm = sandbox->state;

	return unix_socket_connect(path, &microvm->channel.from_guest);
}

int microvm_connect_serial(struct sandbox *sandbox, const char *socket_path)
{
	struct channel *channel = &((struct microvm *)sandbox->state)->channel;

	TRY(microvm_retry(sandbox, try_serial_socket, (void *)socket_path));
	channel->to_guest = fcntl(channel->from_guest, F_DUPFD_CLOEXEC, 0);
	return channel->to_guest < 0 ? fail_host_errno("cannot use %s", socket_path) : 0;
}

int microvm_await_guest(struct sandbox *sandbox)
{
	struct microvm *microvm = sandbox->state;
	autofree char *greeting = NULL;

	TRY(channel_greet(&microvm->channel, sandbox->options.timeout, &greeting));
	if (*greeting)
		note_no_host_tools(sandbox, greeting);
	return 0;
}

int microvm_processes(struct sandbox *sandbox, host_processes *found)
{
	struct microvm *microvm = sandbox->state;

	TRY(host_processes_add_tree(found, microvm->pid, ROLE_ENGINE, ROLE_ENGINE));
	/* A server that has failed leaves the guest without tools, and no worse. */
	if (microvm->share_pid)
		host_processes_add_tree(found, microvm->share_pid, ROLE_HELPER, ROLE_HELPER);
	return 0;
}

int microvm_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		char **guest_path)
{
	struct microvm *microvm = sandbox->state;
	size_t probe_size;
	/* The probe is there already, and would take seconds over a serial line. */
	bool is_probe = data == probe_image(&probe_size) && size == probe_size;

	TRY(channel_put(&microvm->channel, name, is_probe ? NULL : data ?: "", size,
			sandbox->options.timeout));
	*guest_path = xasprintf(AGENT_FILES "/%s", name);
	return 0;
}

int microvm_run(struct sandbox *sandbox, const struct guest_command *command,
		struct child_result *result)
{
	struct microvm *microvm = sandbox->state;

	return channel_run(&microvm->channel, command, result);
}

/* The guest has no disk, so there is nothing to shut down in order. */
void microvm_end_processes(struct microvm *microvm)
{
	child_kill(take(microvm->pid));
	child_kill(take(microvm->share_pid));
	channel_close(&microvm->channel);
}

void microvm_stop(struct sandbox *sandbox)
{
	struct microvm *microvm = sandbox->state;

	if (microvm->vmm)
		microvm_end_processes(microvm);
	free(microvm->kernel);
	free(microvm->initramfs);
	free(microvm->sockets);
	free(microvm->share_server);
	free(microvm->share_socket);
	free(microvm->log_fifo);
}
