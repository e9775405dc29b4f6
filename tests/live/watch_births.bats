#!/usr/bin/env bats
# `watch --all` and sandboxes that begin while it runs.
load ../lib/common
load ../lib/private_host
load ../lib/wrappers

BWRAP=(bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all)

# run_many COUNT: bubblewrap commands of 50 ms, 25 at a time, each of which calls fsync 7 times.
run_many() {
	seq "$1" | inside xargs -P 25 -I {} "${BWRAP[@]}" "$FIXTURES/watched" sync=7 sleep=50
}

assert_counts_many() {
	need_program bwrap
	start_watch --all --listen 9464 --interval 200ms
	run_many "$1"
	wait_for 30 scrape_shows sandboxes_seen_total "$1"
	wait_for 30 scrape_shows 'syscalls_total.*"fsync".*engine="bubblewrap"' $((7 * $1))
	# On a loaded machine a few last long enough to be listed by themselves.
	(($(metric 'short_lived_sandboxes_total.sandbox="watched",pid="0",engine="bubblewrap"') > $1 / 2))
	assert_equal "$(metric '(lost|missed)_')" 0
	stop_watch
	assert_contains "$(<watch.out)" "short-lived runs of watched, bubblewrap"
}

@test "short-lived sandboxes are counted exactly, under their engine and command" {
	assert_counts_many 50
}

# bats test_tags=slow
@test "so are 1,000 of them" {
	assert_counts_many 1000
}

@test "a sandbox that lasts is counted from its first call, under its own name" {
	start_watch --all --listen 9464 --interval 50ms
	start_sandbox box getuid=11 wait
	wait_for 30 scrape_shows "syscalls_total.*getuid.*pid=\"$(child_of box)\"" 11
	assert_equal "$(metric sandboxes_seen_total)/$(metric short_lived)" 1/
}

@test "what sets a sandbox up is not taken for what its guest does" {
	need_program bwrap
	start_watch --all --json --interval 50ms --learn 1ms
	inside "${BWRAP[@]}" "$FIXTURES/watched" sync=1
	wait_for 30 watch_shows '[.[].sandboxes[].short_lived] | add' 1
	wait_for 30 watch_shows '.[-1].sandboxes' '[]'
	inside "${BWRAP[@]}" "$FIXTURES/watched" sync=1 mount
	wait_for 30 watch_shows '[.[].sandboxes[].short_lived] | add' 2
	stop_watch
	assert_watch '[.[].drift[] | [.name, .sandbox]]' '[["mount","watched"]]'
	assert_watch '([.[].sandboxes[].calls] | add) == ([.[].totals.calls] | add)' true
	grep '"short_lived":1' watch.out >lines.jsonl
	assert_valid lines.jsonl
}

# firejail is left out: it makes no sandbox where it finds itself in a PID namespace.
# bats test_tags=slow
@test "a wrapper that lasts is one sandbox, with its guest's first calls" {
	local guest=("$FIXTURES/watched" sync=7 say=up pause) name
	need_agent_sandboxes
	need_program bwrap
	mkdir -p home/.codex
	start_watch --all --listen 9464 --interval 200ms
	launch bubblewrap "${BWRAP[@]}" "${guest[@]}"
	launch srt env -i "PATH=$PATH" "HOME=$PWD/home" srt "${guest[@]}"
	launch codex env -i "PATH=$PATH" "HOME=$PWD/home" codex sandbox -- "${guest[@]}"
	for name in bubblewrap srt codex; do
		wait_for 60 grep -qs up $name.out || fail "$name: $(<$name.err)"
		wait_for 30 scrape_shows "sandbox_running.*engine=\"$name\"" 1 || fail "$(<watch.out)"
		wait_for 30 scrape_shows "syscalls_total.*\"fsync\".*pid=\"[1-9].*engine=\"$name\"" 7 || fail "$(<watch.out)"
	done
	assert_equal "$(metric sandbox_running)" 3
}

# An audit starts them, since it gives them cgroups of their own and removes those again.
# bats test_tags=slow
@test "so are nspawn and LXC" {
	local name
	need_program systemd-nspawn lxc-execute
	start_watch --all --listen 9464 --interval 200ms
	for name in nspawn lxc; do
		launch $name sandgauge audit $name --axes surface --iterations 1 --workload 'sleep 3'
	done
	assert_ends nspawn 0
	assert_ends lxc 0
	stop_watch
	assert_equal "$(sed -n 's/.*watching: .*\], \([a-z]*\).*/\1/p' watch.out | sort | xargs)" "lxc nspawn" || fail "$(<watch.out)"
}
