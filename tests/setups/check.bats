# `sandgauge check` on a project with an agent, a dev container, two services and two servers.
load ../lib/common
load ../lib/containers
load ../lib/projects

setup_file() {
	start_project_host
	# Of the agents, only Claude Code is installed here.
	mkdir /srv/agents
	mkdir -m 1777 /srv/tmp
	ln -s "$("$ROOT/tools/fetch-agent-sandboxes")/claude" /srv/agents
}

teardown_file() {
	stop_project_host
}

setup() {
	new_project
	PATH=/srv/agents:$PATH
	DOC=$BATS_TEST_TMPDIR/check.json
}

teardown() {
	empty_engine
}

check() {
	TMPDIR=/srv/tmp under_sudo sandgauge check --timeout 5m "$@"
}

@test "check finds what is open, its patch closes it, and the project still builds and commits" {
	"$ROOT/tests/lib/write-project"
	local before
	before=$(host_state | grep -v '/srv/home/\.c[a-z]*\|/\.git/')
	run -1 --separate-stderr check --policy /srv/coding-agent.yaml --json
	echo "$output" >"$DOC"
	assert_valid "$DOC"
	assert_equal "$(host_state | grep -v '/srv/home/\.c[a-z]*\|/\.git/')" "$before"
	assert_json "$DOC" '[.subjects[] | select(.qualification.data.verdict == "fails").name] | sort' \
		'["claude","compose/web","devcontainer","mcp/files"]'
	assert_json "$DOC" '[.check.found[] | select(.left_out).name]' '["mcp/hosted"]'
	assert_equal "$(gojq '.subjects | length' "$DOC")" 6

	check --fix --workload "[ ! -e build.sh ] || sh build.sh" >"$BATS_TEST_TMPDIR/fix.txt"
	cat "$BATS_TEST_TMPDIR/fix.txt"
	developer git apply "$BATS_TEST_TMPDIR/fix.txt"
	assert_contains "$(xargs -d '\n' <"$BATS_TEST_TMPDIR/fix.txt" | tr -s ' ')" "It then cannot reach compose/cache either"
	assert_contains "$(<compose.yaml)" "# The team's services."
	run -0 check --policy /srv/coding-agent.yaml
	assert_lacks "$output" "--fix"
	assert_lacks "$output" "how to turn on"

	# The real products say that the work can still be done.
	rm -f built
	cp "$ROOT/tests/lib/stub-model" /srv/bin
	run -0 developer env TMPDIR=/srv/tmp stub-model '[["Bash", {"command": "sh commit.sh"}]]' claude -p go --allowedTools 'Bash(sh commit.sh)'
	assert_equal "$(developer git log -1 --format=%s)" "built in the sandbox"
	rm built
	developer devcontainer up --workspace-folder . >/dev/null
	developer devcontainer exec --workspace-folder . sh build.sh
	rm built
	developer docker-compose --progress quiet run --rm -T web sh build.sh
	[[ -s built ]]
	developer git add --all
	developer git commit -qm closed
}

@test "without root, a change is kept though only root can show its effect, and sudo is what to type next" {
	"$ROOT/tests/lib/write-project"
	run -0 --separate-stderr developer env TMPDIR=/srv/tmp sandgauge check --only devcontainer --axes network --fix --json
	assert_equal "$(jq -c '[.. | select(.change? == "cut the network") | [.result, .closed]]' <<<"$output")" '[["kept",[]]]'
	run -0 developer env TMPDIR=/srv/tmp sandgauge check --only devcontainer --axes network
	assert_contains "$output" "add sudo and --fix to this command"
	assert_contains "$output" "devcontainer: runc"
}

@test "without root, Docker names its runc, unless that is a distribution's build" {
	run -0 --separate-stderr developer sandgauge audit docker --axes cves --json
	assert_equal "$(jq -c '.subject | [.engine, .version]' <<<"$output")" '["runc",null]'
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/bash' '[[ $1 == version ]] || exec docker "$@"' 'docker "$@" | sed "s/+ds1//g"' >/srv/bin/upstream
	chmod 755 /srv/bin/upstream
	run -0 --separate-stderr developer sandgauge audit docker --binary /srv/bin/upstream --axes cves --json
	assert_equal "runc version $(jq -r .subject.version <<<"$output")" "$(runc --version | sed -n '1s/+.*//p')"
}
