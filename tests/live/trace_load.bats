# Exactness under load.
# bats file_tags=heavy
load ../lib/common
load ../lib/trace

# bats test_tags=slow
@test "50,000 short-lived children leave exact totals and bounded rows" {
	trace_fixture known_tasks children-in-turn 50000
	assert_row fchdir '[50000,50000,0,0]'
	assert_json "$OUT" '.processes | length' 4097
}

@test "two busy processes that preempt each other on one CPU lose nothing" {
	# shellcheck disable=SC2016
	sandgauge trace --latency -o "$OUT" -- taskset -c 0 \
		sh -c '"$0" getppid 1500000 & "$0" getppid 1500000; wait' "$FIXTURES/known_calls"
	assert_json "$OUT" '[.lost, ([.processes[] | select(.comm == "known_calls") | .syscalls[] |
		select(.name == "getppid") | .calls, .wall_ns.timed] | unique)]' '[0,[1500000]]'
}

@test "5,000 threads from before the attach are all found" {
	hold "$FIXTURES/known_tasks" idle-threads 5000
	attach -p "$TARGET"
	go
	finish
	assert_row getppid '[5000,0,0,0]'
}

# bats test_tags=slow
@test "a tracer that is held up says how much it lost, and another target loses nothing" {
	hold "$FIXTURES/known_tasks" gated-children 16000
	flood=$TARGET
	mkdir quiet
	cd quiet
	hold "$FIXTURES/known_calls" gated 42
	attach -p "$flood,$TARGET" --max-ended 1 --max-threads 100
	kill -STOP "$TRACER"
	(cd .. && go)
	wait "$flood"
	go
	wait "$TARGET"
	kill -CONT "$TRACER"
	finish
	assert_getppids ".processes[] | select(.pid == $TARGET)" '[42]'
	# Each child makes fchdir, its error and exit_group. The parent's record may be lost as well.
	assert_json "$OUT" '(16000 - (.syscalls[] | select(.name == "fchdir").calls)) * 3 |
		[. > 0, . <= '"$(jq .lost_by.backlog "$OUT")"']' '[true,true]'
	assert_json "$OUT" '.lost_by | keys' '["backlog"]'
}

# bats test_tags=slow
@test "10,000 timed threads that end together, unread, are exact, and their document reads back" {
	hold "$FIXTURES/known_tasks" varied-crowd 10000
	attach -p "$TARGET" --latency
	kill -STOP "$TRACER"
	go
	wait "$TARGET"
	kill -CONT "$TRACER"
	finish
	assert_json "$OUT" '[.complete, ([.syscalls[] | select(.nr >= 600) | [.calls, .errors, .wall_ns.timed]] | length, unique),
		([.processes[].threads[] | .folded // 1] | add)]' '[true,30,[[10000,10000,10000]],10001]'
	sandgauge profile "$OUT" -o profile.json
}

@test "counters that find no page are lost to memory, and a page that was read is free again" {
	# Each run fills about 30 of the 512 pages that so few threads allow.
	runs="for i in \$(seq 40); do '$FIXTURES/known_calls' many-keys 1; done"
	hold sh -c "'$FIXTURES/known_calls' gated 0; $runs; '$FIXTURES/known_calls' gated 0; exec '$FIXTURES/known_calls' distinct-ioctls 500"
	attach -p "$TARGET" --max-threads 4
	kill -STOP "$TRACER"
	go
	wait_for 60 awk 'END { exit NR < 2 }' tmp.*
	sleeps=$(awk '/^voluntary_ctxt/ { print $2 }' "/proc/$TRACER/status")
	kill -CONT "$TRACER"
	# It reads the ended threads between one sleep and the next.
	wait_for 30 awk "/^voluntary_ctxt/ { exit \$2 < $sleeps + 4 }" "/proc/$TRACER/status"
	go
	finish
	assert_json "$OUT" '[(.lost_by | keys), .lost - (.processes | length) +
		([.syscalls[] | select(.nr >= 600 or .name == "exit_group") | .calls + .errors] | add),
		(.ioctls | length)]' '[["memory"],32000,500]'
}

@test "attaching to a process that churns threads and children invents nothing and ends with it" {
	for _ in 1 2 3 4 5; do
		hold "$FIXTURES/known_tasks" churn
		attach -p "$TARGET"
		kill -KILL "$TARGET"
		finish
		assert_json "$OUT" '[.complete, .totals.denied, .totals.intercepted, ([.processes[].exited] | all)]' '[true,0,0,true]'
	done
}

@test "more busy threads than cache slots are each exact" {
	trace_fixture known_tasks busy-crowds 1500
	assert_json "$OUT" '[.processes[0].threads[].syscalls[] | select(.name == "getppid").calls] |
		group_by(.) | map([.[0], length])' '[[600,1500],[700,1500]]'
}

# bats test_tags=slow
@test "reading a thread's counters while they spill changes no count" {
	# On a terminal the live count reads them four times a second.
	hold sh -c "'$FIXTURES/known_calls' gated 0; exec '$FIXTURES/known_calls' many-keys 10000"
	start script -qec "sandgauge trace --ready-fd 9 -p $TARGET -o $OUT 9>attached" /dev/null </dev/null >/dev/null
	TRACER=$STARTED
	wait_for 30 test -s attached
	go
	finish
	assert_json "$OUT" '[.complete, ([.syscalls[] | select(.nr >= 600) | [.calls, .errors]] | length, unique)]' \
		'[true,400,[[10000,10000]]]'
}
