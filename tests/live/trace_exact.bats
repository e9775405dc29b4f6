# Fixtures whose counts are known.
load ../lib/common
load ../lib/trace

# bats test_tags=kernel
@test "a command is counted from its execve, and its status is ours" {
	trace_fixture known_calls getppid 1234
	assert_row getppid '[1234,0,0,0]'
	assert_row execve '[1,0,0,0]'
	assert_json "$OUT" '[.start_observed, (.syscalls[] | select(.name == "read"))]' '[true]'
	run -2 trace_fixture known_calls no-such-scenario
}

# bats test_tags=kernel
@test "calls-only counts the same calls, and gives null for the rest" {
	TRACE_FLAGS=--calls-only trace_fixture known_calls getppid 1234
	assert_row getppid '[1234,null,null,null]'
	assert_json "$OUT" '.totals | [.errors, .denied, .intercepted]' '[null,null,null]'
}

# bats test_tags=kernel
@test "the ABI is decided for each call" {
	need_i386
	trace_fixture known_calls other-abis 1000
	assert_json "$OUT" '[.syscalls[] | select(.abi != "x86_64" or .name == "writev") | [.abi, .name, .calls]]' \
		'[["i386","getpid",1000],["i386","ioctl",1000],["x32","getpid",1000]]'
	assert_json "$OUT" '[.ioctls[] | [.name, .calls]]' '[["FIONREAD",1000]]'
}

@test "unknown numbers keep a row" {
	trace_fixture known_calls unknown-numbers
	assert_row syscall_999 '[7,7,0,0]'
	assert_row syscall_100000 '[3,3,0,0]'
	assert_row syscall_-5 '[1,1,0,0]'
	assert_json "$OUT" '.totals.calls == ([.syscalls[].calls] | add)' true
}

# bats test_tags=kernel
@test "calls that never return are counted" {
	trace_fixture known_tasks thread-exits 3
	assert_row exit '[3,0,0,0]'
	assert_row exit_group '[1,0,0,0]'
	assert_json "$OUT" '[.syscalls[].in_flight_at_end // empty]' '[]'
}

@test "signal handlers return without inventing a call" {
	trace_fixture known_calls signal-handlers 50
	assert_row rt_sigreturn '[50,0,0,0]'
	assert_row getppid '[50,0,0,0]'
	assert_json "$OUT" '[.syscalls[] | select(.nr < 0)]' '[]'
}

# bats test_tags=kernel
@test "a call that spans the trace is in flight, with no count and no time" {
	hold "$FIXTURES/known_calls" gated 0
	wait_for 10 is_asleep "$TARGET"
	for mode in --latency --calls-only; do
		sandgauge trace "$mode" -p "$TARGET" -d 50ms -o "$OUT"
		assert_json "$OUT" '[.syscalls[] | [.name, .calls, .in_flight_at_start, .in_flight_at_end, .wall_ns]]' \
			'[["read",0,1,1,null]]'
		assert_json "$OUT" '[.totals.distinct, .start_observed]' '[0,false]'
	done
}

@test "under a filter, neither a call in flight nor a clone's second return is a denial" {
	hold "$FIXTURES/known_denials" gated
	wait_for 10 is_asleep "$TARGET"
	attach -p "$TARGET"
	go
	finish
	assert_json "$OUT" '[.syscalls[] | select(.denied > 0) | [.name, .denied]]' '[["getppid",3]]'
	assert_json "$OUT" '.syscalls[] | select(.name == "read") | [.calls, .in_flight_at_start]' '[0,1]'
}

@test "a denial counts even as a thread's first event" {
	hold "$FIXTURES/known_denials" spinning
	attach -p "$TARGET"
	kill -USR1 "$TARGET"
	finish
	assert_row getppid '[4,4,4,0]'
}

# bats test_tags=kernel
@test "threads from before and after the attach each have their row" {
	hold "$FIXTURES/known_tasks" threads-before-and-after
	attach -p "$TARGET"
	go
	finish
	# shellcheck disable=SC2016
	assert_json "$OUT" '[.processes[0].threads[] | .comm as $name | .syscalls[] |
		select(.name == "getppid") | $name == "worker-\(.calls / 1000)"] | [length, all]' '[8,true]'
	assert_row getppid '[36000,0,0,0]'
}

# bats test_tags=kernel
@test "every kind of child is followed" {
	trace_fixture known_tasks every-kind-of-child
	assert_getppids '.processes[]' '[1,2,3,4,5,6]'
}

@test "a clone is one call" {
	trace_fixture known_tasks children-in-turn 100
	assert_row clone '[100,0,0,0]'
	assert_json "$OUT" '.processes | length' 101
}

@test "descendants from before the attach are found, unless --no-follow" {
	hold "$FIXTURES/known_tasks" existing-descendants 20
	sandgauge trace -p "$TARGET" --no-follow -d 10ms -o "$OUT"
	assert_json "$OUT" '.processes | length' 1
	attach -p "$TARGET"
	go
	finish
	assert_row getppid '[21,0,0,0]'
}

@test "--no-follow keeps new threads and leaves out new children" {
	TRACE_FLAGS=--no-follow trace_fixture known_tasks children-in-turn 5
	assert_json "$OUT" '.processes | length' 1
	TRACE_FLAGS=--no-follow trace_fixture known_tasks thread-exits 5
	assert_row exit '[5,0,0,0]'
}

# bats test_tags=kernel
@test "a worker that calls exec stays traced" {
	trace_fixture known_tasks worker-execs
	assert_row execve '[2,0,0,0]'
	assert_row getppid '[100,0,0,0]'
	assert_json "$OUT" '[.processes[] | .threads | length]' '[2]'
}

@test "a process lives on after its leader, and a thread id stands for it" {
	hold "$FIXTURES/known_tasks" leader-leaves 9
	for thread in "/proc/$TARGET/task/"*; do
		sandgauge trace -p "${thread##*/}" -d 10ms -o "$OUT"
		assert_json "$OUT" '[.processes[].pid]' "[$TARGET]"
	done
	attach -p "$TARGET"
	go
	finish
	assert_row getppid '[9,0,0,0]'
}

# bats test_tags=kernel
@test "ids are those of our PID namespace, wherever the target is" {
	# shellcheck disable=SC2016 # for that shell
	unshare -pf --mount-proc sandgauge trace -o "$OUT" -- bash -c 'unshare -pf "$0" getppid 77
		read -r last </proc/sys/kernel/ns_last_pid && echo "[$$,$((last - 1)),$last]" >ids' "$FIXTURES/known_calls"
	assert_json "$OUT" '[.processes[].pid]' "$(<ids)"
	assert_json "$OUT" '.processes[-1].syscalls[] | select(.name == "getppid") | [.calls, .errors, .denied, .intercepted]' \
		'[77,0,0,0]'
}

@test "a reused PID is another row" {
	unshare -pf --mount-proc sandgauge trace -o "$OUT" -- "$FIXTURES/known_tasks" reused-pid
	assert_getppids '.processes[] | select(.pid == 4242)' '[1,2]'
}

@test "rows are in the order of birth, also where the ids wrap round" {
	# shellcheck disable=SC2016 # for the shell inside
	unshare -pf --mount-proc sandgauge trace -o "$OUT" -- bash -c 'cd /proc/sys/kernel
		echo $(($(<pid_max) - 2)) >ns_last_pid && "$0/known_tasks" busy-crowds 2 && "$0/known_calls" getppid 1; :' "$FIXTURES"
	assert_json "$OUT" '.processes[-2:] | [.[].comm, .[0].pid > .[1].pid, (.[0] | .threads[0].tid == .pid, .threads[1].tid < .pid)]' \
		'["known_tasks","known_calls",true,true,true]'
}

@test "keys past the limit are reported as lost, and cost no syscall its count" {
	TRACE_FLAGS='--max-keys 16' run -0 trace_fixture known_calls distinct-ioctls 1000
	assert_contains "$output" "984 counts lost"
	assert_json "$OUT" '[.complete, .lost, ([.ioctls[].calls] | add)]' '[false,984,16]'
	assert_json "$OUT" '[.syscalls[] | select(.name == "ioctl" or .name == "getppid").calls]' '[1000,5]'
}

# bats test_tags=kernel
@test "a busy thread's ioctls are exact by request" {
	trace_fixture known_calls busy-ioctls 2000
	assert_row ioctl '[2000,2000,0,0]'
	assert_json "$OUT" '[.ioctls[] | [.name, .calls]]' '[["FIONREAD",500],["KVM_RUN",1500]]'
}

@test "made-up keys are bounded for a thread and for its target, and the totals hold" {
	for limit in 50 250; do
		TRACE_FLAGS="--latency --max-keys $limit" trace_fixture known_tasks inventive-children 20
		assert_json "$OUT" "[(.lost_by | keys), (.ioctls | length) + ([.syscalls[] | select(.nr > 9999)] | length) <= 4 * $limit,
			([.syscalls[] | select(.name | startswith(\"syscall_\"))] | (map(.calls), map(.errors), map(.wall_ns.timed // 0)) | add),
			(.syscalls[] | select(.name == \"ioctl\").calls), .arguments[].calls]" '[["keys"],true,2000,2000,2000,2000,20]'
	done
}

@test "keys beyond a thread's own page are exact" {
	trace_fixture known_calls distinct-ioctls 1000
	assert_json "$OUT" '[.complete, (.ioctls | length), .ioctls[0].name]' "[true,1000,\"_IOWR('z', 0x00, 8)\"]"
	trace_fixture known_calls many-keys 3
	assert_json "$OUT" '[.complete, ([.syscalls[] | select(.nr >= 600) | [.calls, .errors]] | length, unique)]' \
		'[true,400,[[3,3]]]'
}

@test "threads past the limit are reported, and cost another target nothing" {
	hold "$FIXTURES/known_tasks" idle-threads 20
	crowd=$TARGET
	hold "$FIXTURES/known_tasks" idle-threads 3
	attach -p "$crowd,$TARGET" --max-threads 8
	go
	go
	finish
	assert_json "$OUT" '[.complete, .lost_threads]' '[false,13]'
	assert_getppids ".processes[] | select(.pid == $TARGET)" '[3]'
}

@test "ended threads past the bound fold into one row, and the totals hold" {
	TRACE_FLAGS='--max-ended 10' trace_fixture known_tasks children-in-turn 300
	assert_row fchdir '[300,300,0,0]'
	assert_json "$OUT" '[(.processes | length), .processes[-1].comm, .processes[-1].threads[0].folded]' '[11,"exited",291]'
	TRACE_FLAGS='--max-ended 10' trace_fixture known_tasks thread-exits 300
	assert_json "$OUT" '[.processes[] | .syscalls[] | select(.name == "exit").calls]' '[300]'
}

# bats test_tags=kernel
@test "every seccomp action that stops a call is a denial" {
	while read -r scenario action status expected; do
		run "-$status" trace_fixture known_denials "$scenario" "$action"
		assert_row getppid "$expected"
	done <<-EOF
		action 0x00050001 0 [25,25,25,0]
		action 0x00050000 0 [25,0,25,0]
		action 0x00030000 0 [25,0,25,0]
		action 0x7ff00000 0 [25,25,25,0]
		action 0x7ffc0000 0 [25,0,0,0]
		action 0x80000000 159 [1,0,1,0]
		action 0 159 [1,0,1,0]
		action-in-worker 0 0 [1,0,1,0]
		action-in-worker 0x80000000 159 [1,0,1,0]
		busy-then-action 0x00050001 0 [2025,25,25,0]
		busy-then-action 0x80000000 159 [2001,0,1,0]
		strict 0 137 [1,0,1,0]
	EOF
	assert_json "$OUT" '.processes[0].threads[0].seccomp.mode' 1
}

@test "a denied ioctl keeps its request, and is no part of the surface" {
	trace_fixture known_denials ioctl 6
	assert_json "$OUT" '[.ioctls[] | [.name, .request, .calls, .denied]]' '[["KVM_CREATE_VM","0xae01",6,6]]'
	assert_json "$OUT" '(.syscalls | length) - .totals.distinct' 1
}

@test "each thread has its own seccomp state, filters added meanwhile included" {
	hold "$FIXTURES/known_denials" by-thread
	attach -p "$TARGET"
	go
	finish
	assert_json "$OUT" '[.processes[0].threads[] | [.comm, .seccomp[], ([.syscalls[].denied] | add)]] | sort' \
		'[["known_denials",0,0,0,0],["late",2,1,1,10],["one-filter",2,1,0,11],["two-filters",2,2,0,12]]'
}

# bats test_tags=kernel
@test "calls that a ptracer emulates are intercepted, not denied" {
	trace_fixture known_denials emulated 30
	assert_json "$OUT" '[.totals.denied, .totals.intercepted]' '[0,30]'
}

@test "a call whose ptracer has died is no denial, and no error" {
	for _ in {1..3}; do
		trace_fixture known_denials abandoned
		# Not by name, since arm64 forgets the call's number.
		assert_json "$OUT" '[.totals.denied, (.syscalls[] | select(.intercepted > 0) | .calls, .errors)]' '[0,1,0]'
	done
}

@test "traps and the wait for the Sentry are intercepted in a stand-in for a gVisor stub, and nowhere else" {
	trace_fixture known_denials trapping-stub
	assert_row getppid '[25,0,25,0]'
	assert_row exit_group '[2,1,1,0]'
	cp "$FIXTURES/known_denials" runsc
	FIXTURES=$PWD trace_fixture runsc trapping-stub
	assert_row getppid '[25,0,0,25]'
	assert_row exit_group '[2,1,0,1]'
	assert_row getuid '[1,1,1,0]'
}

@test "the one trap that is no denial in a stand-in for the Sentry is that of mmap" {
	trace_fixture known_denials trapping-sentry
	assert_json "$OUT" '[.totals.denied, .totals.intercepted]' '[26,0]'
	cp "$FIXTURES/known_denials" runsc
	FIXTURES=$PWD trace_fixture runsc trapping-sentry
	assert_json "$OUT" '[.totals.denied, [.syscalls[] | select(.intercepted > 0).name]]' '[25,["mmap"]]'
}

# bats test_tags=kernel
@test "calls that syscall user dispatch turns into signals are intercepted" {
	need_x86
	trace_fixture known_denials dispatched 400
	assert_row getppid '[800,0,0,400]'
	assert_json "$OUT" '[.totals.denied, .totals.intercepted]' '[0,400]'
}

@test "attaching interrupts no wait" {
	hold "$FIXTURES/known_denials" killed-by-restart
	wait_for 10 is_asleep "$TARGET"
	sandgauge trace -p "$TARGET" -d 50ms -o "$OUT"
	is_asleep "$TARGET"
	# The control: stopping it, as ptrace would, does kill it.
	kill -STOP "$TARGET"
	wait_for 10 grep -q ') T ' "/proc/$TARGET/stat"
	kill -CONT "$TARGET"
	wait "$TARGET" || status=$?
	assert_equal "$status" 159
}

# bats test_tags=kernel
@test "io_uring operations are counted by opcode, whoever submits them" {
	need_io_uring
	trace_fixture known_ring reads 100
	assert_json "$OUT" '[.io_uring[] | [.name, .count]]' '[["IORING_OP_READ",100]]'
	trace_fixture known_ring polled 64
	assert_json "$OUT" '[.io_uring[] | [.name, .count]]' '[["IORING_OP_NOP",64]]'
}

@test "latency is wall time" {
	TRACE_FLAGS=--latency trace_fixture known_calls sleeps 5
	assert_json "$OUT" '.syscalls[] | select(.name == "nanosleep").wall_ns |
		[.timed, .total >= 1e8, 2e7 <= .min, .min <= .p50, .p50 <= .p99, .p99 <= .max, .max < .total]' \
		'[5,true,true,true,true,true,true]'
	assert_json "$OUT" '.syscalls[] | select(.name == "exit_group").wall_ns' null
}
