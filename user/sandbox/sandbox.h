/* One sandbox from start to stop: what audits call, and what adapters build on. */
#pragma once

#include "model/finding.h"
#include "sandbox/adapter.h"
#include "sandbox/caller.h"
#include "sandbox/coding_agent.h"

/*
 * Told of each host process that is launched for the sandbox, while that waits just before its
 * exec, so that a tracer can count it from the start. It is called on another thread, and the
 * launch fails if it does.
 */
struct launch_observer {
	int (*launched)(void *context, pid_t pid, enum process_role role);
	void *context;
};

struct sandbox_fact {
	char *name, *value;
};

/* Something that the adapter left out of the sandbox, and that could change what is found. */
struct sandbox_doubt {
	const char *rules; /* a pattern of fnmatch() with FNM_EXTMATCH, for their ids */
	bool of_findings;  /* what is open might be closed, too */
	char *reason;
};

typedef VEC(struct sandbox_doubt) doubt_list;

/* What a project's file says that this sandbox has in common with another of the project's. */
struct sandbox_tie {
	const char *rule; /* the id of a rule of the neighbours axis */
	enum severity severity;
	char *other, *text; /* the other's name, and the finding's words */
};

/* What the settings in force let through the sandbox's own proxy. */
struct proxy_list {
	bool known;
	bool is_cut; /* its relay in the guest cannot get to it, so its silence is a refusal */
	bool asks;   /* any other name gets a permission prompt, and not a refusal */
	string_list names; /* as they spell them: example.org, *.example.org:443, 192.0.2.1 or * */
};

struct sandbox {
	/* Set before sandbox_start(). */
	const struct adapter *adapter;
	struct sandbox_options options; /* a shallow copy */
	struct hardening hardening;
	struct caller caller;		 /* its variables are freed with the sandbox */
	struct launch_observer observer; /* may be changed at any time */

	/* For the adapter. */
	void *state;
	char *id; /* "sandgauge-" and random hexadecimal digits: a name for what it creates */
	char *directory; /* its run directory: mode 0711, allows exec, and is removed for it */

	/* The adapter's facts, which start() may refine. */
	const char *engine; /* a string that outlives the sandbox */
	enum sandbox_class class;
	struct layer_effort efforts[LAYER_COUNT];
	char *version;		/* of the engine; recognised from engine_path or the PID if NULL */
	char *reported_version; /* a daemon's word for it, where nothing else gives one */
	char *engine_path;	/* the engine's own binary, where the adapter knows it */
	bool version_opaque;	/* no version is to be guessed */
	const char *no_host_side; /* why this machine is not the sandbox's host, or NULL */
	bool borrowed;		  /* it was running already: it is never restarted or stopped */
	/* ROLE_ENGINE is the workload itself, and each ROLE_HELPER a supervisor around it. */
	bool supervised;
	VEC(struct sandbox_fact) facts;
	doubt_list doubts;
	VEC(struct sandbox_tie) ties;
	bool ties_declared; /* it was started apart from its project, and `ties` has all of them */
	struct proxy_list proxy;
	struct coding_agent *agent; /* NULL unless it is one */
	char *workspace; /* the project's folder, where the guest has it and none was named */

	/* Set by start() where we run a wrapper. */
	bool wrapper;
	struct user user;   /* who runs it */
	string_list prefix; /* the words before the guest's command */

	/* Why no command has worked in the guest, if one was tried and none has. */
	char *guest_failure;
	char *tracer_failure; /* why the tracer did not load, or stopped early */

	/* Private. */
	bool guest_works;
	int lock;
	bool started;
	bool wrapping_failed; /* this host, not the engine, refused a wrapped layer */
	char *probe_path;
};

/* Keeps the current error as `tracer_failure`, unless there is an earlier one. */
void sandbox_lose_tracer(struct sandbox *sandbox);
/* Call sandbox_stop() afterwards whether or not this fails. */
int sandbox_start(struct sandbox *sandbox);
/* Leaves nothing behind, or says on standard error what is left. The facts stay readable. */
void sandbox_stop(struct sandbox *sandbox);
/* Stops it if need be. Use it with scoped(). */
void sandbox_free(struct sandbox *sandbox);

/* False for -p without --exec. Then sandbox_put() and sandbox_run() fail. */
bool sandbox_has_guest(const struct sandbox *sandbox);
/* Fails with -EREMOTE and the reason where there is no host side. Never gives an empty list. */
int sandbox_processes(struct sandbox *sandbox, host_processes *found);
int sandbox_put(struct sandbox *sandbox, const char *name, const void *data, size_t size,
		char **guest_path);
/* The guest probe's path in the guest. The first call puts it in. */
int sandbox_probe(struct sandbox *sandbox, const char **guest_path);
/* The caller frees `result` with child_result_free(), also after a failure. */
int sandbox_run(struct sandbox *sandbox, const struct guest_command *command,
		struct child_result *result);

/* As documents call it. */
const char *sandbox_role_name(const struct sandbox *sandbox, enum process_role role);

/* The rest is for adapters. */

/*
 * child_start(), with the observer told and the process ended at clean-up. Any but a
 * ROLE_HELPER also gets the adapter's wrapped_layers.
 */
int sandbox_launch(struct sandbox *sandbox, enum process_role role, const struct child_spec *spec,
		   const int stdio[3], pid_t *pid);
/* The same for child_run(). A timeout of 0 is the user's. */
int sandbox_call(struct sandbox *sandbox, enum process_role role, const struct child_spec *spec,
		 struct child_result *result);
/* The same for child_run_checked(). */
int sandbox_call_checked(struct sandbox *sandbox, enum process_role role,
			 const struct child_spec *spec, struct child_result *result);
/* A run() for an engine whose client takes the guest's command after words of its own. */
int sandbox_call_with_prefix(struct sandbox *sandbox, enum process_role role,
			     const string_list *prefix, const struct guest_command *command,
			     struct child_result *result);
/* Gives --binary or else `program`, to be freed; or fails and says which package to install. */
int sandbox_find_program(const struct sandbox *sandbox, const char *program, const char *package,
			 char **path);
/* Shown with the subject and saved in `subject.facts`, such as "accelerator": "tcg". */
printf_like(3) void sandbox_add_fact(struct sandbox *sandbox, const char *name, const char *format,
				     ...);
/* Makes the rows of these rules unknown. The reason follows "since". */
printf_like(4) void sandbox_doubt(struct sandbox *sandbox, const char *rules, bool of_findings,
				  const char *format, ...);
void sandbox_forget_doubts(struct sandbox *sandbox);
/* Does nothing if the process is there already. */
void host_processes_add(host_processes *found, pid_t pid, enum process_role role);
/* Appends `pid` in one role and its living descendants in another, skipping any already there. */
int host_processes_add_tree(host_processes *found, pid_t pid, enum process_role role,
			    enum process_role descendants_role);
/* False where either namespace cannot be read. `kind` is a name in /proc/PID/ns. */
bool same_namespace(pid_t one, pid_t other, const char *kind);

/* Ends the list with NULL. */
static inline const char *const *words_as_argv(string_list *words)
{
	*vec_push(words) = NULL;
	return (const char *const *)words->items;
}
