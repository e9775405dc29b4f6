#!/usr/bin/env bats
# The firecracker and cloud-hypervisor adapters, against a stand-in that boots a real guest.

load ../lib/common
load ../lib/microvm

STAND_IN=$ROOT/tests/lib/vmm_stand_in.py
ADAPTERS=(firecracker cloud-hypervisor)

setup() {
	microvm_setup
	export VMM_LOG=$PWD/requests
}

teardown() {
	microvm_teardown
}

# Where the published spec is absent, the stand-in has only its own checks.
use_spec() {
	[[ ! -d $SHARED_DATA ]] || export VMM_SPEC=$SHARED_DATA/api/$1.yaml
}

requests() {
	grep -vE '^(VMM|GUEST) ' "$VMM_LOG" | paste -sd,
}

# fails_with FAULT WORDS [OPTION]...
fails_with() {
	local adapter
	for adapter in "${ADAPTERS[@]}"; do
		run -3 audit "$adapter" --binary "$STAND_IN" --kernel "$GUEST_KERNEL/vmlinux" \
			--axes stackability "--engine-arg=--fault=$1" "${@:3}"
		# shellcheck disable=SC2154 # set by run
		[[ $output =~ $2 ]] || fail "$adapter: expected /$2/ in: $output"
		assert_lacks "$output" $'\e'
		[[ ! -e audit.json ]]
		assert_nothing_left
	done
}

@test "firecracker: a compressed kernel is unpacked, and the guest is audited" {
	use_spec firecracker
	audit firecracker --binary "$STAND_IN" --kernel "$GUEST_KERNEL/vmlinuz" --iterations 5 \
		--axes surface,leakage --workload true
	assert_equal "$(requests)" "GET /,PUT /machine-config,PUT /boot-source,PUT /actions"
	assert_valid audit.json
	assert_json audit.json '.subject | [.engine, .class, .version, .untested]' \
		'["firecracker","microvm","1.14.1",false]'
	assert_json audit.json '.subject.processes[0].pid' "$(sed -n 's/^VMM //p' "$VMM_LOG")"
	assert_json audit.json '.subject.facts.host_tools | startswith("not lent")' true
	assert_json audit.json '.axes.surface | [.workloads.custom, (.not_measured | has("custom")), .workloads.light.complete]' \
		'[null,true,true]'
	assert_guest_has_its_own_kernel
	assert_nothing_left
}

@test "cloud-hypervisor: the guest is audited, and runs a workload from the host's /usr" {
	use_spec cloud-hypervisor
	audit cloud-hypervisor --binary "$STAND_IN" --iterations 2 --axes surface,leakage \
		--workload 'test -x /usr/bin/jq'
	assert_equal "$(requests)" "GET /api/v1/vmm.ping,PUT /api/v1/vm.create,PUT /api/v1/vm.boot"
	assert_valid audit.json
	assert_json audit.json '.subject | [.engine, .class, .version, .untested]' \
		'["cloud-hypervisor","microvm","44.0.0",false]'
	assert_json audit.json '.axes.surface.workloads.custom.totals.calls > 0' true
	assert_guest_has_its_own_kernel
	assert_nothing_left
}

# bats test_tags=slow
@test "cloud-hypervisor: the requests fit v44.0 too" {
	need_shared_data
	use_spec cloud-hypervisor-v44.0
	audit cloud-hypervisor --binary "$STAND_IN" --axes stackability --workload true
	assert_lacks "$(requests)" REFUSED
}

@test "the stand-in refuses what the spec does" {
	need_shared_data
	use_spec firecracker
	start "$STAND_IN" --api-sock "$SANDGAUGE_RUN_DIR/api"
	wait_for 60 test -S "$SANDGAUGE_RUN_DIR/api"
	local body
	for body in '{"vcpu_count": 99, "mem_size_mib": 1}' \
		'{"vcpu_count": 1, "mem_size_mib": 1, "colour": 1}'; do
		run -0 curl -s --unix-socket "$SANDGAUGE_RUN_DIR/api" -X PUT --json "$body" \
			http://localhost/machine-config
		assert_contains "$output" "against the spec"
	done
}

@test "both say what to install" {
	local adapter
	for adapter in "${ADAPTERS[@]}"; do
		command -v "$adapter" && continue
		run -3 sandgauge audit "$adapter"
		assert_contains "$output" "$adapter is not installed"
	done
}

@test "an error status is given with the VMM's own words" {
	local code
	for code in 400 401 429 500; do
		fails_with $code "HTTP $code.*the stand-in says"
	done
}

@test "a VMM that dies, at once or in the middle of a reply, is quoted" {
	fails_with no-kvm "the VMM ended: cannot open /dev/kvm"
	fails_with cut "the reply was cut short"
}

@test "another program behind the socket is noticed" {
	fails_with stranger "the right program"
}

@test "a socket that never opens, a request that hangs and a guest that never starts time out" {
	fails_with no-socket "did not open its socket within 0.3 s" --timeout 300ms
	# On a busy machine the stand-in may not get as far as its fault.
	fails_with hang "timed out after 1 s|within 1 s" --timeout 1s
	fails_with never-starts "timed out after 1 s|within 1 s" --timeout 1s
}

# bats test_tags=slow
@test "a guest that panics is quoted" {
	ADAPTERS=(firecracker)
	fails_with panic "the guest crashed.*Kernel panic"
}

@test "Ctrl-C during a request leaves nothing" {
	local status=0
	start env --default-signal=INT sandgauge audit firecracker --binary "$STAND_IN" \
		--engine-arg=--fault=hang --timeout 1h
	wait_for 120 grep -qs PUT "$VMM_LOG"
	kill -INT "$STARTED"
	wait "$STARTED" || status=$?
	((status != 0))
	assert_nothing_left
}
