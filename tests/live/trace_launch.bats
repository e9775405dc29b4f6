# What a profile needs of a trace: arguments, ENOSYS, the filters, and the launcher's share.
load ../lib/common
load ../lib/trace
load ../lib/oci

THREADS='.processes[].threads[]'
# The names of the calls that are not all the launcher's.
# shellcheck disable=SC2016
PROGRAM_CALLS="[$THREADS"' | . as $thread | .syscalls[] | .name as $name |
	select(.calls > ([$thread.launcher[]?.syscalls[] | select(.name == $name).calls] | add // 0)).name] | unique'

# bats test_tags=kernel
@test "arguments are counted by value, denied or not" {
	run -0 sandgauge trace -- "$FIXTURES/known_launch" arguments 300
	assert_contains "$output" 'socket(AF_NETLINK,SOCK_RAW,NETLINK_ROUTE)'
	trace_fixture known_launch arguments 300
	assert_json "$OUT" '[.arguments[] | "\(.name) \(.calls) \(.denied)"] | sort | join("; ")' \
		'"clone(CLONE_NEWUSER) 1 0; clone3(CLONE_NEWNS) 1 0; prctl(PR_GET_DUMPABLE) 300 0; prctl(PR_SET_NO_NEW_PRIVS) 1 0; seccomp(SECCOMP_SET_MODE_FILTER) 1 0; setns(CLONE_NEWNET) 1 0; socket(255,SOCK_DGRAM,0xffffffff) 1 0; socket(AF_NETLINK,SOCK_RAW,NETLINK_ROUTE) 300 0; socket(AF_UNIX,SOCK_STREAM,0) 300 0; unshare(CLONE_NEWUSER) 1 1"'
	assert_row socket '[601,1,0,0]'
}

@test "a new argument value fails a diff, and a trace from before they were counted raises no alarm" {
	trace_fixture known_launch arguments 1
	jq 'del(.arguments[] | select(.values[0] == 16))' "$OUT" >fewer.json
	jq 'del(.arguments)' "$OUT" >old.json
	run -1 sandgauge diff fewer.json "$OUT"
	assert_contains "$output" 'socket(AF_NETLINK,SOCK_RAW,NETLINK_ROUTE)'
	run -0 sandgauge diff old.json "$OUT"
	assert_contains "$output" 'did not count arguments'
	run -1 sandgauge diff "$OUT" old.json
}

# bats test_tags=kernel
@test "a launcher's calls are told apart, before and after its filter, and the filters are kept" {
	trace_fixture known_launch launcher
	assert_valid "$OUT"
	assert_json "$OUT" "[.launcher, ($THREADS | [(., .launcher.setup, .launcher.filtered) |
		[.syscalls[]? | select(.name == \"getppid\").calls] | add], .stack, .start_stacks)]" \
		'[true,[null,null,null],-1,[],[1023,1000,20],1,[0],[4,null,null],1,[0]]'
	assert_json "$OUT" '.filters | [(.programs[] | length / 16, .[16:48]), .stacks]' \
		'[3000,"00150001000003e70006000000050026",4,"00150001000003e60006000000050026",[{"program":0,"below":-1},{"program":1,"below":0}]]'
	assert_json "$OUT" '[.totals.enosys, (.syscalls[] | select(.enosys) | .nr, .denied)]' '[1,999,1]'
	TRACE_FLAGS=--calls-only trace_fixture known_launch launcher
	assert_json "$OUT" "[.totals.enosys, ($THREADS | .launcher.filtered.syscalls[]? |
		select(.name == \"getppid\").calls), (.filters.stacks | length)]" '[null,20,2]'
}

@test "folded threads keep their launcher's share and the filters that they started under" {
	# shellcheck disable=SC2016
	sandgauge trace --max-ended 1 -o "$OUT" -- sh -c 'for i in 1 2 3; do "$0" launcher; done' "$FIXTURES/known_launch"
	assert_json "$OUT" '[(.filters.programs | length), (.processes[-1].threads[0] | .start_stacks,
		(.launcher.filtered.syscalls[] | select(.name == "getppid").calls))]' '[2,[0],60]'
}

@test "a program that filters itself and runs a helper has no launcher" {
	trace_fixture known_launch daemon-with-helper
	assert_json "$OUT" "[.launcher, ([$THREADS | [.launcher, .start_stacks]] | unique)]" '[false,[[null,[-1]]]]'
}

# bats test_tags=kernel
@test "the filters of a running process are read, and past 64 at once they are unknown" {
	hold "$FIXTURES/known_launch" deep-stack 64
	deep=$TARGET
	hold "$FIXTURES/known_launch" deep-stack 65
	sandgauge trace -p "$deep" -d 10ms -o "$OUT"
	assert_json "$OUT" "[($THREADS | .stack, .start_stacks), ([.filters.programs[][24:32]] | . == sort, length)]" '[63,[63],true,64]'
	sandgauge trace -p "$TARGET" -d 10ms -o "$OUT"
	assert_json "$OUT" "[$THREADS | .stack, .start_stacks]" '[null,[null]]'
}

@test "a filter that one thread gives to a sleeping other is recorded for both" {
	hold "$FIXTURES/known_launch" synchronised
	attach -p "$TARGET"
	go
	wait_for 30 grep -q '^Seccomp:.2' "/proc/$TARGET/status"
	interrupt
	assert_json "$OUT" "[$THREADS | .stack, .start_stacks]" '[0,[-1],0,[-1]]'
}

@test "runc's set-up is not the program's, in run and in exec, with a filter or without" {
	expected=$(trace_fixture known_calls getppid 1 && jq -c '[.syscalls[].name] - ["execve"] | sort' "$OUT")
	for change in . '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["acct"], action: "SCMP_ACT_ERRNO"}]}'; do
		write_bundle "$change"' | .process.args = ["known_calls", "getppid", "1"]' runc
		run -0 sandgauge trace -- "${RUNTIME[@]}" run --bundle bundle "$NAME"
		assert_contains "$output" "were a launcher's"
		sandgauge trace -o "$OUT" -- "${RUNTIME[@]}" run --bundle bundle "$NAME"
		assert_json "$OUT" "$PROGRAM_CALLS" "$expected"

		start_container "$change" runc
		sandgauge trace -o "$OUT" -- "${RUNTIME[@]}" exec "$NAME" known_calls getppid 1
		assert_json "$OUT" "$PROGRAM_CALLS" "$expected"
		attach -p "$TARGET"
		"${RUNTIME[@]}" exec "$NAME" known_calls getppid 1
		interrupt
		assert_json "$OUT" "$PROGRAM_CALLS" "$expected"
		assert_json "$OUT" "[$THREADS.start_stacks[]] | unique" "[$([[ $change == . ]] && echo -1 || echo 0)]"
		"${RUNTIME[@]}" delete --force "$NAME"
	done
}

@test "a client whose daemon starts the container is said not to lead there, before it runs" {
	printf '#!/bin/sh\necho the client ran >&2\n' >docker
	chmod +x docker
	run -0 sandgauge trace -o "$OUT" -- ./docker --context x run image
	assert_contains "${lines[0]}" 'only the docker client is traced'
	run -0 sandgauge trace -o "$OUT" -- ./docker ps
	assert_equal "$output" 'the client ran'
}
