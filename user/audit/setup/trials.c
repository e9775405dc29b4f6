/* The guest's side of an inspection: one command tries it all, and the host reads the answers. */
#include "audit/setup/trials.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "audit/probe_run.h"
#include "base/phrase.h"

#define ANCESTORS_READ "16"

static void trials_free(struct trials *trials)
{
	vec_each(trial, &trials->list)
		free(trial->word);
	vec_free(&trials->list);
	vec_free(&trials->groups);
}

struct trial *trial_ask(struct trials *trials, enum trial_kind kind, const void *group,
			const char *subject, trial_reader *read, void *result)
{
	struct trial *trial = vec_push(&trials->list);
	struct buffer word = { 0 };
	size_t number = 0;

	vec_each(known, &trials->groups)
		if (known->address == group && known->reads == (kind == TRIAL_READ))
			number = known - trials->groups.items + 1;
	if (group && !number) {
		*vec_push(&trials->groups) = (struct trial_group){ group, kind == TRIAL_READ };
		number = trials->groups.count;
	}
	buffer_printf(&word, "%d:%zu:", kind, number);
	for (const unsigned char *byte = (const unsigned char *)subject; *byte; byte++)
		buffer_printf(&word, *byte < ' ' || *byte > '~' || *byte == '%' ? "%%%02X" : "%c",
			      *byte);
	*trial = (struct trial){ read, result, .word = word.data };
	return trial;
}

struct reach trial_reach(const struct probe_record *record, bool open)
{
	struct reach reach = reach_measured(open);

	for (enum detour id = DETOUR_NONE + 1; id < DETOUR_COUNT; id++)
		if (streq(record->data, detour_name(id)))
			reach.detour = detour_name(id);
	return reach;
}

void trial_read_outcome(struct inspection *inspection, const struct trial *trial,
			const struct probe_record *record)
{
	(void)inspection;
	*(struct reach *)trial->result = trial_reach(record, record->outcome == PROBE_OK);
}

bool trial_was_heard(const struct inspection *inspection, const struct trial *trial, bool expected)
{
	const struct canary_listener *listener =
		&inspection->canaries.listeners.items[trial->canary];

	poll(&(struct pollfd){ listener->fd, POLLIN }, 1, expected ? ARRIVAL_PATIENCE_MS : 0);
	return canary_listener_heard(listener, inspection->audit->sandbox.id);
}

void trial_read_arrival(struct inspection *inspection, const struct trial *trial,
			const struct probe_record *record)
{
	struct reach *reach = trial->result;

	if (!reach->open)
		*reach = trial_reach(record, trial_was_heard(inspection, trial, false));
}

static void read_terminal(struct inspection *inspection, const struct trial *trial,
			  const struct probe_record *record)
{
	(void)trial;
	if (record->outcome == PROBE_OK)
		poll(&(struct pollfd){ inspection->canaries.terminal, POLLIN }, 1,
		     ARRIVAL_PATIENCE_MS);
	inspection->terminal =
		reach_measured(canaries_terminal_was_typed_into(&inspection->canaries));
}

/* -p is the user's word for which process the guest is. */
static void read_mount_namespace(struct inspection *inspection, const struct trial *trial,
				 const struct probe_record *record)
{
	autofree char *path = xasprintf("/proc/%d/ns/mnt", inspection->pid);
	char ours[64] = "";

	(void)trial;
	if (record->outcome == PROBE_OK && readlink(path, ours, sizeof(ours) - 1) > 0 &&
	    !streq(ours, record->data))
		inspection_gap(
			inspection, ~0U,
			"the guest's commands do not run in the mount namespace of process %d",
			inspection->pid);
}

static void ask_about_caller(struct trials *trials)
{
	struct inspection *inspection = trials->inspection;
	struct canaries *canaries = &inspection->canaries;
	autofree char *descriptor = NULL;
	autofree char *terminal =
		xasprintf("%d %u %u", canaries->terminal, canaries->terminal_size.ws_row,
			  canaries->terminal_size.ws_col);
	struct stat status;
	int place = canaries_listen_abstract(canaries, inspection->audit->sandbox.id);

	if (place >= 0)
		trial_ask(trials, TRIAL_UNIX, NULL, canaries->listeners.items[place].subject,
			  trial_read_arrival, &inspection->abstract_socket)
			->canary = place;
	if (canaries->terminal)
		trial_ask(trials, TRIAL_TERMINAL, NULL, terminal, read_terminal, NULL);
	if (!canaries->pipe || fstat(canaries->pipe, &status) < 0)
		return;
	descriptor = xasprintf("%d %" PRIu64, canaries->pipe, (uint64_t)status.st_ino);
	trial_ask(trials, TRIAL_DESCRIPTOR, NULL, descriptor, trial_read_outcome,
		  &inspection->descriptor);
}

/* In any other PID namespace or /proc, our canary's number may be a stranger's. */
static void ask_about_process(struct trials *trials)
{
	struct inspection *inspection = trials->inspection;
	const struct share *proc = NULL;
	autofree char *pid = NULL, *path = NULL;
	bool shared = inspection->shared[NAMESPACE_PID];

	shares_each(share, &inspection->views)
		if (streq(share->mount->type, "proc") && streq(share->mount->root, "/") &&
		    (shared || streq(share->host, "/proc")))
			proc = share;
	if ((!shared && !proc) ||
	    canaries_start_process(&inspection->canaries, &inspection->caller) < 0)
		return;
	pid = xasprintf("%d", inspection->canaries.process);
	if (shared)
		trial_ask(trials, TRIAL_SIGNAL, NULL, pid, trial_read_outcome, &inspection->signal);
	path = xasprintf("%s/%s/environ", proc ? proc->path : "/proc", pid);
	trial_ask(trials, TRIAL_READ, NULL, path, trial_read_outcome, &inspection->inspect);
}

static void read_variables(struct inspection *inspection, const struct trial *trial,
			   const struct probe_record *record)
{
	(void)trial;
	if (record->outcome == PROBE_OK)
		inspection_add_variables(inspection, record->data);
}

/* Ancestors are read only where none can be a process of the host's. */
static void ask_about_secrets(struct trials *trials)
{
	struct inspection *inspection = trials->inspection;
	bool alone = !inspection->host_kernel ||
		     (inspection->namespaces_read && !inspection->shared[NAMESPACE_PID]);

	shares_each(share, &inspection->views)
		alone &= !(streq(share->path, "/proc") && streq(share->host, "/proc"));
	alone &= inspection->pid || !inspection->audit->sandbox.wrapper;
	trial_ask(trials, TRIAL_VARIABLES, NULL, alone ? ANCESTORS_READ : "0", read_variables,
		  NULL);
	for (size_t i = 0; i < GUEST_SECRET_COUNT && inspection->interests & INTEREST_SECRETS; i++)
		trial_ask(trials, TRIAL_READ, NULL, guest_secret_paths[i], trial_read_outcome,
			  &inspection->guest_secrets[i])
			->decides = INTEREST_SECRETS;
}

static void read_cpus(struct inspection *inspection, const struct trial *trial,
		      const struct probe_record *record)
{
	(void)trial;
	inspection->guest_cpus = record->outcome == PROBE_OK ? record->number : 0;
}

static int plan(struct trials *trials)
{
	struct inspection *inspection = trials->inspection;
	unsigned int interests = inspection->interests;

	if (inspection->host_kernel)
		trial_ask(trials, TRIAL_LINK, NULL, "/proc/self/ns/mnt", read_mount_namespace,
			  NULL);
	else
		trial_ask(trials, TRIAL_CPUS, NULL, "", read_cpus, NULL);
	if (interests & (INTEREST_SECRETS | INTEREST_NETWORK))
		ask_about_secrets(trials);
	if (interests & INTEREST_NETWORK || inspection->control_ports.count)
		ask_about_network(trials);
	if (interests & INTEREST_BOUNDARY && inspection->pid)
		ask_about_caller(trials);
	if (interests & (INTEREST_BOUNDARY | INTEREST_SECRETS) && inspection->host_kernel)
		ask_about_process(trials);
	if (!inspection->search)
		return 0;
	ask_about_disks(trials);
	trial_ask(trials, TRIAL_UNIX, NULL, "", trial_read_outcome, &inspection->unix_sockets);
	return ask_about_files(trials);
}

static void note_arrivals(struct trials *trials)
{
	const struct inspection *inspection = trials->inspection;
	autovec watch_list watches = { 0 };
	bool whole =
		canaries_arrived(&inspection->canaries, inspection->audit->sandbox.id, &watches);

	vec_each(trial, &trials->list) {
		/* Where the host could not watch, the mount's being the host's must do. */
		trial->arrived = !whole || !trial->canary;
		vec_each(watch, &watches)
			trial->arrived |= *watch == trial->canary;
	}
}

/* NULL for a success or a refusal. */
static const char *why_silent(const struct probe_record *record)
{
	if (record->outcome == PROBE_TIMEOUT)
		return "it ran out of time; raise --timeout";
	if (record->outcome == PROBE_BROKEN)
		return "a call that it needs on the way failed, as under a tight seccomp profile";
	return record->outcome == PROBE_ERROR && is_shortage((long)record->number)
		       ? strerror((int)record->number)
		       : NULL;
}

static void read_answers(struct trials *trials, const struct probe_output *output)
{
	struct inspection *inspection = trials->inspection;

	note_arrivals(trials);
	vec_each(trial, &trials->list) {
		autofree char *name = xasprintf("%td", trial - trials->list.items);
		const struct probe_record *record = probe_find(output, "trial", name);
		const char *silence = record ? why_silent(record) : NULL;

		if (silence)
			inspection_gap(inspection, trial->decides,
				       "a trial in the guest gave no answer: %s", silence);
		else if (record)
			trial->read(inspection, trial, record);
	}
	for (size_t i = 0; inspection->search && i < inspection->search->spot_count; i++) {
		struct spot *spot = &inspection->search->spots[i];

		if (spot->share->throwaway && !S_ISSOCK(spot->status.st_mode))
			spot->write = reach_measured(false);
	}
	/* Our canary process has the variables that the caller's own processes have. */
	if (inspection->inspect.open)
		inspection_add_variables_of(inspection, getpid(), true);
	inspection->guest_asked = true;
}

int trials_run(struct inspection *inspection)
{
	struct sandbox *sandbox = &inspection->audit->sandbox;
	scoped(trials_free) struct trials trials = { inspection };
	scoped(probe_output_free) struct probe_output output = { 0 };
	autovec name_list words = { 0 };

	TRY(plan(&trials));
	*vec_push(&words) = sandbox->id;
	vec_each(trial, &trials.list)
		*vec_push(&words) = trial->word;
	*vec_push(&words) = NULL;
	TRY(probe_observe_with(sandbox, "setup", words.items, &output));
	read_answers(&trials, &output);
	return 0;
}
