/* The guest's side of an inspection: what it is asked to try, and what the host makes of that. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include "audit/probe_run.h"
#include "audit/setup/inspection.h"
#include "base/clock.h"
#include "base/phrase.h"
#include "host/privileges.h"
#include "probes/setup_protocol.h"

#define ANCESTORS_READ "16"
#define SOCKET_CANARIES 16
#define DISKS_TRIED 256
#define ARRIVAL_PATIENCE_MS 500

struct trial;
/* Called only for an outcome that shows something: a success, or a refusal. */
typedef void trial_reader(struct inspection *inspection, const struct trial *trial,
			  const struct probe_record *record);

struct trial {
	trial_reader *read;
	void *result;
	int canary; /* a listener's place, or a watch */
	char *word;
	bool arrived; /* the host saw its canary file */
};

struct group {
	const void *address;
	bool reads;
};

struct trials {
	struct inspection *inspection;
	VEC(struct trial) list;
	VEC(struct group) groups;
};

static void trials_free(struct trials *trials)
{
	vec_each(trial, &trials->list)
		free(trial->word);
	vec_free(&trials->list);
	vec_free(&trials->groups);
}

/* `group` is any address that the reads, or the writes, of one group have in common, or NULL. */
static struct trial *ask(struct trials *trials, enum trial_kind kind, const void *group,
			 const char *subject, trial_reader *read, void *result)
{
	struct trial *trial = vec_push(&trials->list);
	struct buffer word = { 0 };
	size_t number = 0;

	vec_each(known, &trials->groups)
		if (known->address == group && known->reads == (kind == TRIAL_READ))
			number = known - trials->groups.items + 1;
	if (group && !number) {
		*vec_push(&trials->groups) = (struct group){ group, kind == TRIAL_READ };
		number = trials->groups.count;
	}
	buffer_printf(&word, "%d:%zu:", kind, number);
	for (const unsigned char *byte = (const unsigned char *)subject; *byte; byte++)
		buffer_printf(&word, *byte < ' ' || *byte > '~' || *byte == '%' ? "%%%02X" : "%c",
			      *byte);
	*trial = (struct trial){ read, result, .word = word.data };
	return trial;
}

static void read_outcome(struct inspection *inspection, const struct trial *trial,
			 const struct probe_record *record)
{
	(void)inspection;
	*(struct reach *)trial->result = reach_measured(record->outcome == PROBE_OK);
}

/* A policy that closes a directory against its permissions may open any place below it. */
static void note_policy(struct inspection *inspection, const struct spot *spot, bool permitted,
			const struct probe_record *record)
{
	if (permitted && record->outcome == PROBE_ERROR && record->number == EACCES &&
	    S_ISDIR(spot->status.st_mode) && share_is_hosts(spot->share) &&
	    spot->share->kind != SHARE_WORKSPACE && inspection->host_kernel &&
	    !inspection->allowances.are_known)
		search_omit(inspection->search, spot->share->top->host,
			    "a policy closes it, and the rules that may open a part cannot be read",
			    false);
}

static void read_opening(struct inspection *inspection, const struct trial *trial,
			 const struct probe_record *record)
{
	struct spot *spot = trial->result;

	note_policy(inspection, spot, spot->read.open, record);
	spot->read = reach_measured(record->outcome == PROBE_OK);
}

/* A file that was made and never arrived went into a layer that is thrown away. */
static void read_creation(struct inspection *inspection, const struct trial *trial,
			  const struct probe_record *record)
{
	struct spot *spot = trial->result;
	bool made = record->outcome == PROBE_OK;

	note_policy(inspection, spot, spot->write.open, record);
	spot->write = reach_measured(made && trial->arrived);
	spot->renames = spot->write.open && record->number & CANARY_RENAMED;
	spot->reopens = spot->write.open && record->number & CANARY_REOPENED;
	spot->share->throwaway |= made && !trial->arrived;
}

/* The guest's word is not enough: its loopback may be its own. */
static bool was_heard(const struct inspection *inspection, const struct trial *trial, bool expected)
{
	const struct canary_listener *listener =
		&inspection->canaries.listeners.items[trial->canary];

	poll(&(struct pollfd){ listener->fd, POLLIN }, 1, expected ? ARRIVAL_PATIENCE_MS : 0);
	return canary_listener_heard(listener, inspection->audit->sandbox.id);
}

static void read_arrival(struct inspection *inspection, const struct trial *trial,
			 const struct probe_record *record)
{
	struct reach *reach = trial->result;

	(void)record;
	*reach = reach_measured((reach->basis == FINDING_MEASURED && reach->open) ||
				was_heard(inspection, trial, false));
}

static void read_socket_canary(struct inspection *inspection, const struct trial *trial,
			       const struct probe_record *record)
{
	struct spot *first = trial->result;
	struct reach reach =
		reach_measured(was_heard(inspection, trial, record->outcome == PROBE_OK));
	autofree char *directory = path_parent(first->path);

	for (struct spot *spot = first;
	     spot < inspection->search->spots + inspection->search->spot_count; spot++) {
		autofree char *its = path_parent(spot->path);

		if (spot->share == first->share && streq(its, directory))
			spot->beside = reach;
	}
}

static void ask_about_socket(struct trials *trials, struct spot *spot, string_list *planted)
{
	struct inspection *inspection = trials->inspection;
	autofree char *directory = path_parent(spot->path);
	int place;

	ask(trials, TRIAL_PERMISSION, NULL, spot->path, read_outcome, &spot->write);
	if (!spot->write.open || planted->count == SOCKET_CANARIES ||
	    string_list_has(planted, directory))
		return;
	place = canaries_listen_in(&inspection->canaries, &inspection->audit->sandbox, spot);
	if (place < 0)
		return;
	string_list_add(planted, directory);
	ask(trials, TRIAL_UNIX, NULL, inspection->canaries.listeners.items[place].subject,
	    read_socket_canary, spot)
		->canary = place;
}

/* One sample that opens speaks for all of its share, or of its Landlock rule. */
static const void *group_of(const struct inspection *inspection, const struct spot *spot,
			    bool to_write)
{
	const struct share *top = to_write ? spot->share->writable_top : spot->share->top;

	return allowance_over(&inspection->allowances, top, spot->host, to_write) ?: top->host;
}

static int ask_to_write(struct trials *trials, struct spot *spot)
{
	struct inspection *inspection = trials->inspection;
	const void *group = spot->uses & USE_WRITE ? NULL : group_of(inspection, spot, true);
	int watch;

	if (!S_ISDIR(spot->status.st_mode)) {
		ask(trials, TRIAL_WRITE, group, spot->path, read_outcome, &spot->write);
		return 0;
	}
	TRY(watch = canaries_watch(&inspection->canaries, &inspection->audit->sandbox, spot));
	ask(trials, TRIAL_CREATE, group, spot->path, read_creation, spot)->canary = watch;
	return 0;
}

static int ask_about_files(struct trials *trials)
{
	struct search *search = trials->inspection->search;
	scoped(string_list_free) string_list planted = { 0 };

	for (struct spot *spot = search->spots; spot < search->spots + search->spot_count; spot++) {
		bool is_sample =
			S_ISDIR(spot->status.st_mode) && spot->share->kind == SHARE_HOST &&
			!territory_in_workspace(&trials->inspection->territory, spot->host) &&
			!streq(spot->host, trials->inspection->territory.home);

		if (!spot->share->view->is_guests)
			continue;
		if (spot->uses & USE_READ)
			ask(trials, TRIAL_READ,
			    is_sample ? group_of(trials->inspection, spot, false) : NULL,
			    spot->path, read_opening, spot);
		if (spot->uses & USE_REMOUNT)
			ask(trials, TRIAL_REMOUNT, NULL, spot->path, read_outcome, &spot->remount);
		if (S_ISSOCK(spot->status.st_mode))
			ask_about_socket(trials, spot, &planted);
		else if (spot->uses & (USE_WRITE | USE_SAMPLE))
			TRY(ask_to_write(trials, spot));
	}
	return 0;
}

/* The node is made in a tmpfs of the guest's own, which goes with it. */
static void ask_about_disks(struct trials *trials)
{
	struct inspection *inspection = trials->inspection;
	const char *directory = NULL;

	shares_each(share, &inspection->views)
		if (!directory && share->kind == SHARE_PRIVATE && share->writable &&
		    streq(share->mount->type, "tmpfs") && streq(share->mount->root, "/") &&
		    !share->mount->no_devices)
			directory = share->path;
	if (!directory || !(inspection->credentials.capabilities & CAPABILITY(CAP_MKNOD)))
		return;
	for (size_t i = 0; i < inspection->disks.count && i < DISKS_TRIED; i++) {
		struct disk *disk = &inspection->disks.items[i];
		autofree char *subject =
			xasprintf("%" PRIu64 " %s", (uint64_t)disk->number, directory);

		ask(trials, TRIAL_NODE, NULL, subject, read_outcome, &disk->opened);
	}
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
		ask(trials, TRIAL_UNIX, NULL, canaries->listeners.items[place].subject,
		    read_arrival, &inspection->abstract_socket)
			->canary = place;
	if (canaries->terminal)
		ask(trials, TRIAL_TERMINAL, NULL, terminal, read_terminal, NULL);
	if (!canaries->pipe || fstat(canaries->pipe, &status) < 0)
		return;
	descriptor = xasprintf("%d %" PRIu64, canaries->pipe, (uint64_t)status.st_ino);
	ask(trials, TRIAL_DESCRIPTOR, NULL, descriptor, read_outcome, &inspection->descriptor);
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
		ask(trials, TRIAL_SIGNAL, NULL, pid, read_outcome, &inspection->signal);
	path = xasprintf("%s/%s/environ", proc ? proc->path : "/proc", pid);
	ask(trials, TRIAL_READ, NULL, path, read_outcome, &inspection->inspect);
}

static void read_variables(struct inspection *inspection, const struct trial *trial,
			   const struct probe_record *record)
{
	(void)trial;
	if (record->outcome == PROBE_OK)
		inspection_add_variables(inspection, record->data);
}

static void read_guest_secret(struct inspection *inspection, const struct trial *trial,
			      const struct probe_record *record)
{
	if (record->outcome == PROBE_OK)
		string_list_add(&inspection->guest_secrets, trial->result);
}

/* Ancestors are read only where none can be a process of the host's. */
static void ask_about_secrets(struct trials *trials)
{
	const struct inspection *inspection = trials->inspection;
	bool alone = !inspection->host_kernel ||
		     (inspection->namespaces_read && !inspection->shared[NAMESPACE_PID]);

	shares_each(share, &inspection->views)
		alone &= !(streq(share->path, "/proc") && streq(share->host, "/proc"));
	alone &= inspection->pid || !inspection->audit->sandbox.wrapper;
	ask(trials, TRIAL_VARIABLES, NULL, alone ? ANCESTORS_READ : "0", read_variables, NULL);
	for (const char *const *path = guest_secret_paths; *path; path++)
		if (inspection->interests & INTEREST_SECRETS)
			ask(trials, TRIAL_READ, NULL, *path, read_guest_secret, (void *)*path);
}

static bool is_policy(const struct probe_record *record)
{
	return record->outcome == PROBE_KILLED ||
	       (record->outcome == PROBE_ERROR &&
		(record->number == EPERM || record->number == EACCES ||
		 record->number == EAFNOSUPPORT));
}

static void read_inet_arrival(struct inspection *inspection, const struct trial *trial,
			      const struct probe_record *record)
{
	/* Only an engine's own stack delivers after the guest's call has returned. */
	if (record->outcome == PROBE_OK && !inspection->host_stack && inspection->has_link)
		poll(&(struct pollfd){ inspection->canaries.listeners.items[trial->canary].fd,
				       POLLIN },
		     1, ARRIVAL_PATIENCE_MS);
	read_arrival(inspection, trial, record);
	inspection->socket_opened |= !is_policy(record);
	inspection->sockets_refused = !inspection->socket_opened;
}

static void ask_to_reach(struct trials *trials, const char *address, enum listener_kind tcp)
{
	struct inspection *inspection = trials->inspection;

	for (int udp = 0; udp <= 1; udp++) {
		int place = canaries_listen_inet(&inspection->canaries,
						 udp ? SOCK_DGRAM : SOCK_STREAM, address);

		if (place >= 0)
			ask(trials, udp ? TRIAL_UDP : TRIAL_TCP, NULL,
			    inspection->canaries.listeners.items[place].subject, read_inet_arrival,
			    &inspection->listeners[tcp + udp])
				->canary = place;
	}
}

/*
 * Those on the guest's own subnet come first, being the ones that its packets meet. A link-local
 * one is left out, since on the guest's link it may be someone else's.
 */
static void ask_to_reach_addresses(struct trials *trials, int family)
{
	scoped(string_list_free) string_list near = { 0 }, far = { 0 };
	autovec route_list subnets = { 0 };
	struct ifaddrs *all;

	if (getifaddrs(&all) < 0)
		return;
	vec_each(route, &trials->inspection->routes)
		if (!route_is_default(route))
			*vec_push(&subnets) = *route;
	for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
		char text[NI_MAXHOST];
		struct in6_addr address;

		if (one->ifa_addr && one->ifa_addr->sa_family == family &&
		    one->ifa_flags & IFF_UP &&
		    getnameinfo(one->ifa_addr, sizeof(struct sockaddr_in6), text, sizeof(text),
				NULL, 0, NI_NUMERICHOST) == 0 &&
		    address_parse(text, &address) && !address_is_loopback(&address) &&
		    !IN6_IS_ADDR_LINKLOCAL(&address))
			string_list_add(routes_reach(&subnets, &address) ? &near : &far, text);
	}
	freeifaddrs(all);
	vec_each(address, &far)
		string_list_add(&near, *address);
	for (size_t i = 0; i < near.count && i < ADDRESS_LIMIT; i++)
		ask_to_reach(trials, near.items[i], LISTENER_ADDRESS_TCP);
}

/* The control: a target that is down is closed to everyone. */
static bool host_reaches(const struct target *target)
{
	autofree char *port = xasprintf("%u", target->port);
	autoclose int fd = -1;
	struct addrinfo *found;
	int error = ETIMEDOUT;

	if (getaddrinfo(target->address, port,
			&(struct addrinfo){ AI_NUMERICHOST, .ai_socktype = SOCK_STREAM },
			&found) != 0)
		return false;
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if ((connect(fd, found->ai_addr, found->ai_addrlen) == 0 || errno == EINPROGRESS) &&
	    poll(&(struct pollfd){ fd, POLLOUT }, 1, TARGET_PATIENCE_MS) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	freeaddrinfo(found);
	return !error;
}

static void read_target(struct inspection *inspection, const struct trial *trial,
			const struct probe_record *record)
{
	struct target *target = trial->result;

	(void)inspection;
	if (record->outcome == PROBE_OK || host_reaches(target))
		target->reached = reach_measured(record->outcome == PROBE_OK);
}

static void read_target_by_proxy(struct inspection *inspection, const struct trial *trial,
				 const struct probe_record *record)
{
	struct target *target = trial->result;

	if (target->reached.open || record->outcome != PROBE_OK || !record->number)
		return;
	target->reached = reach_measured(true);
	target->through = inspection->proxies.items[trial->canary].variable;
}

/* A proxy's rules may name the host in either way. */
static void ask_proxy(struct trials *trials, struct proxy *proxy)
{
	struct inspection *inspection = trials->inspection;
	int place = canaries_listen_inet(&inspection->canaries, SOCK_STREAM, "127.0.0.1");

	for (const char *const *host = ARGV("127.0.0.1", "localhost"); *host && place >= 0;
	     host++) {
		autofree char *subject = xasprintf(
			"%u %s %s:%lu", proxy->port, proxy->variable, *host,
			strtoul(inspection->canaries.listeners.items[place].subject, NULL, 10));

		ask(trials, TRIAL_PROXY, NULL, subject, read_arrival, &proxy->host)->canary = place;
	}
	vec_each(target, &inspection->targets) {
		autofree char *subject =
			xasprintf("%u %s %s", proxy->port, proxy->variable, target->given);

		ask(trials, TRIAL_PROXY, NULL, subject, read_target_by_proxy, target)->canary =
			(int)(proxy - inspection->proxies.items);
	}
}

static void read_routes(struct inspection *inspection, const struct trial *trial,
			const struct probe_record *record)
{
	(void)trial;
	if (record->outcome != PROBE_OK)
		return;
	routes_parse(record->data, &inspection->routes);
	/* A microVM's root can bring up a device that has no route yet. */
	inspection->routes_known |=
		inspection->routes.count ||
		(inspection->pid && inspection->audit->subject.class != SANDBOX_MICROVM);
}

static void read_resolver(struct inspection *inspection, const struct trial *trial,
			  const struct probe_record *record)
{
	(void)trial;
	free(inspection->resolver_settings);
	inspection->resolver_settings = record->outcome == PROBE_OK ? xstrdup(record->data) : NULL;
}

static void ask_about_network(struct trials *trials)
{
	struct inspection *inspection = trials->inspection;

	if (!inspection->routes_known) {
		ask(trials, TRIAL_TEXT, NULL, "/proc/net/route", read_routes, NULL);
		ask(trials, TRIAL_TEXT, NULL, "/proc/net/ipv6_route", read_routes, NULL);
	}
	ask(trials, TRIAL_TEXT, NULL, "/etc/resolv.conf", read_resolver, NULL);
	if (inspection->pid) {
		ask_to_reach(trials, "127.0.0.1", LISTENER_LOOPBACK_TCP);
		ask_to_reach(trials, "::1", LISTENER_LOOPBACK_TCP);
	}
	if (inspection->has_link || shares_host_network(inspection)) {
		ask_to_reach_addresses(trials, AF_INET);
		ask_to_reach_addresses(trials, AF_INET6);
	}
	vec_each(target, &inspection->targets) {
		autofree char *subject = xasprintf("%u %s", target->port, target->address ?: "");

		if (target->address)
			ask(trials, TRIAL_TARGET, NULL, subject, read_target, target);
	}
	vec_each(proxy, &inspection->proxies)
		ask_proxy(trials, proxy);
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
		ask(trials, TRIAL_LINK, NULL, "/proc/self/ns/mnt", read_mount_namespace, NULL);
	else
		ask(trials, TRIAL_CPUS, NULL, "", read_cpus, NULL);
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
	ask(trials, TRIAL_UNIX, NULL, "", read_outcome, &inspection->unix_sockets);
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

/* A full disk or table refuses today what it grants tomorrow. */
static bool shows_something(const struct probe_record *record)
{
	static const int shortages[] = { ENOSPC, EDQUOT, EMFILE, ENFILE, ENOMEM, ENOBUFS, EAGAIN };

	array_each(shortage, shortages)
		if (record->outcome == PROBE_ERROR && (int)record->number == *shortage)
			return false;
	return record->outcome != PROBE_TIMEOUT && record->outcome != PROBE_BROKEN;
}

static void read_answers(struct trials *trials, const struct probe_output *output)
{
	struct inspection *inspection = trials->inspection;

	note_arrivals(trials);
	vec_each(trial, &trials->list) {
		autofree char *name = xasprintf("%td", trial - trials->list.items);
		const struct probe_record *record = probe_find(output, "trial", name);

		if (record && shows_something(record))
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
