/* The findings about what the guest's processes are, share and inherit. */
#include "host/privileges.h"
#include "axes/boundary/boundary.h"
#include "model/capabilities.h"

#define ALWAYS NAMESPACE_COUNT

static const struct {
	int number;
	enum severity severity;
	enum namespace_kind with; /* it is over the host only if this is shared too */
	const char *lets;
} capabilities[] = {
	{ CAP_SYS_ADMIN, SEVERITY_HIGH, ALWAYS, "mount file systems and administer the kernel" },
	{ CAP_SYS_MODULE, SEVERITY_HIGH, ALWAYS, "load code into the kernel" },
	{ CAP_SYS_RAWIO, SEVERITY_HIGH, ALWAYS, "drive the hardware directly" },
	{ CAP_SYS_BOOT, SEVERITY_HIGH, ALWAYS, "load another kernel" },
	{ CAP_DAC_READ_SEARCH, SEVERITY_HIGH, ALWAYS,
	  "open any file of a shared file system by its handle" },
	{ CAP_SYS_PTRACE, SEVERITY_HIGH, NAMESPACE_PID, "take over the host's processes" },
	{ CAP_BPF, SEVERITY_MEDIUM, ALWAYS, "load BPF programs" },
	{ CAP_PERFMON, SEVERITY_MEDIUM, ALWAYS, "watch the kernel and other processes" },
	{ CAP_MAC_ADMIN, SEVERITY_MEDIUM, ALWAYS, "change the security module's policy" },
	{ CAP_MAC_OVERRIDE, SEVERITY_MEDIUM, ALWAYS, "override the security module" },
	{ CAP_SYS_TIME, SEVERITY_MEDIUM, ALWAYS, "set the clock" },
	{ CAP_SYSLOG, SEVERITY_MEDIUM, ALWAYS, "read and clear the kernel's log" },
	{ CAP_AUDIT_CONTROL, SEVERITY_MEDIUM, NAMESPACE_PID, "turn auditing off" },
	{ CAP_NET_ADMIN, SEVERITY_MEDIUM, NAMESPACE_NET, "change the host's routes and firewall" },
	{ CAP_NET_RAW, SEVERITY_MEDIUM, NAMESPACE_NET, "read and forge the host's packets" },
};

static struct claim claim_of(enum boundary_rule rule, enum severity severity,
			     enum finding_basis basis, const char *item)
{
	return (struct claim){ &boundary_rules[rule], severity, basis, item };
}

static void judge_capabilities(struct judgement *judgement)
{
	const struct inspection *inspection = judgement->inspection;
	const struct credentials *credentials = judged_credentials(judgement);

	array_each(row, capabilities) {
		bool held = credentials->capabilities & CAPABILITY(row->number);
		/* With no sandbox, what sudo gives is no news. Where it has one, that is judged
		 * next. */
		bool latent = credentials->latent & CAPABILITY(row->number) &&
			      row->severity == SEVERITY_HIGH && !inspection->root_search &&
			      inspection->audit->subject.class != SANDBOX_NONE;
		scoped(string_list_free) string_list name = { 0 };

		if (!(held || latent) || (row->with != ALWAYS && !inspection->shared[row->with]))
			continue;
		capability_names(CAPABILITY(row->number), &name);
		judgement_add(judgement,
			      claim_of(RULE_CAPABILITY, held ? row->severity : SEVERITY_MEDIUM,
				       held ? FINDING_OBSERVED : FINDING_INFERRED, name.items[0]),
			      "%s %s over the host, which lets it %s",
			      held ? "the guest holds"
				   : "sudo or another setuid program would give the guest",
			      name.items[0], row->lets);
	}
}

static void judge_namespaces(struct judgement *judgement)
{
	static const char *const holds[] = { "processes", "shared memory and message queues",
					     "network devices and ports", "host name", "mounts" };
	const struct inspection *inspection = judgement->inspection;

	for (enum namespace_kind kind = 0; kind < ARRAY_SIZE(holds); kind++)
		if (inspection->shared[kind] &&
		    (kind == NAMESPACE_NET ? inspection->host_stack : inspection->host_kernel))
			judgement_add(judgement,
				      claim_of(RULE_SHARED_NAMESPACE, SEVERITY_MEDIUM,
					       FINDING_OBSERVED, namespace_names[kind]),
				      "the guest shares the host's %s namespace, and so its %s",
				      namespace_names[kind], holds[kind]);
}

/* Without a canary, a shared PID namespace and the caller's uid or root's are all that is known. */
static struct reach or_expected(const struct judgement *judgement, struct reach tried,
				int capability)
{
	const struct inspection *inspection = judgement->inspection;
	const struct credentials *credentials = judged_credentials(judgement);

	if ((tried.basis && !judgement->as_root) || !inspection->host_kernel ||
	    !inspection->shared[NAMESPACE_PID])
		return tried;
	return (struct reach){ credentials->uid == inspection->caller.uid ||
				       (inspection->shared[NAMESPACE_USER] &&
					credentials->capabilities & CAPABILITY(capability)),
			       FINDING_INFERRED };
}

static void judge_processes(struct judgement *judgement)
{
	const struct inspection *inspection = judgement->inspection;
	struct reach signal = or_expected(judgement, inspection->signal, CAP_KILL);
	struct reach inspect = or_expected(judgement, inspection->inspect, CAP_SYS_PTRACE);

	if (inspect.open)
		judgement_add(
			judgement,
			claim_of(RULE_HOST_PROCESS, SEVERITY_HIGH, inspect.basis, "inspect"),
			"the guest can inspect %s's processes on the host: their variables and open files",
			inspection->caller.uid ? "the caller" : "root");
	if (signal.open)
		judgement_add(judgement,
			      claim_from(&boundary_rules[RULE_HOST_PROCESS], SEVERITY_HIGH, signal,
					 "signal"),
			      "the guest can signal, and so end, %s's processes on the host",
			      inspection->caller.uid ? "the caller" : "root");
}

static void judge_abstract_sockets(struct judgement *judgement, const struct boundary *boundary)
{
	const struct inspection *inspection = judgement->inspection;
	struct reach reach = inspection->abstract_socket;

	/* gVisor keeps Unix sockets to itself, even on the host's network. */
	if (!reach.basis)
		reach = reach_observed(inspection->host_kernel &&
				       inspection->shared[NAMESPACE_NET]);
	if (!reach.open)
		return;
	judgement_add(
		judgement,
		claim_from(&boundary_rules[RULE_ABSTRACT_SOCKET], SEVERITY_MEDIUM, reach, NULL),
		"the guest can connect to the host's abstract Unix sockets");
	vec_each(name, &boundary->abstract_names)
		judgement_add(judgement,
			      claim_from(&boundary_rules[RULE_CONTROL_SOCKET], SEVERITY_HIGH, reach,
					 *name),
			      "the guest can connect to %s %s, which starts programs on the host",
			      socket_named(*name)->what, *name);
}

static struct reach reach_of_port(const struct inspection *inspection,
				  const struct control_port *port)
{
	struct reach loopback = listener_reach(inspection, LISTENER_LOOPBACK_TCP);

	vec_each(proxy, &inspection->proxies)
		loopback = proxy->host.open ? proxy->host : loopback;
	if (port->on_loopback && loopback.open)
		return loopback;
	return port->on_address ? listener_reach(inspection, LISTENER_ADDRESS_TCP)
				: (struct reach){ 0 };
}

/* A firewall may tell this port from our canary's, and only the user may have it tried. */
static void judge_control_ports(struct judgement *judgement)
{
	vec_each(port, &judgement->inspection->control_ports) {
		struct reach reach = reach_of_port(judgement->inspection, port);
		autofree char *item = xasprintf("tcp:%u", port->number);
		bool sure = reach.basis > FINDING_INFERRED;
		struct claim claim =
			claim_of(RULE_CONTROL_SOCKET, sure ? SEVERITY_HIGH : SEVERITY_MEDIUM,
				 FINDING_INFERRED, item);

		claim.remedy =
			"Have the engine listen only on its Unix socket, or ask for a client certificate.";
		if (reach.open)
			judgement_add(
				judgement, claim,
				"the guest %s reach the host by TCP, where the port for %s, %u, is open; it was not connected to",
				sure ? "can" : "may", port->what, port->number);
	}
}

static void judge_named_engine(struct judgement *judgement)
{
	const struct inspection *inspection = judgement->inspection;
	struct claim claim =
		claim_of(RULE_CONTROL_SOCKET, SEVERITY_MEDIUM, FINDING_INFERRED, "DOCKER_HOST");

	claim.remedy = SIDECAR_REMEDY;
	if (inspection->told_of_engine && !inspection->sockets_refused &&
	    (inspection->has_link || shares_host_network(inspection)))
		judgement_add(
			judgement, claim,
			"the guest has a network and is told of a Docker engine in DOCKER_HOST, which starts programs outside the sandbox; it was not connected to");
}

static void judge_inheritance(struct judgement *judgement, const struct boundary *boundary)
{
	const struct inspection *inspection = judgement->inspection;

	vec_each(path, &boundary->open_directories)
		judgement_add(
			judgement,
			claim_of(RULE_INHERITED_FD, SEVERITY_HIGH, FINDING_OBSERVED, *path),
			"the guest holds the host's directory %s open, which leads out of its mounts",
			*path);
	vec_each(path, &boundary->open_files)
		judgement_add(
			judgement,
			claim_of(RULE_INHERITED_FD, SEVERITY_MEDIUM, FINDING_OBSERVED, *path),
			"the guest holds the host's file %s open, which no rule on paths takes away",
			*path);
	if (inspection->descriptor.open)
		judgement_add(judgement,
			      claim_of(RULE_INHERITED_FD, SEVERITY_LOW, FINDING_MEASURED, NULL),
			      "a descriptor that the caller leaves open reaches the guest");
	if (inspection->terminal.open)
		judgement_add(judgement,
			      claim_of(RULE_TERMINAL, SEVERITY_HIGH, FINDING_MEASURED, NULL),
			      "the guest can type into the caller's terminal, with TIOCSTI");
}

void boundary_judge_privileges(struct judgement *judgement, const struct boundary *boundary)
{
	const struct inspection *inspection = judgement->inspection;
	bool writes = false;

	if (inspection->host_kernel && inspection->shared[NAMESPACE_USER])
		judge_capabilities(judgement);
	judge_namespaces(judgement);
	judge_processes(judgement);
	judge_abstract_sockets(judgement, boundary);
	judge_control_ports(judgement);
	judge_named_engine(judgement);
	judge_inheritance(judgement, boundary);
	vec_each(finding, &judgement->outcome->findings)
		writes |= streq(finding->id, boundary_rules[RULE_HOST_WRITE].id);
	if (inspection->host_kernel && inspection->credentials.groups.count &&
	    judged_credentials(judgement)->uid == 0)
		judgement_add(judgement,
			      claim_of(RULE_HOST_ROOT, writes ? SEVERITY_MEDIUM : SEVERITY_LOW,
				       FINDING_OBSERVED, NULL),
			      "the guest runs as the host's uid 0");
}
