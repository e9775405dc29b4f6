/* Runs the probe, in the guest or on this machine, and reads its records. */
#pragma once

#include "audit/probe_output.h"
#include "sandbox/sandbox.h"

/*
 * Runs the probe in the guest with these arguments, which end with NULL. A timeout of 0 is the
 * user's. As with sandbox_run(), the probe's failing is no failure.
 */
int probe_call(struct sandbox *sandbox, const char *const *arguments, uint64_t timeout,
	       struct child_result *result);
/* Fails with a command's status and its last line of complaint, unless it exited 0. */
int probe_check_status(const struct child_result *result, const char *what);

/* Runs an applet that prints records. `argument` may be NULL. */
int probe_observe(struct sandbox *sandbox, const char *applet, const char *argument,
		  struct probe_output *output);
/* The same with any number of arguments, which end with NULL. */
int probe_observe_with(struct sandbox *sandbox, const char *applet, const char *const *arguments,
		       struct probe_output *output);
/* The `facts` applet, on this machine. */
int probe_observe_host(struct probe_output *output);

/* Fails unless the command exits 0 and, where `expected` is not NULL, prints that. */
int probe_run_checked(struct sandbox *sandbox, const char *const *argv, const char *expected);
/* The same for the user's workload, run once. */
int probe_run_shell(struct sandbox *sandbox, const char *command);
