load ../lib/common
load ../lib/trace

teardown() {
	end_started
	[[ ! -d ${GROUP:-} ]] || wait_for 10 find "$GROUP" -depth -type d -exec rmdir {} +
}

make_group() {
	MOUNT=$(findmnt -n -t cgroup2 -o TARGET | head -1)
	[[ -n $MOUNT ]] || skip "cgroup v2 is not mounted"
	GROUP=$(mktemp -d -p "$MOUNT" sandgauge-test.XXXXXX)
}

# in_group DIRECTORY COMMAND...
in_group() {
	(echo "$BASHPID" >"$1/cgroup.procs" && exec "${@:2}")
}

@test "a cgroup takes in groups made later, and nothing outside" {
	make_group
	attach --cgroup "$GROUP"
	mkdir -p "$GROUP/a/b"
	in_group "$GROUP/a/b" "$FIXTURES/known_calls" getppid 11
	"$FIXTURES/known_calls" getppid 500
	in_group "$GROUP" "$FIXTURES/known_calls" getppid 22
	rmdir "$GROUP/a/b" "$GROUP/a" "$GROUP"
	finish
	assert_getppids '.processes[]' '[11,22]'
}

@test "a cgroup's members are found by its path within the hierarchy" {
	make_group
	hold "$FIXTURES/known_tasks" worker-waits 33
	echo "$TARGET" >"$GROUP/cgroup.procs"
	attach --cgroup "${GROUP#"$MOUNT"}"
	go
	wait "$TARGET"
	interrupt
	assert_row getppid '[33,0,0,0]'
}

# bats test_tags=kernel
@test "every thread of a process that is moved in counts at once" {
	make_group
	hold "$FIXTURES/known_tasks" worker-waits 44
	attach --cgroup "$GROUP"
	# So that it is the kernel side, and not a later walk, that finds the worker.
	kill -STOP "$TRACER"
	echo "$TARGET" >"$GROUP/cgroup.procs"
	go
	wait "$TARGET"
	kill -CONT "$TRACER"
	interrupt
	assert_row getppid '[44,0,0,0]'
}

@test "an empty cgroup is said to be empty" {
	make_group
	run -0 sandgauge trace --cgroup "$GROUP" -d 10ms
	assert_contains "$output" "no process was in the target"
}

@test "members outside our PID namespace are refused" {
	make_group
	hold "$FIXTURES/known_calls" gated 0
	echo "$TARGET" >"$GROUP/cgroup.procs"
	run -3 unshare -pf --mount-proc sandgauge trace --cgroup "$GROUP" -d 10ms
	assert_contains "$output" "outside sandgauge's PID namespace"
}

@test "what is no cgroup v2 is refused by name" {
	make_group
	run -2 sandgauge trace --cgroup "$PWD"
	assert_contains "$output" "is not a cgroup v2 directory"
	v1=$(findmnt -n -t cgroup -o TARGET | head -1)
	[[ -n $v1 ]] || return 0
	run -2 sandgauge trace --cgroup "$v1"
	assert_contains "$output" "cgroup v1"
}
