# Nothing outlives an audit, however it ends.
load ../lib/common
load ../lib/audit

setup() {
	need_root
	need_program runc pgrep
	audit_setup
}

teardown() { audit_teardown; }

# start_held ADAPTER RUNTIME: an audit that stays in its first guest command until ./go appears.
start_held() {
	wrap_runtime "$2" "if [[ \$verb == exec && ! -e $PWD/go ]]; then
		echo \$(cat \$bundle/pid) \$\$ >$PWD/held.new; mv $PWD/held.new $PWD/held
		until [[ -e $PWD/go ]]; do sleep 0.05; done; fi"
	start env --default-signal=HUP sandgauge audit "$1" --binary ./runtime --axes stackability -o "$DOC"
	wait_for 60 test -e held
	read -ra HELD <held
	[[ -n $(find /sys/fs/cgroup -name "$(head -1 ids)" 2>/dev/null) ]]
}

audited_pids() {
	jq '.subject.processes[].pid' "$DOC"
}

@test "clean-up: after a runc audit with --stack" {
	wrap_runtime runc
	stackability runc --binary ./runtime --stack
	mapfile -t pids < <(audited_pids)
	assert_nothing_left "${pids[@]}"
}

# bats test_tags=heavy
@test "clean-up: after a gVisor audit, and after a killed one" {
	need_program runsc
	wrap_runtime runsc
	stackability gvisor --binary ./runtime
	mapfile -t pids < <(audited_pids)
	assert_nothing_left "${pids[@]}"
	rm ids
	start_held gvisor runsc
	kill -KILL "$STARTED"
	wait "$STARTED" || true
	sweep_run_directories
	assert_nothing_left "${HELD[@]}"
}

@test "clean-up: after an engine that fails half-way and cannot delete" {
	wrap_runtime runc "[[ \$verb != run ]] || runc \"\$@\"
		[[ \$verb != run ]] || cp \$bundle/pid $PWD/init
		echo out of cheese >&2; exit 9"
	run -3 sandgauge audit runc --binary ./runtime -o "$DOC"
	assert_contains "$output" "status 9: out of cheese"
	[[ ! -e $DOC ]]
	assert_nothing_left "$(<init)"
}

@test "clean-up: after a hung engine whose child left its session and environment" {
	wrap_runtime runc "setsid -f env -i sh -c 'echo \$\$ >$PWD/daemon; exec sleep 600'
		echo \$\$ >$PWD/hung; exec sleep 600"
	run -3 sandgauge audit runc --binary ./runtime --axes stackability --timeout "$((3 * ${SANDGAUGE_PATIENCE:-1}))"
	assert_contains "$output" "did not finish within"
	assert_nothing_left "$(<daemon)" "$(<hung)"
}

@test "clean-up: an engine's own mount is detached, and what it shows is not deleted" {
	mkdir precious
	touch precious/file
	wrap_runtime runc "if [[ \$verb == run ]]; then
		mkdir \$bundle/a; mount --bind $PWD/precious \$bundle/a
		touch \$bundle/b; mount --bind $PWD/precious/file \$bundle/b
		ln -s $PWD/precious \$bundle/c; fi"
	stackability runc --binary ./runtime
	assert_nothing_left
	[[ -e precious/file ]]
}

@test "clean-up: a process that a runtime names but did not start is not killed" {
	start sleep 600
	wrap_runtime runc "[[ \$verb != run ]] || echo $STARTED >\$bundle/pid; exit 0"
	run -3 stackability runc --binary ./runtime
	assert_contains "$output" "init ended"
	run ! is_gone "$STARTED"
}

@test "clean-up: after INT, TERM and HUP, with no document" {
	for signal in INT TERM HUP; do
		rm -f held ids
		start_held runc runc
		kill -"$signal" "$STARTED"
		status=0
		wait "$STARTED" || status=$?
		assert_equal "$status" $((128 + $(kill -l "$signal")))
		[[ ! -e $DOC ]]
		assert_nothing_left "${HELD[@]}"
	done
}

# bats test_tags=kernel
@test "clean-up: after SIGKILL the container ends by itself, and the next audit clears the rest" {
	start_held runc runc
	kill -KILL "$STARTED"
	wait "$STARTED" || true
	wait_for 30 is_gone "${HELD[0]}"
	[[ -n $(ls -A "$SANDGAUGE_RUN_DIR") ]]
	(cd / && sweep_run_directories)
	assert_nothing_left "${HELD[@]}"
}

@test "clean-up: an audit leaves a running audit's sandbox alone" {
	start_held runc runc
	sandgauge audit runc --axes stackability -o second.json
	run ! is_gone "${HELD[0]}"
	touch go
	wait "$STARTED"
	assert_json "$DOC" .axes.stackability.verdict '"pass"'
	assert_json second.json .axes.stackability.verdict '"pass"'
	assert_nothing_left "${HELD[@]}"
}

# bats test_tags=heavy
@test "clean-up: audits that begin and end at the same moments do not disturb each other" {
	local workers=()
	for worker in 1 2 3 4; do
		start bash -c "for turn in {1..15}; do sandgauge audit none --axes stackability --json || exit; done" \
			>"out$worker" 2>"err$worker"
		workers+=("$STARTED")
	done
	for worker in "${workers[@]}"; do
		wait "$worker"
	done
	assert_equal "$(cat err?)" ""
	assert_equal "$(jq -sc 'map(.axes.stackability.verdict) | [length, unique]' out?)" '[60,["pass"]]'
	assert_equal "$(ls -A "$SANDGAUGE_RUN_DIR")" ""
}
