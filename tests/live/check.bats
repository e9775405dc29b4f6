# `sandgauge check` without containers. tests/setups/check.bats has a whole project.
load ../lib/common
load ../lib/audit
load ../lib/agents

setup() {
	agents_setup
}

without_agents() {
	PATH=${PATH#*:} on_host "$@"
}

@test "with nothing to audit, no policy passes" {
	run -2 without_agents sandgauge check --policy "$ROOT/docs/policies/coding-agent.yaml"
	assert_contains "$output" "$P has no coding agent"
	run -2 without_agents sandgauge check missing
	run -2 without_agents sandgauge check --only runc
}

@test "what cannot be audited is named, and is unknown" {
	put project/.claude/settings.json '{}'
	put project/.mcp.json '{"mcpServers": {"hosted": {"type": "http", "url": "https://example.org"}}}'
	run -3 without_agents sandgauge check
	assert_contains "$output" "claude is not installed"
	assert_contains "$output" "mcp/hosted was not audited"
	run -1 without_agents sh -c 'cd .. && sandgauge check project --require access -o check.json'
	assert_valid "$DEVELOPER/check.json"
	assert_json "$DEVELOPER/check.json" '[.check.project, .subjects[0].qualification.access.verdict]' "[\"$P\",\"unknown\"]"
}

# bats test_tags=slow
@test "without root, the agents that are installed get one answer on one screen" {
	put .ssh/id_ed25519 decoy
	run -0 --separate-stderr on_host sandgauge check --only claude,codex
	assert_contains "$output" "Of 2 sandboxes, 2 are not safe. There is no sandbox around claude."
	assert_lacks "$output" gemini
	assert_fits_screen "$output"
}

@test "the README's first example prints what it shows" {
	put .ssh/id_ed25519 decoy
	put .npmrc decoy
	put project/.env A_TOKEN=decoy
	put project/.claude/settings.json '{
  "sandbox": {
    "enabled": true,
    "filesystem": {"denyRead": ["./.env"]}
  }
}'
	awk '/^```/ && ++fences == 2 { exit } fences && !/^```/' "$ROOT/README.md" >example
	assert_equal "$(head -n 1 example)" '$ sandgauge check'
	ln -s "$(command -v claude)" "$DEVELOPER/bin"
	without_agents sandgauge check | tee printed
	(($(wc -l <example) > 3))
	assert_equal "$(sed 1d example | grep -vxFf printed)" ""
}

@test "a server that is asked for in a malformed file gets the file's line and cause" {
	put project/.mcp.json '```json'
	run -2 without_agents sandgauge audit mcp/files
	assert_contains "$output" ".mcp.json: line 1"
}
