# Starting, printing and stopping.
load ../lib/common
load ../lib/trace

@test "each mode's document fits the schema" {
	sandgauge trace -o default.json -- "$FIXTURES/known_denials" ioctl 2
	sandgauge trace --calls-only -o calls.json -- "$FIXTURES/known_calls" unknown-numbers
	sandgauge trace --latency --max-ended 1 -o latency.json -- "$FIXTURES/known_tasks" children-in-turn 3
	assert_valid default.json calls.json latency.json
}

@test "the text shows totals, denials and threads by name" {
	hold "$FIXTURES/known_denials" by-thread
	OUT=report.txt attach -p "$TARGET" --threads
	go
	finish
	assert_contains "$(<report.txt)" "4 threads in 1 process"
	assert_contains "$(<report.txt)" "33 denied by seccomp"
	grep -E '^two-filters in known_denials: 1 thread \([0-9]+\), seccomp: 2 filters$' report.txt
	grep -E '^  getppid +12 +12 +12 ' report.txt
}

@test "a thread's name cannot drive the terminal or break the JSON" {
	for flags in --threads --latency --json; do
		sandgauge trace "$flags" -- "$FIXTURES/known_calls" hostile-name >report
		run -1 env LC_ALL=C grep -a $'[\033\377]' report
		grep -F '[2J' report
	done
	assert_json report '.processes[0].comm' '"\u001b[2J\n\") \\xff\\"'
}

@test "INT, TERM and HUP each give a full report" {
	hold "$FIXTURES/known_calls" gated 0
	for signal in INT TERM HUP; do
		rm -f "$OUT"
		attach -p "$TARGET"
		kill "-$signal" "$TRACER"
		finish
		assert_json "$OUT" '[.complete, .processes[0].pid, .processes[0].exited]' "[true,$TARGET,false]"
	done
}

@test "under nohup, HUP does not end a trace" {
	hold "$FIXTURES/known_calls" gated 0
	start nohup sandgauge trace --ready-fd 9 -o "$OUT" -d 1s -p "$TARGET" 9>attached
	wait_for 30 test -s attached
	kill -HUP "$STARTED" || has_ended "$STARTED"
	wait "$STARTED"
	assert_json "$OUT" '.duration_s >= 0.9' true
}

@test "a second signal ends a report that nobody reads" {
	hold "$FIXTURES/known_tasks" idle-threads 400
	mkfifo stuck
	exec {reader}<>stuck
	OUT=stuck attach -p "$TARGET" --json
	kill -TERM "$TRACER"
	read -r -u "$reader" -t 60
	sleep 0.2
	kill -TERM "$TRACER"
	finish || status=$?
	assert_equal "$status" 143
}

@test "a command outlives -d unharmed, after the report" {
	mkfifo go
	attach -d 50ms -- "$FIXTURES/known_calls" gated 0 <>go
	wait_for 30 test -s "$OUT"
	run ! has_ended "$TRACER"
	go
	finish
}

@test "a live count shows on a terminal" {
	hold "$FIXTURES/known_calls" gated 0
	TERM=xterm script -qec "sandgauge trace -p $TARGET -d 300ms" terminal </dev/null >/dev/null
	grep -a 'Ctrl-C for the report' terminal
	grep -aF $'\033[1m' terminal
	NO_COLOR=1 TERM=xterm script -qec "sandgauge trace -p $TARGET -d 10ms" terminal </dev/null >/dev/null
	run -1 grep -aF $'\033[1m' terminal
}

@test "a PID that is gone or a zombie, or a command that cannot run, is named" {
	true &
	gone=$!
	wait "$gone"
	run -2 sandgauge trace -p "$gone" -o "$OUT"
	assert_contains "$output" "no living process has PID $gone"
	# shellcheck disable=SC2016
	hold sh -c 'sleep 0.1 & echo $! >zombie; exec "$0" gated 0' "$FIXTURES/known_calls"
	wait_for 10 has_ended "$(<zombie)"
	run -2 sandgauge trace -p "$(<zombie)" -o "$OUT"
	run -2 sandgauge trace -o "$OUT" -- ./zombie
	assert_contains "$output" "cannot run ./zombie: Permission denied"
	[[ ! -e $OUT ]]
}

@test "a failed write is never exit status 0" {
	run -3 sandgauge trace -o /dev/full -- true
	assert_contains "$output" "No space left"
	run -3 bash -c 'sandgauge trace -- true >&-'
	# shellcheck disable=SC2016
	run -3 bash -o pipefail -c 'sandgauge trace --json -- "$0" children-in-turn 900 | head -1' "$FIXTURES/known_tasks"
}

@test "a full disk leaves the old file and no other" {
	mkdir small
	# shellcheck disable=SC2016
	run -0 unshare -m sh -c 'mount -t tmpfs -o size=8k none small; echo old >small/t.json
		sandgauge trace -o small/t.json -- "$0" children-in-turn 200; echo "status $?"; ls small; cat small/*' \
		"$FIXTURES/known_tasks"
	assert_contains "$output" $'status 3\nt.json\nold'
}

@test "with too few descriptors it works or says why" {
	for limit in 5 8 14 20 26 32 64; do
		rm -f "$OUT"
		run bash -c "ulimit -n $limit; exec sandgauge trace -o '$OUT' -- '$FIXTURES/known_calls' getppid 5" 3>&- 4>&-
		if ((status == 0)); then
			assert_row getppid '[5,0,0,0]'
		else
			assert_contains "$output" "open files"
			[[ ! -e $OUT ]]
		fi
	done
	assert_equal "$status" 0
}

none_loaded() {
	local id
	for id; do
		! bpftool prog show id "$id" >/dev/null 2>&1 || return
	done
}

@test "SIGKILL leaves nothing loaded, no file, and the target running" {
	# Ubuntu's bpftool in PATH is a wrapper that insists on the running kernel's package.
	for directory in /usr/lib/linux-tools/*; do
		PATH=$directory:$PATH
	done
	need_program bpftool
	hold "$FIXTURES/known_calls" gated 0
	mkdir out
	OUT=out/trace.json attach -p "$TARGET"
	mapfile -t programs < <(cat "/proc/$TRACER/fdinfo/"* | awk '$1 == "prog_id:" { print $2 }')
	run ! none_loaded "${programs[@]}"
	kill -KILL "$TRACER"
	wait_for 10 none_loaded "${programs[@]}"
	assert_equal "$(ls -A out)" ""
	is_asleep "$TARGET"
}
