#!/usr/bin/env bats
# The surface axis of a VM that sandgauge did not start.
load ../lib/common
load ../lib/vm
load ../lib/axes

setup() {
	need_vm
}

teardown() {
	[[ -z ${VM:-} ]] || { kill "$VM" && wait "$VM"; } || true
	end_started
}

@test "a running VM's silence counts for its own PID, and not for another VM's" {
	local relay="$ROOT/tests/lib/vm-relay $BATS_TEST_TMPDIR" right wrong
	# shellcheck disable=SC2086 # two words
	"$ROOT/tools/vm-run" --share "$BATS_TEST_TMPDIR" -- $relay serve 3>&- &
	VM=$!
	wait_for 300 test -e "$BATS_TEST_TMPDIR/ready"
	right=$(pgrep -P "$(pgrep -P "$VM" -x timeout)")
	# Its firmware finds nothing to boot, and stays awake enough to make calls.
	start qemu-system-x86_64 -accel tcg -m 16 -nodefaults -display none -sandbox on
	wrong=$STARTED
	AUDIT=$BATS_TEST_TMPDIR/audit.json

	sandgauge audit --exec "$relay call" -p "$right" --axes surface --iterations 1 -o "$AUDIT"
	assert_primitive clone3 'reachable null guest-kernel'
	sandgauge audit --exec "$relay call" -p "$wrong" --axes surface --iterations 1 -o "$AUDIT"
	assert_primitive clone3 'reachable null unknown'
	assert_json "$AUDIT" .axes.surface.verdict '"inconclusive"'
	assert_contains "$(jq -r .axes.surface.reason "$AUDIT")" 'check the PID'
}
