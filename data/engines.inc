/* The rows of known_engines[]. Sizes are from arXiv:2606.08433, section 2.4.4. */
#define IN_DEBIAN(file, deb) .program = file, .package_on_host = deb, .install = "apt-get install " deb

{
	.id = "runc", .title = "runc", .class = SANDBOX_CONTAINER,
	.names = { "runc", "runc-app", "runc-stable" },
	.signature = {
		/* Sysbox's fork goes on with "system containers". */
		.strings = { "runc is a command line client for running app" },
		/* Its Makefile stamps in `git describe --long` as the commit. */
		.version = { VERSION_GO_MODULE, "v", "-0-g" },
		.state_file = { "state.json", "init_process_pid", "init_process_start" },
	},
	IN_DEBIAN("runc", "runc"),
	.repository = "opencontainers/runc", .cpe = "linuxfoundation:runc", .keyword = "runc",
	.ecosystem = "Go", .package = "github.com/opencontainers/runc",
	.source_packages = { "runc", "runc-app" },
	.branch_numbers = 2, .language = "Go", .lines = 310000,
},
{
	.id = "crun", .title = "crun", .class = SANDBOX_CONTAINER, .names = { "crun" },
	.signature = {
		.strings = { "github.com/containers/crun/issues" },
		.version = { VERSION_BEFORE_FORMAT, .after = "%s version %s\n" },
		.state_file = { "status", "pid", "process-start-time" },
	},
	IN_DEBIAN("crun", "crun"),
	.repository = "containers/crun", .cpe = "crun_project:crun", .keyword = "crun",
	.source_packages = { "crun" },
	.language = "C",
},
{
	.id = "gvisor", .title = "gVisor", .class = SANDBOX_USERSPACE_KERNEL,
	.names = { "gvisor", "runsc", "golang-gvisor-gvisor" },
	.signature = {
		.strings = { "runsc-sandbox", "gvisor.dev/gvisor/pkg/sentry" },
		.version = { VERSION_STAMPED, "release-" },
		.naming = { { "--bundle", "" } },
	},
	IN_DEBIAN("runsc", "runsc"),
	.repository = "google/gvisor", .other_repositories = { "gvisor.dev/gvisor" },
	.cpe = "google:gvisor", .keyword = "gvisor",
	.ecosystem = "Go", .package = "gvisor.dev/gvisor", .source_packages = { "golang-gvisor-gvisor" },
	.dated = true, .language = "Go",
},
{
	.id = "firecracker", .title = "Firecracker", .class = SANDBOX_MICROVM,
	.names = { "firecracker" },
	.signature = {
		.strings = { "Firecracker v", "Path to unix domain socket used by the API" },
		.version = { VERSION_RUST_CONSTANT, "1." },
		.naming = { { "--id", "" }, { "--api-sock", "" } },
	},
	.repository = "firecracker-microvm/firecracker", .cpe = "amazon:firecracker",
	.keyword = "firecracker",
	.branch_numbers = 2, .language = "Rust", .lines = 85000,
},
{
	.id = "cloud-hypervisor", .title = "Cloud Hypervisor", .class = SANDBOX_MICROVM,
	.names = { "cloud-hypervisor", "cloudhypervisor" },
	.signature = {
		.strings = { "Launch a cloud-hypervisor VMM" },
		.version = { VERSION_BETWEEN, "cloud-hypervisor v", "\n" },
		.naming = { { "--api-socket", "path=" } },
	},
	.repository = "cloud-hypervisor/cloud-hypervisor",
	.cpe = "cloudhypervisor:cloud_hypervisor", .keyword = "cloud hypervisor",
	.branch_numbers = 1, .language = "Rust",
},
{
	.id = "libkrun", .title = "libkrun", .class = SANDBOX_MICROVM,
	.names = { "libkrun", "msb-krun" },
	.signature = {
		.strings = { "fc_vcpu", "krun" },
		.fork_string = "msb_krun", .fork_name = "microsandbox's",
		.library = true,
		.naming = { { "--name", "" } },
	},
	.split_packages = true,
	.repository = "libkrun/libkrun",
	.other_repositories = { "github.com/containers/libkrun", "api.github.com/repos/containers/libkrun" },
	.keyword = "libkrun",
	.ecosystem = "crates.io", .package = "libkrun",
	/* microsandbox's msb_krun crate counts on from 0.1.8 by itself. */
	.fork_versions = { "0.1.9", "0.2.0" },
	.branch_numbers = 2, .language = "Rust", .lines = 72000,
},
{
	.id = "qemu", .title = "QEMU", .class = SANDBOX_MICROVM, .names = { "qemu", "qemu-kvm" },
	.signature = {
		.strings = { "QEMU emulator version " },
		.version = { VERSION_BETWEEN, "QEMU emulator version ", "" },
		.naming = { { "-name", "guest=" }, { "--name", "guest=" } },
	},
#ifdef __aarch64__
	IN_DEBIAN("qemu-system-aarch64", "qemu-system-arm"),
#else
	IN_DEBIAN("qemu-system-x86_64", "qemu-system-x86"),
#endif
	.split_packages = true,
	.repository = "qemu/qemu",
	.other_repositories = { "gitlab.com/qemu-project/qemu", "git.qemu.org/git/qemu" },
	.cpe = "qemu:qemu", .keyword = "qemu", .source_packages = { "qemu", "qemu-kvm" },
	.branch_numbers = 2, .language = "C",
},
{
	.id = "bubblewrap", .title = "bubblewrap", .class = SANDBOX_CONTAINER,
	.names = { "bubblewrap", "bwrap" },
	IN_DEBIAN("bwrap", "bubblewrap"),
	.repository = "containers/bubblewrap",
	.other_repositories = { "github.com/projectatomic/bubblewrap" },
	.cpe = "projectatomic:bubblewrap", .keyword = "bubblewrap", .source_packages = { "bubblewrap" },
	.language = "C",
},
{
	.id = "firejail", .title = "Firejail", .class = SANDBOX_CONTAINER, .names = { "firejail" },
	IN_DEBIAN("firejail", "firejail"),
	.repository = "netblue30/firejail",
	.keyword = "firejail", .source_packages = { "firejail" },
	.branch_numbers = 3, .language = "C",
},
{
	.id = "srt", .title = "srt", .class = SANDBOX_CONTAINER, .runs_on = "bubblewrap",
	.names = { "srt", "sandbox-runtime", "@anthropic-ai/sandbox-runtime" }, .shared_id = true,
	.repository = "anthropics/sandbox-runtime",
	.other_repositories = { "github.com/anthropic-experimental/sandbox-runtime" },
	.keyword = "sandbox-runtime",
	.ecosystem = "npm", .package = "@anthropic-ai/sandbox-runtime",
	.language = "TypeScript",
},
{
	.id = "codex", .title = "Codex", .class = SANDBOX_CONTAINER, .runs_on = "bubblewrap",
	.names = { "codex", "codex-cli", "@openai/codex" }, .shared_id = true,
	.repository = "openai/codex", .keyword = "Codex CLI",
	.ecosystem = "npm", .package = "@openai/codex", .tag_prefix = "rust-",
	.language = "Rust",
},
{
	.id = "lxc", .title = "LXC", .class = SANDBOX_CONTAINER, .names = { "lxc" },
	IN_DEBIAN("lxc-start", "lxc"),
	.repository = "lxc/lxc", .keyword = "lxc", .source_packages = { "lxc" },
	.branch_numbers = 2, .language = "C",
},
{
	/* It has no feeds: they do not tell its advisories from those of the rest of systemd. */
	.id = "nspawn", .title = "systemd-nspawn", .class = SANDBOX_CONTAINER,
	.names = { "nspawn", "systemd-nspawn", "systemd-container" },
	IN_DEBIAN("systemd-nspawn", "systemd-container"),
	.branch_numbers = 1, .language = "C",
},
