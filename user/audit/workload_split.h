/* Parts a trace of a whole sandbox into the engine's share and its helpers'. Pure. */
#pragma once

#include "model/trace.h"
#include "sandbox/adapter.h"

/* A tracer target: a process that was launched or found, with all that it starts. */
struct traced_tree {
	uint32_t target;
	enum process_role role;
};

struct process_roles {
	VEC(struct traced_tree) trees; /* the latest with a target's id counts */
	host_processes residents;      /* as the adapter lists them */
	pid_t agent;  /* our own process in a wrapper, which only starts commands; or 0 */
	pid_t client; /* the last process that was launched */
};

/* Moves the helpers out of `trace`. The guest's own host processes stay with the engine. */
void workload_split(struct trace *trace, const struct process_roles *roles, struct trace *helpers);
/* The thread that made a call with this marker which the host kernel saw, or NULL. */
const struct trace_thread *marked_thread(const struct trace_process *process, uint8_t marker);
enum process_role role_of_target(const struct process_roles *roles, uint32_t target);
void process_roles_free(struct process_roles *roles);
