# The first screen of each adapter that needs no KVM, on a project that has much to find.
load ../lib/common
load ../lib/containers
load ../lib/projects

setup_file() {
	start_project_host
	mkdir -m 1777 /srv/tmp
	PATH=$("$ROOT/tools/fetch-agent-sandboxes"):$PATH
}

teardown_file() {
	stop_project_host
}

setup() {
	new_project
	"$ROOT/tests/lib/write-project"
}

screen_of() {
	TMPDIR=/srv/tmp run -0 --separate-stderr under_sudo sandgauge audit "$1" --iterations 1 --timeout 5m
	assert_fits_screen "$output"
	[[ $output == *$'\nNext '* ]] || fail "nothing to type next: $output"
}

@test "each answer fits a screen, and says what to type next" {
	local adapter
	for adapter in claude codex srt bwrap firejail devcontainer compose/web mcp/files docker podman nspawn lxc none; do
		screen_of $adapter
	done
}

@test "for an agent with no sandbox, the first change is to turn it on" {
	screen_of gemini
	assert_contains "$(grep -m1 -A2 '^  high' <<<"$output")" toolSandboxing
}

@test "a secret and a control socket are a theft, with no network" {
	run -1 under_sudo sandgauge audit bwrap --axes boundary,secrets,network --require data
	assert_contains "$output" "take over this host and steal your secrets"
}
