# The real microsandbox. ../kvm.bats runs this in the test VM, with msb in PATH.
load ../../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export MSB_HOME=$BATS_FILE_TMPDIR/msb MSB_BACKEND=local
	OPTIONS=(--json --timeout 10m --run-arg=--no-net)
}

teardown() {
	end_started
	msb remove --force --quiet box || true
}

vmm_pid() {
	pgrep --full "^[^ ]*/msb sandbox .*--name $1"
}

assert_tidy() {
	assert_equal "$(msb list --format json | jq -c .)" '[]'
	assert_equal "$(vmm_pid sandgauge-)" ""
}

@test "an audit finds a guest kernel that hides the host, behind a VMM with no filter" {
	sandgauge audit microsandbox "${OPTIONS[@]}" --iterations 10 >audit.json
	assert_valid audit.json
	assert_json audit.json '.subject | [.engine, .class, .version, .untested]' '["libkrun","microvm",null,false]'
	assert_json audit.json '.axes.surface.guest | [.shares_host_kernel, .dev_entries]' '[false,116]'
	assert_json audit.json '[.axes.surface.seccomp.threads[].mode] | unique' '[0]'
	assert_json audit.json '.axes.surface.workloads.light.ioctls | any(.name == "KVM_RUN")' true
	assert_json audit.json '.axes.surface.primitives[] | select(.id == "clone3").lands_in' '"guest-kernel"'
	assert_json audit.json '.axes.surface.reachable_in_host_kernel' 0
	assert_json audit.json '.axes.leakage.probes[] | select(.id == "kernel-version").result' '"virtualized"'
	assert_json audit.json '[.axes.stackability.layers[] | select(.applied)]' '[]'
	assert_json audit.json '.axes.cadence.pin.verdict' '"opaque"'
	assert_tidy
}

# bats test_tags=release
@test "trace and seccomp attach to its VMM" {
	mkdir -p root/{bin,etc,root}
	cp "$(command -v busybox)" root/bin/
	echo root:x:0:0::/root:/bin/sh >root/etc/passwd
	echo root:x:0: >root/etc/group
	msb create --quiet --name box --no-net --pull never "$PWD/root"
	pid=$(vmm_pid box)
	start sandgauge trace -p "$pid" --ready-fd 5 -o trace.json 5>ready
	wait_for 30 test -s ready
	assert_equal "$(msb exec --no-tty box -- /bin/busybox echo hello </dev/null)" hello
	kill -INT "$STARTED"
	wait "$STARTED"
	assert_json trace.json '[.processes[].threads[] | select(any(.ioctls[]; .name == "KVM_RUN")).comm]' '["fc_vcpu 0"]'
	sandgauge seccomp -p "$pid" --json >seccomp.json
	# KVM's own worker is among its threads, and must not pass for a filtered one.
	[[ $(sandgauge seccomp -p "$pid") =~ No\ bound:\ ([0-9]+)\ of\ ([0-9]+) ]]
	assert_equal "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	assert_json seccomp.json '.union.unfiltered_threads > 10 and all(.threads[]; .ceiling == null)' true
}

# bats test_tags=release
@test "a VMM that dies is not silently booted again" {
	# Few enough to finish, since msb may boot a new VM for this very command.
	start sandgauge audit microsandbox "${OPTIONS[@]}" --axes surface --iterations 200 >audit.json
	wait_for 30 pgrep --full --parent "$STARTED" 'msb exec .* workload'
	kill -KILL "$(vmm_pid sandgauge-)"
	wait "$STARTED"
	assert_json audit.json '.axes.surface | [.verdict, (tostring | contains("the microVM has died"))]' '["inconclusive",true]'
	assert_tidy
}

@test "an image that is not there is an error, and leaves nothing" {
	run -3 sandgauge audit microsandbox "${OPTIONS[@]}" --image "$PWD/absent"
	assert_contains "$output" absent
	assert_lacks "$output" 'not wholly gone'
	assert_tidy
}
