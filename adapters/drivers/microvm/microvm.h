/*
 * What the adapters that boot our own guest share. Such an adapter takes MICROVM_ADAPTER, and its
 * start() calls microvm_prepare(), microvm_launch() and microvm_await_guest().
 */
#pragma once

#include "adapters/drivers/microvm/channel.h"
#include "adapters/drivers/unit_file.h"
#include "sandbox/sandbox.h"

#define MICROVM_MEMORY_MIB 512

struct vmm {
	const char *program, *package;
	bool needs_unpacked_kernel;
	bool has_virtiofs;
	bool needs_short_frames;
	bool serial_on_stdio; /* else start() calls microvm_connect_serial() */
};

/* The sandbox's state. */
struct microvm {
	const struct vmm *vmm;
	char *kernel, *initramfs;
	char *sockets;	    /* a directory that only we can enter */
	char *share_server; /* NULL unless the host's tools are lent */
	char *share_socket;
	char *log_fifo; /* for a VMM that cannot name its standard error; else NULL */
	pid_t pid, share_pid;
	struct channel channel;
};

/* Finds the VMM, as sandbox->engine_path, and the kernel, and writes the initramfs. */
int microvm_prepare(struct sandbox *sandbox, const struct vmm *vmm);
/* To be freed. `console` is the guest's name for its first serial port. */
char *microvm_kernel_arguments(const char *console, const char *more);
/* Starts the VMM with `arguments`, which end with NULL, and then the user's. */
int microvm_launch(struct sandbox *sandbox, const char *const *arguments);
/* The same through another program. If that forks the VMM, pass its PID to microvm_follow(). */
int microvm_launch_by(struct sandbox *sandbox, const char *program, const char *const *arguments);
int microvm_follow(struct microvm *microvm, pid_t pid);
int microvm_connect_serial(struct sandbox *sandbox, const char *socket_path);
/* For a socket that the VMM has yet to open: repeats `attempt` while it gives -ECONNREFUSED. */
int microvm_retry(struct sandbox *sandbox, int (*attempt)(struct sandbox *, void *), void *context);
int microvm_await_guest(struct sandbox *sandbox);
/* Ends what microvm_launch() started, so that it can be called again. */
void microvm_end_processes(struct microvm *microvm);

int microvm_processes(struct sandbox *sandbox, host_processes *found);
int microvm_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		char **guest_path);
int microvm_run(struct sandbox *sandbox, const struct guest_command *command,
		struct child_result *result);
void microvm_stop(struct sandbox *sandbox);

/* A VMM is one process, so whoever starts it can put layers around it. */
#define MICROVM_ADAPTER                                                                            \
	.takes = TAKES_BINARY | TAKES_ENGINE_ARGS | TAKES_KERNEL, .class = SANDBOX_MICROVM,        \
	.wrapped_layers = UNIT_FILE_LAYERS, .state_size = sizeof(struct microvm),                  \
	.processes = microvm_processes, .put = microvm_put, .run = microvm_run,                    \
	.stop = microvm_stop,                                                                      \
	.efforts[LAYER_APPARMOR] = { LAYER_STACK_POLICY, "start the VMM under a profile" },        \
	.efforts[LAYER_SELINUX] = { LAYER_STACK_POLICY, "start the VMM in a domain of its own" },  \
	.efforts[LAYER_USER_NS] = { LAYER_STACK_REDEPLOY, "start the VMM in a user namespace" },   \
	.efforts[LAYER_CAP_DROP] = { LAYER_STACK_REDEPLOY, "start the VMM without capabilities" }, \
	.efforts[LAYER_NO_NEW_PRIVS] = { LAYER_STACK_REDEPLOY,                                     \
					 "start the VMM with no_new_privs" },                      \
	.efforts[LAYER_PIDS_MAX] = { LAYER_STACK_REDEPLOY, "start the VMM in a limited cgroup" }
