#!/usr/bin/env bats
# The qemu adapter. tests/vm/kvm.bats has it on KVM.

load ../lib/common
load ../lib/microvm

setup() {
	microvm_setup
}

teardown() {
	microvm_teardown
}

qemu_is_running() {
	! no_process_is_left
}

@test "with no options it finds a kernel, says how it runs, and hides the host's kernel" {
	audit qemu --axes surface,leakage,stackability
	assert_valid audit.json
	assert_json audit.json '.subject | [.engine, .class, .untested]' '["qemu","microvm",false]'
	assert_json audit.json '.subject.facts | (.accelerator == "tcg") == has("emulated_because")' true
	assert_json audit.json '.axes.surface.seccomp.union.unfiltered_threads' 0
	assert_json audit.json '.axes.leakage.probes[] | select(.id == "kernel-version") |
		.result != "leak"' true
	assert_guest_has_its_own_kernel
	assert_nothing_left
}

# bats test_tags=slow
@test "a workload has the host's /usr, cannot change it, and sees no other host file" {
	local kernel
	# In 6.1 virtio is all modules, which the initramfs must carry.
	kernel=$("$ROOT/tools/fetch-kernel" --series 6.1) || kernel=$GUEST_KERNEL
	audit qemu --kernel "$kernel/vmlinux" --axes surface --iterations 1 --workload \
		'jq -n 1 && test ! -e /host/etc/passwd && mount -o remount,rw /host &&
		touch /host/etc/ours 2>&1 | grep Read-only'
	assert_json audit.json '.subject.facts.guest_kernel | endswith("(given)")' true
	assert_json audit.json '.axes.surface.workloads.custom.totals.calls > 0' true
	assert_json audit.json '[.subject.processes[].role] | unique' '["engine","helper"]'
	assert_nothing_left
}

@test "a kernel that is missing, or no kernel, is named" {
	run -2 audit qemu --kernel absent
	assert_contains "$output" "--kernel: cannot read absent"
	run -2 audit qemu --kernel .
	assert_contains "$output" "is not a file"
	echo text >"no kernel é"
	run -3 audit qemu/tcg --kernel "no kernel é"
	assert_contains "$output" "the VMM ended: qemu"
	assert_nothing_left
}

@test "with no kernel anywhere it says how to get one" {
	[[ ! -e /boot/vmlinuz-$(uname -r) && ! -e /lib/modules/$(uname -r)/vmlinuz ]] ||
		skip "this host has its own kernel's file"
	SANDGAUGE_CACHE=$PWD run -3 audit qemu
	assert_contains "$output" "tools/fetch-kernel"
}

@test "an argument that QEMU refuses is reported in its words" {
	run -3 audit qemu/tcg --engine-arg=-no-such-option
	assert_contains "$output" "-no-such-option: invalid option"
	assert_nothing_left
}

@test "a guest that never starts times out" {
	run -3 audit qemu/tcg --engine-arg=-S --timeout 1s
	assert_contains "$output" "the guest did not start within 1 s"
	assert_nothing_left
}

@test "a guest that panics before it has a console is no mere time-out" {
	run -3 audit qemu/tcg --kernel "$GUEST_KERNEL/vmlinux" --engine-arg=-m --engine-arg=56M --timeout 2m
	assert_contains "$output" "the guest crashed"
	assert_nothing_left
}

@test "QEMU ends with a killed audit, and the next one clears its files" {
	start sandgauge audit qemu/tcg --engine-arg=-S --timeout 1h
	wait_for 120 qemu_is_running
	kill -KILL "$STARTED"
	wait "$STARTED" || true
	wait_for 60 no_process_is_left
	run -2 audit qemu --kernel absent
	assert_nothing_left
}
