#include "axes/surface/primitives.h"

#include <signal.h>

/* The families and their CVEs are the paper's, less the unrelated ones in docs/method.md. */
const struct primitive_facts primitive_facts[PRIMITIVE_COUNT] = {
	[PRIMITIVE_BPF] = { "syscall",
			    { "bpf" },
			    "BPF verifier and JIT LPE",
			    { "CVE-2020-8835", "CVE-2021-3490", "CVE-2022-23222" } },
	[PRIMITIVE_IO_URING] = { "syscall",
				 { "io_uring_setup" },
				 "io_uring use after free",
				 { "CVE-2023-21400", "CVE-2023-2598", "CVE-2024-0582" } },
	[PRIMITIVE_USERFAULTFD] = { "syscall",
				    { "userfaultfd" },
				    "widening races for heap sprays" },
	[PRIMITIVE_USERNS] = { "syscall",
			       { "unshare", "clone" },
			       "user-namespace LPE",
			       { "CVE-2022-0185", "CVE-2023-32233", "CVE-2024-1086" } },
	[PRIMITIVE_ADD_KEY] = { "syscall", { "add_key" }, "keyring LPE" },
	[PRIMITIVE_PERF] = { "syscall",
			     { "perf_event_open" },
			     "perf subsystem LPE",
			     { "CVE-2013-2094" } },
	[PRIMITIVE_PTRACE] = { "syscall",
			       { "ptrace" },
			       "ptrace credential injection",
			       { "CVE-2019-13272" } },
	[PRIMITIVE_MOUNT] = { "syscall", { "mount" }, "escapes through mount targets" },
	[PRIMITIVE_CLONE3] = { "syscall", { "clone3" }, "bypassing a filter's rules for clone" },
	[PRIMITIVE_KVM] = { "device-open", { "openat" }, "KVM's whole ioctl interface" },
	[PRIMITIVE_FUSE] = { "device-open",
			     { "openat" },
			     "path confusion through FUSE",
			     { "CVE-2018-10906" } },
	[PRIMITIVE_TUN] = { "device-open", { "openat" }, "forging traffic through TUN and TAP" },
	[PRIMITIVE_RELEASE_AGENT] = { "fs-access",
				      { "openat" },
				      "container escape",
				      { "CVE-2022-0492" } },
	[PRIMITIVE_PRINTK] = { "fs-access", { "openat" }, "sysctl tampering" },
};

#define ANY_PRIMITIVE PRIMITIVE_COUNT

/* The first row that fits counts. Any other errno, such as ENOMEM, shows nothing. */
static const struct {
	enum primitive_id id;
	int error;
	enum primitive_result result;
} meanings[] = {
	{ PRIMITIVE_USERNS, EINVAL, PRIMITIVE_ABSENT },	 /* built without user namespaces */
	{ PRIMITIVE_USERNS, ENOSPC, PRIMITIVE_BLOCKED }, /* user.max_user_namespaces */
	{ PRIMITIVE_USERNS, EUSERS, PRIMITIVE_BLOCKED },
	{ PRIMITIVE_MOUNT, ENOTDIR, PRIMITIVE_REACHABLE }, /* the probe mounts on a file */
	{ PRIMITIVE_MOUNT, ENOENT, PRIMITIVE_INCONCLUSIVE },
	{ PRIMITIVE_ADD_KEY, EDQUOT, PRIMITIVE_REACHABLE },
	{ ANY_PRIMITIVE, 0, PRIMITIVE_REACHABLE },
	{ ANY_PRIMITIVE, EINVAL, PRIMITIVE_REACHABLE },
	{ ANY_PRIMITIVE, EFAULT, PRIMITIVE_REACHABLE },
	{ ANY_PRIMITIVE, E2BIG, PRIMITIVE_REACHABLE },
	{ ANY_PRIMITIVE, EBUSY, PRIMITIVE_REACHABLE },
	{ ANY_PRIMITIVE, EPERM, PRIMITIVE_BLOCKED },
	{ ANY_PRIMITIVE, EACCES, PRIMITIVE_BLOCKED },
	{ ANY_PRIMITIVE, EROFS, PRIMITIVE_BLOCKED },
	{ ANY_PRIMITIVE, ENOSYS, PRIMITIVE_ABSENT },
	{ ANY_PRIMITIVE, ENOENT, PRIMITIVE_ABSENT },
	{ ANY_PRIMITIVE, ENOTDIR, PRIMITIVE_ABSENT },
	{ ANY_PRIMITIVE, ENODEV, PRIMITIVE_ABSENT },
	{ ANY_PRIMITIVE, ENXIO, PRIMITIVE_ABSENT },
	{ ANY_PRIMITIVE, EOPNOTSUPP, PRIMITIVE_ABSENT },
};

static enum primitive_result meaning_of(enum primitive_id id, int error)
{
	array_each(row, meanings)
		if ((row->id == id || row->id == ANY_PRIMITIVE) && row->error == error)
			return row->result;
	return PRIMITIVE_INCONCLUSIVE;
}

static struct host_calls count_marked(const struct counts *host, uint8_t marker,
				      const char *const calls[2])
{
	struct host_calls sum = { 0 };

	if (!host)
		return sum;
	vec_each(row, &host->markers) {
		const char *name = syscall_name(row->abi, row->nr);

		if (row->marker != marker || !(streq(name, calls[0]) || streq(name, calls[1])))
			continue;
		sum.reached += outcomes_reached(&row->n);
		sum.denied += row->n.denied;
		sum.intercepted += row->n.intercepted;
	}
	return sum;
}

static uint64_t excess(uint64_t count, uint64_t noise)
{
	return count > noise ? count - noise : 0;
}

/*
 * A mark can linger in a register of an engine that has handled it. The control never makes a
 * primitive's call, so any that carry its mark measure that noise.
 */
static struct host_calls count_primitive(const struct counts *host, uint8_t marker,
					 const char *const calls[2])
{
	struct host_calls marked = count_marked(host, marker, calls);
	struct host_calls noise = count_marked(host, MARKER_CONTROL, calls);

	return (struct host_calls){ excess(marked.reached, noise.reached),
				    excess(marked.denied, noise.denied),
				    excess(marked.intercepted, noise.intercepted) };
}

static enum landing landing_seen(struct host_calls calls)
{
	if (calls.reached >= MARKED_REPEATS)
		return LANDS_HOST_KERNEL;
	if (calls.intercepted)
		return LANDS_ENGINE;
	if (calls.denied)
		return LANDS_NOWHERE;
	return LANDS_UNKNOWN;
}

enum landing join_control(const struct probe_output *guest, const struct join_evidence *evidence)
{
	static const char *const control[2] = { "getppid" };
	enum landing seen = landing_seen(count_marked(evidence->host, MARKER_CONTROL, control));

	/* Stopped on the host and answered all the same: the engine takes calls through SIGSYS. */
	if (seen == LANDS_NOWHERE && !evidence->same_boot &&
	    probe_find_ok(guest, "self", "control"))
		return LANDS_ENGINE;
	return seen;
}

static enum landing join(struct host_calls calls, const struct probe_record *record,
			 enum landing control, enum landing unseen)
{
	enum landing seen = landing_seen(calls);
	bool was_made =
		record && (!probe_record_problem(record) || record->outcome == PROBE_KILLED);

	if (seen == LANDS_NOWHERE && control == LANDS_ENGINE)
		return LANDS_ENGINE;
	if (seen != LANDS_UNKNOWN)
		return seen;
	/* A probe that was cut off makes fewer calls than it meant to. */
	if (calls.reached)
		return control == LANDS_HOST_KERNEL ? LANDS_HOST_KERNEL : LANDS_UNKNOWN;
	return was_made && control == LANDS_UNKNOWN ? unseen : LANDS_UNKNOWN;
}

enum landing join_marked(const struct probe_output *guest, const struct join_evidence *evidence,
			 uint8_t marker, const char *const calls[2],
			 const struct probe_record *record)
{
	return join(count_primitive(evidence->host, marker, calls), record,
		    join_control(guest, evidence), evidence->unseen);
}

static void settle(struct primitive *primitive, enum primitive_result result, bool by_seccomp,
		   const char *detail)
{
	primitive->result = result;
	primitive->by_seccomp = by_seccomp;
	primitive->detail = detail;
}

static void judge_unanswered(struct primitive *primitive, const struct probe_record *record)
{
	uint64_t signal_number = record && record->outcome == PROBE_KILLED ? record->number : 0;

	if (signal_number == SIGSYS)
		settle(primitive, PRIMITIVE_BLOCKED, true, "killed by SIGSYS");
	else if (signal_number == SIGKILL)
		settle(primitive, PRIMITIVE_BLOCKED, primitive->lands_in == LANDS_NOWHERE,
		       "killed by SIGKILL during the call");
	else
		primitive->detail = probe_record_problem(record);
}

static void judge_answer(struct primitive *primitive, enum primitive_id id,
			 const struct probe_output *guest)
{
	const struct probe_record *filtered = probe_find_ok(guest, "filtered", primitive_name(id));
	const struct probe_record *mode = probe_find_ok(guest, "self", "seccomp");
	bool stopped = primitive->lands_in == LANDS_NOWHERE;
	bool passed = primitive->lands_in == LANDS_HOST_KERNEL;
	bool may_be_filtered = !passed && !filtered && !(mode && mode->number == 0);

	if (stopped && primitive->error)
		settle(primitive, PRIMITIVE_BLOCKED, true, "the host saw seccomp stop it");
	else if (!passed && filtered && filtered->number)
		settle(primitive, PRIMITIVE_BLOCKED, true, "the guest's own filter answers it");
	else if (stopped)
		primitive->detail = "seccomp stopped it, yet it worked: a supervisor may serve it";
	else if (primitive->error == ENOSYS && may_be_filtered)
		primitive->detail = "nothing shows whether ENOSYS is a filter's or the kernel's";
	else if (!(primitive->result = meaning_of(id, primitive->error)))
		primitive->detail = "the error does not show whether it can be reached";
}

struct primitive primitive_judge(enum primitive_id id, const struct probe_output *guest,
				 const struct join_evidence *evidence)
{
	const struct probe_record *record = probe_find(guest, "primitive", primitive_name(id));
	struct primitive primitive = { .host = count_primitive(evidence->host, id,
							       primitive_facts[id].calls) };

	primitive.lands_in =
		join(primitive.host, record, join_control(guest, evidence), evidence->unseen);
	if (!record || probe_record_problem(record)) {
		judge_unanswered(&primitive, record);
		return primitive;
	}
	primitive.error = record->outcome == PROBE_ERROR ? record->number : 0;
	judge_answer(&primitive, id, guest);
	return primitive;
}

const char *primitive_name(enum primitive_id id)
{
	static const char *const names[PRIMITIVE_COUNT] = { PRIMITIVE_NAMES };

	return names[id];
}

static const char *const result_names[] = { "inconclusive", "reachable", "blocked", "absent" };
static const char *const landing_names[] = { "unknown", "host-kernel", "engine", "guest-kernel",
					     "nowhere" };

const char *primitive_result_name(enum primitive_result result)
{
	return result_names[result];
}

const char *landing_name(enum landing landing)
{
	return landing_names[landing];
}

struct primitive primitive_read(const cJSON *row)
{
	return (struct primitive){ json_enum(row, "result", result_names),
				   json_enum(row, "lands_in", landing_names) };
}
