#include "axes/kernel/reach.h"

#include <signal.h>

#define BIT(entry) (1U << ENTRY_##entry)
#define NET_ADMIN (BIT(NF_TABLES) | BIT(NET_SCHED) | BIT(XFRM))
#define SOCKETS (NET_ADMIN | BIT(PACKET) | BIT(KTLS) | BIT(AF_ALG) | BIT(VSOCK))
#define BOTH_ROUTES(mask)      \
	{                      \
		(mask), (mask) \
	}

/* Of two that close as much, the earlier is advised. */
static const struct closure changes[] = {
	{ "no-userns", "refuse the guest new user namespaces", { 0, ~0U } },
	{ "drop-net-admin", "drop CAP_NET_ADMIN", { NET_ADMIN } },
	{ "drop-net-raw", "drop CAP_NET_RAW", { BIT(PACKET) } },
	{ "drop-sys-admin", "drop CAP_SYS_ADMIN", { BIT(MOUNT) } },
	{ "no-af-alg", "have seccomp refuse AF_ALG sockets", BOTH_ROUTES(BIT(AF_ALG)) },
	{ "no-vsock", "have seccomp refuse AF_VSOCK sockets", BOTH_ROUTES(BIT(VSOCK)) },
	{ "no-packet", "have seccomp refuse AF_PACKET sockets", BOTH_ROUTES(BIT(PACKET)) },
	{ "no-netfilter", "have seccomp refuse NETLINK_NETFILTER sockets",
	  BOTH_ROUTES(BIT(NF_TABLES)) },
	{ "no-xfrm", "have seccomp refuse NETLINK_XFRM sockets", BOTH_ROUTES(BIT(XFRM)) },
	{ "no-ktls", "have seccomp refuse the socket option TCP_ULP", BOTH_ROUTES(BIT(KTLS)) },
	{ "no-io-uring", "have seccomp refuse io_uring_setup", BOTH_ROUTES(BIT(IO_URING)) },
	{ "no-bpf", "have seccomp refuse bpf", BOTH_ROUTES(BIT(BPF)) },
	{ "no-perf", "have seccomp refuse perf_event_open", BOTH_ROUTES(BIT(PERF)) },
	{ "no-mount", "have seccomp refuse mount, fsopen and their kin", BOTH_ROUTES(BIT(MOUNT)) },
};

const char *attempt_result_name(enum attempt_result result)
{
	static const char *const names[] = { "inconclusive", "reachable", "loadable", "blocked",
					     "absent" };

	return names[result];
}

/* Any other errno, such as ENOMEM, shows nothing. */
static enum attempt_result meaning_of(enum entry_id id, int error)
{
	switch (error) {
	case 0:
		return ATTEMPT_REACHABLE;
	case ENOTDIR: /* the probe mounts on a file */
		return id == ENTRY_MOUNT ? ATTEMPT_REACHABLE : ATTEMPT_INCONCLUSIVE;
	case EPERM:
	case EACCES:
		return ATTEMPT_BLOCKED;
	case ENOENT:
		return id == ENTRY_MOUNT ? ATTEMPT_INCONCLUSIVE : ATTEMPT_ABSENT;
	case ENOSYS:
	case ENODEV:
	case EAFNOSUPPORT:
	case EPROTONOSUPPORT:
	case ENOPROTOOPT:
	case EOPNOTSUPP:
		return ATTEMPT_ABSENT;
	default:
		return ATTEMPT_INCONCLUSIVE;
	}
}

static void block(struct attempt *attempt, const char *by)
{
	attempt->result = ATTEMPT_BLOCKED;
	attempt->blocked_by = by;
}

static void read_answer(struct attempt *attempt, enum entry_id id,
			const struct probe_record *record, enum module_state module)
{
	attempt->error = record->outcome == PROBE_ERROR ? (int)record->number : 0;
	attempt->result = meaning_of(id, attempt->error);
	if (attempt->lands_in == LANDS_NOWHERE && attempt->error)
		block(attempt, "seccomp");
	else if (attempt->result == ATTEMPT_BLOCKED)
		block(attempt, "permission");
	else if (attempt->result == ATTEMPT_REACHABLE && module == MODULE_DISABLED)
		block(attempt, "modprobe");
	else if (attempt->result == ATTEMPT_REACHABLE && module != MODULE_SETTLED)
		attempt->result =
			module == MODULE_LOADABLE ? ATTEMPT_LOADABLE : ATTEMPT_INCONCLUSIVE;
}

static enum truth is_in_host(const struct attempt *attempt, enum truth shares_kernel)
{
	bool open = attempt->result == ATTEMPT_REACHABLE || attempt->result == ATTEMPT_LOADABLE;

	if (attempt->result == ATTEMPT_BLOCKED || attempt->result == ATTEMPT_ABSENT)
		return TRUTH_NO;
	if (attempt->lands_in == LANDS_HOST_KERNEL)
		return open ? TRUTH_YES : TRUTH_UNKNOWN;
	if (attempt->lands_in == LANDS_NOWHERE)
		return TRUTH_UNKNOWN;
	return open || shares_kernel == TRUTH_NO ? shares_kernel : TRUTH_UNKNOWN;
}

static struct attempt join_attempt(const struct surface *seen, enum entry_id id,
				   enum entry_route route, enum module_state module)
{
	static const char *const routes[] = { ROUTE_NAMES };
	static const char *const calls[ENTRY_COUNT][2] = {
		[ENTRY_KTLS] = { "setsockopt" },
		[ENTRY_IO_URING] = { "io_uring_setup" },
		[ENTRY_BPF] = { "bpf" },
		[ENTRY_PERF] = { "perf_event_open" },
		[ENTRY_MOUNT] = { "mount", "fsopen" },
	};
	static const char *const opens_socket[2] = { "socket" };
	const struct probe_record *record =
		probe_find(&seen->guest, routes[route], behind_name((enum behind)id));
	struct attempt attempt = { .lands_in = join_marked(
					   &seen->guest, &seen->evidence, ENTRY_MARKER(id, route),
					   calls[id][0] ? calls[id] : opens_socket, record) };

	if (record && record->outcome == PROBE_KILLED && record->number == SIGSYS)
		block(&attempt, "seccomp");
	else if (record && record->outcome == PROBE_OK && record->number == ENTRY_NO_NAMESPACE)
		block(&attempt, "no-namespace");
	else if (record && !probe_record_problem(record))
		read_answer(&attempt, id, record, module);
	attempt.in_host = is_in_host(&attempt, seen->shares_host_kernel);
	return attempt;
}

static bool ring_is_open(const struct reach *reach)
{
	return reach->attempts[ENTRY_IO_URING][ROUTE_DIRECT].in_host == TRUTH_YES;
}

/* io_uring opens sockets and sets their options, and no filter sees that. */
static void doubt_filter(struct attempt attempts[static ROUTE_COUNT])
{
	if (!streq(attempts[ROUTE_DIRECT].blocked_by, "seccomp"))
		return;
	for (struct attempt *attempt = attempts; attempt < attempts + ROUTE_COUNT; attempt++)
		if (streq(attempt->blocked_by, "seccomp")) {
			attempt->result = ATTEMPT_INCONCLUSIVE;
			attempt->in_host = TRUTH_UNKNOWN;
		}
}

char *reach_change_text(const struct reach *reach, const struct closure *change)
{
	bool filters_sockets =
		change->closes[ROUTE_DIRECT] & change->closes[ROUTE_USERNS] & SOCKETS;

	return xasprintf("%s%s", change->text,
			 filters_sockets && ring_is_open(reach)
				 ? ", and io_uring_setup, which does the same"
				 : "");
}

void reach_join(const struct surface *seen, struct reach *reach)
{
	reach->shares_kernel = seen->shares_host_kernel;
	for (enum entry_id id = 0; id < ENTRY_COUNT; id++)
		for (enum entry_route route = 0; route < ROUTE_COUNT; route++)
			reach->attempts[id][route] =
				join_attempt(seen, id, route, reach->modules[id]);
	for (enum entry_id id = 0; id < ENTRY_COUNT && ring_is_open(reach); id++)
		if (SOCKETS >> id & 1 && reach->modules[id] != MODULE_DISABLED)
			doubt_filter(reach->attempts[id]);
}

static enum truth either(enum truth left, enum truth right)
{
	if (left == TRUTH_YES || right == TRUTH_YES)
		return TRUTH_YES;
	return left == TRUTH_NO ? right : TRUTH_UNKNOWN;
}

/* Where netlink is missing or filtered, the capability may still open other doors. */
static enum truth holds_net_admin(const struct reach *reach, enum entry_route route)
{
	const struct attempt *sched = &reach->attempts[ENTRY_NET_SCHED][route];
	enum truth held = sched->in_host;

	if ((sched->result == ATTEMPT_ABSENT || streq(sched->blocked_by, "seccomp")) &&
	    reach->shares_kernel != TRUTH_NO)
		held = TRUTH_UNKNOWN;
	return either(held, either(reach->attempts[ENTRY_NF_TABLES][route].in_host,
				   reach->attempts[ENTRY_XFRM][route].in_host));
}

enum truth reach_of(const struct reach *reach, enum behind behind, const struct closure *change)
{
	unsigned int needed = behind == BEHIND_NET_ADMIN ? NET_ADMIN : 1U << behind;
	enum truth reached = TRUTH_NO;

	if (behind == BEHIND_ORDINARY)
		return reach->shares_kernel;
	/* An unlabelled bug may lie in what the engine itself uses, such as KVM. */
	if (behind > BEHIND_ORDINARY)
		return behind == BEHIND_UNPROBED && reach->shares_kernel == TRUTH_NO
			       ? TRUTH_NO
			       : TRUTH_UNKNOWN;
	for (enum entry_route route = 0; route < ROUTE_COUNT; route++)
		if (!change || (change->closes[route] & needed) != needed)
			reached = either(reached, behind == BEHIND_NET_ADMIN
							  ? holds_net_admin(reach, route)
							  : reach->attempts[behind][route].in_host);
	return reached;
}

struct bug_tally reach_tally(const struct reach *reach, unsigned int list, enum behind behind,
			     const struct closure *change)
{
	struct bug_tally tally = { 0 };

	vec_each(bug, &reach->bugs) {
		enum truth reached;

		if (!(bug->lists & list) || (behind != BEHIND_COUNT && bug->behind != behind))
			continue;
		reached = reach_of(reach, bug->behind, change);
		tally.listed++;
		tally.reached += reached == TRUTH_YES;
		tally.open += reached == TRUTH_YES && bug->state <= PATCH_UNFIXED;
		tally.unfixed += reached == TRUTH_YES && bug->state == PATCH_UNFIXED;
		tally.unplaced += reached == TRUTH_UNKNOWN && bug->state <= PATCH_UNFIXED;
	}
	return tally;
}

/* Which leaves less in reach: CISA's open bugs count first, then kernelCTF's unfixed, then all. */
static int compare_changes(const struct reach *reach, const struct closure *left,
			   const struct closure *right)
{
	struct bug_tally wild[] = { reach_tally(reach, LISTED_BY_CISA, BEHIND_COUNT, left),
				    reach_tally(reach, LISTED_BY_CISA, BEHIND_COUNT, right) };
	struct bug_tally contest[] = { reach_tally(reach, LISTED_BY_KERNELCTF, BEHIND_COUNT, left),
				       reach_tally(reach, LISTED_BY_KERNELCTF, BEHIND_COUNT,
						   right) };

	return compare_values(wild[0].open, wild[1].open) ?: compare_values(contest[0].unfixed, contest[1].unfixed) ?: compare_values(wild[0].reached + contest[0].reached, wild[1].reached + contest[1].reached);
}

const struct closure *reach_best_change(const struct reach *reach)
{
	const struct closure *best = NULL;

	array_each(change, changes)
		if (compare_changes(reach, change, best) < 0)
			best = change;
	return best;
}
