/* How each product closes each finding. {item}, {path}, {share} and {mount} are filled in. */
#include "audit/setup/judgement.h"

enum product {
	DOCKER,
	OCI,
	POD,
	BWRAP,
	SRT,
	CODEX,
	FIREJAIL,
	NSPAWN,
	LXC,
	VMM,
	PRODUCT_COUNT,
};

/* By adapter, or else by engine. */
static const struct {
	const char *name;
	enum product product;
} products[] = {
	{ "docker", DOCKER },	  { "podman", DOCKER },
	{ "pod", POD },		  { "runc", OCI },
	{ "crun", OCI },	  { "gvisor", OCI },
	{ "bwrap", BWRAP },	  { "bubblewrap", BWRAP },
	{ "srt", SRT },		  { "codex", CODEX },
	{ "firejail", FIREJAIL }, { "nspawn", NSPAWN },
	{ "lxc", LXC },		  { "qemu", VMM },
	{ "firecracker", VMM },	  { "cloud-hypervisor", VMM },
};

#define CODEX_CANNOT "Codex has no setting for it: run Codex as another user, or in a container."

/* The first row that names the rule and can be filled in. `item` picks among the namespaces. */
/* clang-format off */
static const struct {
	const char *rules, *item;
	const char *texts[PRODUCT_COUNT];
} remedies[] = {
	{ "boundary.host-read", NULL, {
		[DOCKER] = "Drop -v {share}:{mount}, or declare it with --workspace.",
		[OCI] = "Remove the mount at {mount} from config.json, or declare it with --workspace.",
		[POD] = "Remove the hostPath volume that is mounted at {mount}.",
		[BWRAP] = "Bind only what is needed in place of {share}, such as --ro-bind /usr /usr.",
		[SRT] = "List your home, and whatever else is private, in filesystem.denyRead.",
		[CODEX] = CODEX_CANNOT,
		[FIREJAIL] = "Add --private, or --whitelist the workspace.",
		[NSPAWN] = "Drop the --bind of {share}.",
		[LXC] = "Remove the lxc.mount.entry of {share}.",
		[VMM] = "Stop sharing {share}, or declare it with --workspace." } },
	{ "boundary.host-write", NULL, {
		[DOCKER] = "Mount it as -v {share}:{mount}:ro, drop it, or declare it with --workspace.",
		[OCI] = "Add \"ro\" to the options of the mount at {mount} in config.json, or remove it.",
		[POD] = "Set readOnly on the volumeMount at {mount}, or remove it.",
		[BWRAP] = "Use --ro-bind {share} {mount} with --cap-drop ALL, and --bind only the workspace.",
		[SRT] = "Take {share} out of filesystem.allowWrite.",
		[CODEX] = "Take {share} out of sandbox_workspace_write: see writable_roots and exclude_slash_tmp.",
		[FIREJAIL] = "Add --read-only={share}.",
		[NSPAWN] = "Use --bind-ro={share}:{mount}.",
		[LXC] = "Add ro to the lxc.mount.entry of {share}.",
		[VMM] = "Share {share} read-only on the host's side, as readonly=on does." } },
	{ "boundary.startup-write", NULL, {
		[DOCKER] = "Mount what holds it read-only: -v {holder}:{guest-holder}:ro.",
		[OCI] = "Add a read-only bind mount of {holder} at {guest-holder} to config.json.",
		[POD] = "Set readOnly on the volumeMount at {mount}.",
		[BWRAP] = "Add --ro-bind {holder} {guest-holder} after the bind of {share}.",
		[SRT] = "List {holder} in filesystem.denyWrite.",
		[CODEX] = "Use sandbox_mode=\"read-only\", or check the file before the host runs it.",
		[FIREJAIL] = "Add --read-only={holder}.",
		[NSPAWN] = "Add --bind-ro={holder}:{guest-holder}.",
		[VMM] = "Share {share} read-only, or share a copy." } },
	{ "boundary.control-socket boundary.host-socket secrets.agent-socket", NULL, {
		[DOCKER] = "Drop -v {share}:{mount}; mounting it read-only does not stop a connection.",
		[OCI] = "Remove the mount at {mount} from config.json; \"ro\" does not stop a connection.",
		[POD] = "Remove the hostPath volume that is mounted at {mount}.",
		[BWRAP] = "Hide it with --ro-bind /dev/null {path}, or do not bind {share}.",
		[SRT] = "Turn network.allowAllUnixSockets off, or list {item} in filesystem.denyRead.",
		[CODEX] = "Turn sandbox_workspace_write.network_access off.",
		[FIREJAIL] = "Add --blacklist={item}.",
		[NSPAWN] = "Drop the --bind of {share}.",
		[LXC] = "Remove the lxc.mount.entry of {share}." } },
	{ "secrets.file", NULL, {
		[DOCKER] = "Drop -v {share}:{mount}, or hide the file with -v /dev/null:{path}.",
		[OCI] = "Remove the mount at {mount}, or list {path} in linux.maskedPaths, which gVisor may ignore.",
		[POD] = "Remove the hostPath volume that is mounted at {mount}.",
		[BWRAP] = "Hide it with --ro-bind /dev/null {path}, or its directory with --tmpfs.",
		[SRT] = "List {item} in filesystem.denyRead.",
		[CODEX] = CODEX_CANNOT,
		[FIREJAIL] = "Add --blacklist={item}.",
		[NSPAWN] = "Add --inaccessible={path}.",
		[VMM] = "Move it out of {share}." } },
	{ "secrets.file", NULL, { [POD] = "Set automountServiceAccountToken: false." } },
	{ "secrets.env", NULL, {
		[DOCKER] = "Drop -e {item}, and look in --env-file and the image's ENV.",
		[OCI] = "Remove {item} from process.env in config.json.",
		[POD] = "Remove {item} from the container's env and envFrom.",
		[BWRAP] = "Start bwrap itself with env -u {item}: after --unsetenv, its first process still has it.",
		[SRT] = "Start srt with env -u {item}.",
		[CODEX] = "Start Codex with env -u {item}, or list it in shell_environment_policy.exclude.",
		[FIREJAIL] = "Start firejail with env -u {item}." } },
	{ "boundary.shared-namespace", "mnt", { 0 } },
	{ "boundary.shared-namespace boundary.host-process limits.outlives", "pid", {
		[DOCKER] = "Drop --pid=host.",
		[OCI] = "Add {\"type\": \"pid\"} to linux.namespaces in config.json.",
		[POD] = "Set hostPID: false.",
		[BWRAP] = "Add --unshare-pid and --proc /proc." } },
	{ "boundary.shared-namespace boundary.abstract-socket boundary.control-socket network.host-loopback "
	  "network.host-address network.route-out network.dns network.metadata-route", "net", {
		[DOCKER] = "Use --network=none.",
		[OCI] = "Add {\"type\": \"network\"} with no path to linux.namespaces; under gVisor, also use --network=none.",
		[POD] = "Set hostNetwork: false, and deny egress with a NetworkPolicy.",
		[BWRAP] = "Add --unshare-net, and drop --share-net.",
		[CODEX] = "Turn sandbox_workspace_write.network_access off.",
		[FIREJAIL] = "Add --net=none.",
		[NSPAWN] = "Add --private-network.",
		[LXC] = "Set lxc.net.0.type = empty.",
		[VMM] = "Give the VM no network device, or filter its tap device; QEMU's user network takes restrict=on." } },
	{ "boundary.shared-namespace", NULL, {
		[DOCKER] = "Drop --{item}=host.",
		[OCI] = "Add {\"type\": \"{item}\"} to linux.namespaces in config.json.",
		[POD] = "Set hostIPC and hostNetwork to false.",
		[BWRAP] = "Add --unshare-{item}." } },
	{ "boundary.capability", NULL, {
		[DOCKER] = "Drop --privileged and --cap-add={item}; better, use --cap-drop=ALL.",
		[OCI] = "Remove {item} from process.capabilities in config.json.",
		[POD] = "Set privileged: false, and take it out of securityContext.capabilities.add.",
		[BWRAP] = "Add --cap-drop ALL.",
		[FIREJAIL] = "Add --caps.drop=all.",
		[NSPAWN] = "Add --drop-capability={item}, or --private-users=pick.",
		[LXC] = "Add it to lxc.cap.drop, or set lxc.idmap." } },
	{ "boundary.host-root", NULL, {
		[DOCKER] = "Add --user=1000:1000, or use a user namespace.",
		[OCI] = "Set process.user, or add a user namespace, in config.json.",
		[POD] = "Set runAsNonRoot: true, or hostUsers: false.",
		[NSPAWN] = "Add --private-users=pick.",
		[LXC] = "Set lxc.idmap." } },
	{ "boundary.device", NULL, {
		[DOCKER] = "Drop --privileged, --device={item} and any --device-cgroup-rule that allows it.",
		[OCI] = "Remove it from linux.devices in config.json, and deny it in linux.resources.devices.",
		[POD] = "Set privileged: false.",
		[BWRAP] = "Use --dev /dev in place of --dev-bind.",
		[FIREJAIL] = "Add --private-dev." } },
	{ "boundary.kernel-file", NULL, {
		[DOCKER] = "Drop --privileged, systempaths=unconfined, and any -v of /proc or /sys.",
		[OCI] = "List {path} in linux.readonlyPaths in config.json.",
		[POD] = "Set privileged: false, and mount neither /proc nor /sys.",
		[BWRAP] = "Add --ro-bind {item} {path}, or run it as another user than root.",
		[LXC] = "Set lxc.mount.auto = proc:mixed sys:ro." } },
	{ "boundary.terminal", NULL, { [BWRAP] = "Add --new-session." } },
	{ "network.proxy network.proxy-to-host", NULL, {
		[SRT] = "Keep network.allowedDomains short, and without localhost or an address of this host." } },
	{ "limits.no-memory", NULL, {
		[DOCKER] = "Add --memory=2g.",
		[OCI] = "Set linux.resources.memory.limit in config.json.",
		[POD] = "Set resources.limits.memory.",
		[NSPAWN] = "Add --property=MemoryMax=2G.",
		[LXC] = "Set lxc.cgroup2.memory.max." } },
	{ "limits.no-tasks", NULL, {
		[DOCKER] = "Add --pids-limit=512.",
		[OCI] = "Set linux.resources.pids.limit in config.json.",
		[POD] = "Set podPidsLimit for the kubelet.",
		[FIREJAIL] = "Add --rlimit-nproc=512.",
		[NSPAWN] = "Add --property=TasksMax=512.",
		[LXC] = "Set lxc.cgroup2.pids.max." } },
	{ "limits.no-cpu", NULL, {
		[DOCKER] = "Add --cpus=1.",
		[OCI] = "Set linux.resources.cpu.quota in config.json.",
		[POD] = "Set resources.limits.cpu.",
		[NSPAWN] = "Add --property=CPUQuota=100%.",
		[LXC] = "Set lxc.cgroup2.cpu.max." } },
};
/* clang-format on */

static enum product product_of(const struct audit *audit)
{
	for (const char *const *name = ARGV(audit->sandbox.adapter->name, audit->subject.engine);
	     *name; name++)
		array_each(row, products)
			if (streq(row->name, *name))
				return row->product;
	return PRODUCT_COUNT;
}

const char *remedy_for_sudo(const struct audit *audit)
{
	static const char *const texts[PRODUCT_COUNT + 1] = {
		[DOCKER] = "Or add --security-opt=no-new-privileges.",
		[OCI] = "Or set process.noNewPrivileges.",
		[POD] = "Or set allowPrivilegeEscalation: false.",
		[FIREJAIL] = "Or add --nonewprivs.",
		[NSPAWN] = "Or add --no-new-privileges=yes.",
		[LXC] = "Or set lxc.no_new_privs = 1.",
	};

	return texts[product_of(audit)] ?: "Or start it with no_new_privs.";
}

/* A hook is protected by its repository's whole .git, which could otherwise be moved aside. */
static char *holder_of(const char *path)
{
	const char *start = path ? strstr(path, "/.git/") : NULL;

	return start ? xstrndup(path, start + strlen("/.git") - path) : path ? xstrdup(path) : NULL;
}

static char *fill_in(const char *text, const struct finding *finding)
{
	autofree char *holder = holder_of(finding->item),
		      *guest_holder = holder_of(finding->guest_path);
	const char *const values[][2] = {
		{ "{item}", finding->item },   { "{path}", finding->guest_path },
		{ "{share}", finding->share }, { "{mount}", finding->guest_share },
		{ "{holder}", holder },	       { "{guest-holder}", guest_holder },
	};
	autobuffer struct buffer filled = { 0 };

	while (*text) {
		size_t i = 0;

		while (i < ARRAY_SIZE(values) && !starts_with(text, values[i][0]))
			i++;
		if (i == ARRAY_SIZE(values)) {
			buffer_append(&filled, text++, 1);
			continue;
		}
		if (!values[i][1])
			return NULL;
		buffer_printf(&filled, "%s", values[i][1]);
		text += strlen(values[i][0]);
	}
	return take(filled.data);
}

char *remedy_for(const struct audit *audit, const struct finding *finding)
{
	bool by_item = streq(finding->id, "boundary.shared-namespace");
	enum product product = product_of(audit);

	if (product == PRODUCT_COUNT)
		return NULL;
	array_each(row, remedies) {
		char *text;

		if (!strstr(row->rules, finding->id) ||
		    (by_item && row->item && !streq(row->item, finding->item)))
			continue;
		if (!row->texts[product] && by_item)
			return NULL;
		text = row->texts[product] ? fill_in(row->texts[product], finding) : NULL;
		if (text)
			return text;
	}
	return NULL;
}
