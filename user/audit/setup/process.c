/* Who the guest's processes are, and what they can do to their caller and its processes. */
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "audit/setup/census.h"
#include "audit/setup/collector.h"
#include "base/string_set.h"

static bool can_read_namespace(pid_t pid, const char *kind)
{
	autofree char *path = xasprintf("/proc/%d/ns/%s", pid, kind);
	struct stat status;

	return stat(path, &status) == 0;
}

static void read_abstract_names(struct process_facts *process)
{
	scoped(listeners_free) listener_list listeners = { 0 };
	autobuffer struct buffer text = { 0 };

	proc_read(process->pid, "net/unix", &text);
	unix_listeners_parse(buffer_text(&text), &listeners);
	vec_each(listener, &listeners)
		if (*listener->name == '@' && socket_named(listener->name))
			string_set_add(&process->abstract_names, listener->name);
}

static bool has_host_peers(const struct collector *collector)
{
	autovec pid_list everyone = { 0 };

	proc_list_processes(&everyone);
	vec_each(pid, &everyone) {
		autofree char *path = xasprintf("/proc/%d", *pid);
		struct stat status;
		bool is_peer = stat(path, &status) == 0 &&
			       status.st_uid == collector->facts->process.credentials.uid;

		vec_each(own, &collector->processes)
			is_peer &= own->pid != *pid;
		if (is_peer)
			return true;
	}
	return false;
}

static void find_joined(struct audit *audit, struct process_facts *process)
{
	struct census *census = census_of(audit);
	const struct tenant *subject;

	if (census_take(census) < 0)
		return;
	subject = census_find(census, process->pid, process->class, audit->subject.name);
	vec_each(other, &census->tenancy.tenants)
		for (enum namespace_kind kind = 0; kind < NAMESPACE_UTS; kind++)
			if (!process->shared[kind] && !process->joined[kind] &&
			    are_strangers(subject, other) && share_namespace(subject, other, kind))
				process->joined[kind] = xstrdup(other->name);
}

/* We may run in namespaces of our own, as a pod does, so the host's first process counts too. */
void process_observe(struct collector *collector)
{
	struct process_facts *process = &collector->facts->process;
	autovec pid_list helpers = { 0 };

	process->pid = collector->processes.items[0].pid;
	process->class = collector->audit->subject.class;
	process->host_kernel = process->class <= SANDBOX_CONTAINER;
	process->caller = collector->caller.uid;
	process->known = true;
	for (enum namespace_kind kind = 0; kind < NAMESPACE_COUNT; kind++)
		process->shared[kind] =
			same_namespace(process->pid, getpid(), namespace_names[kind]) ||
			same_namespace(process->pid, 1, namespace_names[kind]);
	if (!can_read_namespace(process->pid, "mnt")) {
		process->known = false;
		note_unread(collector, "the sandbox's namespaces cannot be read" NEEDS_SUDO);
	}
	if (process->host_kernel && credentials_read(process->pid, &process->credentials) < 0) {
		process->known = false;
		note_unread(collector, "%s", error_message());
	}
	process->has_host_peers =
		process->host_kernel && process->shared[NAMESPACE_PID] && has_host_peers(collector);
	if (process->host_kernel && process->shared[NAMESPACE_NET])
		read_abstract_names(process);
	if (process->class != SANDBOX_MICROVM && !collector->audit->sandbox.wrapper &&
	    collects(collector, TOPIC_PROCESSES))
		find_joined(collector->audit, process);
	if (process->class != SANDBOX_MICROVM)
		return;
	vec_each(helper, &collector->processes)
		*vec_push(&helpers) = helper->pid;
	vmm_devices_read(process->pid, &helpers, &collector->vmm);
	process->cpus = collector->vmm.cpus;
}

static void ask_about_caller(struct collector *collector, struct process_trials *asked)
{
	struct canaries *canaries = &collector->canaries;
	struct trials *trials = &collector->trials;
	int place = canaries_listen_abstract(canaries, collector->audit->sandbox.id);
	struct stat status;

	if (place >= 0)
		expect_arrival(collector,
			       (struct arrival){
				       trials_add(trials, DEED_UNIX, "%s",
						  canaries->listeners.items[place].subject),
				       place, false, &collector->facts->process.abstract_socket });
	if (canaries->terminal)
		asked->terminal =
			trials_add(trials, DEED_TERMINAL, "%d %u %u", canaries->terminal,
				   canaries->terminal_size.ws_row, canaries->terminal_size.ws_col);
	if (canaries->pipe && fstat(canaries->pipe, &status) == 0)
		asked->descriptor = trials_add(trials, DEED_DESCRIPTOR, "%d %" PRIu64,
					       canaries->pipe, (uint64_t)status.st_ino);
}

/* In any other PID namespace or /proc, our canary's number may be a stranger's. */
static void ask_about_process(struct collector *collector, struct process_trials *asked)
{
	const struct setup_facts *facts = collector->facts;
	const struct share *proc = host_proc_share(facts);

	if ((!facts->process.shared[NAMESPACE_PID] && !proc) ||
	    canaries_start_process(&collector->canaries, &collector->caller) < 0)
		return;
	if (facts->process.shared[NAMESPACE_PID])
		asked->signal = trials_add(&collector->trials, DEED_SIGNAL, "%d",
					   collector->canaries.process);
	asked->inspect = trials_add(&collector->trials, DEED_READ, "%s/%d/environ",
				    proc ? proc->path : "/proc", collector->canaries.process);
}

void process_ask(struct collector *collector, struct process_trials *asked)
{
	const struct process_facts *process = &collector->facts->process;

	if (process->host_kernel)
		asked->namespace = trials_add(&collector->trials, DEED_LINK, "/proc/self/ns/mnt");
	else
		asked->cpus = trials_add(&collector->trials, DEED_CPUS, "%s", "");
	if (collects(collector, TOPIC_CALLER) && process->pid)
		ask_about_caller(collector, asked);
	if (collects(collector, TOPIC_PROCESSES) && process->host_kernel)
		ask_about_process(collector, asked);
}

/* -p is the user's word for which process the guest is. */
static void compare_namespaces(struct collector *collector, const char *guests)
{
	pid_t pid = collector->facts->process.pid;
	autofree char *path = xasprintf("/proc/%d/ns/mnt", pid);
	char its[64] = "";

	if (readlink(path, its, sizeof(its) - 1) > 0 && !streq(its, guests))
		note_doubt(collector, ~0U,
			   "the guest's commands do not run in the mount namespace of process %d",
			   pid);
}

void process_read_answers(struct collector *collector, const struct process_trials *asked)
{
	struct process_facts *process = &collector->facts->process;

	if (trial_worked(asked->namespace))
		compare_namespaces(collector, asked->namespace->text);
	if (trial_worked(asked->cpus) && !process->cpus)
		process->cpus = asked->cpus->value;
	process->signal = reach_of(asked->signal);
	process->inspect = reach_of(asked->inspect);
	process->descriptor = reach_of(asked->descriptor);
	process->terminal = reach_of(asked->terminal);
	if (process->terminal.open)
		poll(&(struct pollfd){ collector->canaries.terminal, POLLIN }, 1,
		     ARRIVAL_PATIENCE_MS);
	if (asked->terminal && canaries_terminal_was_typed_into(&collector->canaries))
		process->terminal = reach_measured(true);
	else if (process->terminal.open)
		process->terminal = reach_measured(false);
}
