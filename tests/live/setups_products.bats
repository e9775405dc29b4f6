# The files of tests/setups about products' own settings, each in a made-up host.
load ../lib/common
load ../lib/containers
load ../lib/projects
load ../lib/setups_file

# bats test_tags=slow
@test "--fix and policies on open set-ups" {
	need_root
	fetch_engines
	in_made_up_host fixes bwrap gcc crun runsc
}

# bats test_tags=slow
@test "what users reported, and the safety rules on proxies, terminals and processes" {
	in_made_up_host reports bwrap socat microsocks curl
}

# bats test_tags=slow
@test "Compose, dev containers and MCP servers" {
	fetch_project_tools
	TAGS='!release' in_made_up_host projects
}

# bats test_tags=release
@test "more of Compose and dev containers" {
	fetch_project_tools
	TAGS=release in_made_up_host projects
}

# bats test_tags=slow
@test "check, its patch and the shipped policy, on a whole project" {
	fetch_project_tools
	need_program bwrap socat rg
	"$ROOT/tools/fetch-agent-sandboxes" >/dev/null || unavailable "the coding agents cannot be fetched"
	in_made_up_host check
}

# bats test_tags=slow
@test "the first screen of each adapter" {
	fetch_project_tools
	need_program bwrap socat rg firejail systemd-nspawn lxc-start
	"$ROOT/tools/fetch-agent-sandboxes" >/dev/null || unavailable "the coding agents cannot be fetched"
	in_made_up_host screens
}
