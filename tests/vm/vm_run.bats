#!/usr/bin/env bats
# The test VM itself: every other file here believes what it reports.

load ../lib/common
load ../lib/vm

setup() {
	need_vm
	cd "$BATS_TEST_TMPDIR" || return
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

teardown() {
	end_started
}

no_vm_is_left() {
	! pgrep -f -- "$TMPDIR/sandgauge-vm" >/dev/null
}

# bats test_tags=release
@test "a command gets its arguments and a full system, and only shared changes come back" {
	mkdir "shared, é"
	# shellcheck disable=SC2016 # for the guest's shell
	run -7 --separate-stderr vm_run --kvm --watchdog --share "shared, é" --append ours=1 \
		--env "GREETING=two words" -- bash -ec '
		echo "$1/$GREETING/$PWD"; echo complaint >/dev/stderr
		grep -qw ours=1 /proc/cmdline; grep -qw apparmor /sys/kernel/security/lsm
		test -c /dev/kvm; test -c /dev/watchdog; test -f /sys/fs/cgroup/cgroup.controllers
		touch private "shared, é/kept"; sleep 1000 & exit 7' - "it's"
	assert_equal "$output" "it's/two words/$PWD"
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" complaint
	[[ -e "shared, é/kept" && ! -e private ]]
	assert_equal "$(ls -A tmp)" ""
	no_vm_is_left
}

@test "one failing test among passing ones fails the run" {
	printf '@test "%s" {\n%s\n}\n' good true bad false >inner.bats
	run -1 vm_bats -- inner.bats 3>comments
	assert_contains "$output" "not ok 2 bad"
	assert_contains "$(<comments)" "1 passed, 1 failed, 0 skipped, of 2"
}

# bats test_tags=release
@test "a document that breaks its schema in the VM fails the run" {
	echo '{"schema": "sandgauge.trace/1"}' >hollow.json
	printf 'load %s\n@test "valid" {\nassert_valid hollow.json\n}\n' "$ROOT/tests/lib/common" >inner.bats
	run -1 vm_bats -- inner.bats 3>/dev/null
	assert_contains "$output" "is a required property"
}

@test "results that are cut short, empty or all skipped are no pass" {
	local results
	for results in '1..2\nok 1 a' '' '1..0' '1..1\nok 1 a # skip why' '1..1\nnot ok 1 a'; do
		printf '%b\n' "$results" >tap
		run -1 tap_is_whole_and_green tap 3>/dev/null
	done
	printf '1..2\nok 1 a\nok 2 b # skip why\n' >tap
	tap_is_whole_and_green tap 3>/dev/null
}

# bats test_tags=release
@test "a VM that dies or overruns has a status of its own, and leaves nothing" {
	run -125 vm_run --append rdinit=/missing -- true
	assert_contains "$output" "the VM ended before the command did"
	run -124 vm_run --timeout 1 -- sleep 1000
	assert_equal "$(ls -A tmp)" ""
	no_vm_is_left
}

# bats test_tags=release
@test "the VM ends with the script, even one that is killed" {
	local signal
	for signal in TERM KILL; do
		assert_equal "$(ls -A tmp)" ""
		start "$ROOT/tools/vm-run" sleep 1000 >/dev/null 2>&1
		wait_for 120 compgen -G "tmp/*/console"
		kill "-$signal" "$STARTED"
		wait "$STARTED" || true
		wait_for 30 no_vm_is_left
	done
}
