# For the tracer's tests. The document is always left in $OUT.

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	OUT=$BATS_TEST_TMPDIR/trace.json
}

teardown() {
	end_started
}

# trace_fixture FIXTURE ARG...: traces it from its exec. $TRACE_FLAGS may hold more options.
trace_fixture() {
	# shellcheck disable=SC2086
	sandgauge trace ${TRACE_FLAGS:-} -o "$OUT" -- "$FIXTURES/$1" "${@:2}"
}

# hold COMMAND...: starts it as $TARGET, and waits until it says that it is ready.
hold() {
	local said
	said=$(mktemp -p .)
	[[ -p go ]] || mkfifo go
	start "$@" <>go >"$said"
	# shellcheck disable=SC2034 # for the tests
	TARGET=$STARTED
	wait_for 30 test -s "$said"
}

go() {
	printf x 1<>go
}

is_asleep() {
	grep -qsF ") S " "/proc/$1/stat"
}

# attach OPTION...: starts a trace as $TRACER, and waits until it counts.
# HUP is reset because sandgauge leaves it ignored, as it is when the tests run under nohup.
attach() {
	rm -f attached
	start env --default-signal=HUP sandgauge trace --ready-fd 9 -o "$OUT" "$@" 9>attached
	TRACER=$STARTED
	wait_for 30 test -s attached
}

# Not by $(<FILE), which ends the test if the process has just gone.
has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

finish() {
	wait_for 120 has_ended "$TRACER"
	wait "$TRACER"
}

interrupt() {
	kill -INT "$TRACER"
	finish
}

# assert_row NAME EXPECTED: [calls, errors, denied, intercepted], in a complete trace.
assert_row() {
	assert_json "$OUT" "[.complete, (.syscalls[] | select(.name == \"$1\") |
		[.calls, .errors, .denied, .intercepted])]" "[true,$2]"
}

# The getppid calls of each process or thread that made any, sorted.
assert_getppids() {
	assert_json "$OUT" "[$1 | .syscalls[] | select(.name == \"getppid\").calls] | sort" "$2"
}

need_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

# These two ask the fixture alone, so that no fault of sandgauge's can become a skip.
need_i386() {
	local status=0
	need_x86
	"$FIXTURES/known_calls" other-abis 1 || status=$?
	((status != 128 + $(kill -l SEGV))) || skip "this kernel runs no i386 calls"
}

need_io_uring() {
	local refusal='SYS_io_uring_setup.*: (Operation not permitted|Function not implemented)'
	[[ ! $("$FIXTURES/known_ring" reads 1 2>&1) =~ $refusal ]] || skip "io_uring is turned off here"
}
