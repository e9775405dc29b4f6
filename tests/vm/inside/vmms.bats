#!/usr/bin/env bats
# Firecracker and Cloud Hypervisor themselves. tests/vm/vmms.bats runs this in the test VM, and it
# runs as it is on a host with KVM.
# shellcheck disable=SC2030,SC2031 # each test has its own VMM

load ../../lib/common
load ../../lib/kvm
load ../../lib/microvm
load ../../lib/real_vmm
load ../../lib/real_arrakis

setup() {
	microvm_setup
	OUT=run.json
}

teardown() {
	microvm_teardown
}

# attach_to_vmm: what each command says of $STARTED.
attach_to_vmm() {
	sandgauge list -o list.json
	sandgauge trace -p "$STARTED" --threads -d 3s -o trace.json
	sandgauge seccomp -p "$STARTED" -o live.json
	sandgauge watch --all -d 4s --json >watch.jsonl
	keep list.json trace.json live.json watch.jsonl
	assert_json list.json "[.sandboxes[] | select(.pid == $STARTED) | [.engine, .class, .name, .version]]" \
		"[[\"$1\",\"microvm\",\"box\",\"$(version_of "${VMM[0]}")\"]]"
	assert_json trace.json '[.processes[].threads[] | select(any(.ioctls[]; .name == "KVM_RUN")) | [.comm, .seccomp.mode]]' \
		"[[\"$2\",2]]"
	assert_json trace.json '[.complete, .totals.denied]' '[true,0]'
	assert_equal "$(jq -s "[.[].sandboxes[] | select(.pid == $STARTED and .engine == \"$1\").calls] | add > 0" watch.jsonl)" true
}

version_of() {
	"$1" --version | sed -n '1s/.* v//p'
}

# whole_audit ADAPTER PROGRAM [OPTION]...
whole_audit() {
	audit "$1" --binary "$2" --kernel "$GUEST_KERNEL/vmlinux" --iterations 10 "${@:3}"
	keep audit.json
	assert_json audit.json '[.axes | .boundary, .secrets, .network | .verdict]' '["pass","pass","pass"]'
	assert_json audit.json .subject.class '"microvm"'
	assert_json audit.json '.axes.surface.workloads.light | [.complete, .totals.denied, any(.ioctls[]; .name == "KVM_RUN")]' \
		'[true,0,true]'
	assert_guest_has_its_own_kernel
	assert_nothing_left
}

assert_layers_on() {
	assert_json audit.json '[.axes.stackability.layers[] | select(.result == "pass").id]' "$1"
}

@test "firecracker: the whole audit" {
	need_release SANDGAUGE_FIRECRACKER
	whole_audit firecracker "$SANDGAUGE_FIRECRACKER"
	assert_json audit.json .axes.surface.seccomp.union.unfiltered_threads 0
	assert_layers_on '["seccomp","no-new-privs"]'
}

@test "cloud-hypervisor: the whole audit" {
	need_release SANDGAUGE_CLOUD_HYPERVISOR
	whole_audit cloud-hypervisor "$SANDGAUGE_CLOUD_HYPERVISOR"
}

@test "cloud-hypervisor: a workload runs on the host's tools" {
	need_release SANDGAUGE_CLOUD_HYPERVISOR
	audit cloud-hypervisor --binary "$SANDGAUGE_CLOUD_HYPERVISOR" --kernel "$GUEST_KERNEL/vmlinuz" --axes surface \
		--iterations 1 --workload 'test -x /usr/bin/jq && exit 7'
	keep audit.json
	assert_json audit.json '.axes.surface.workloads.custom | [.complete, .exit_status]' '[true,7]'
}

# stack_layers ADAPTER PROGRAM
stack_layers() {
	audit "$1" --binary "$2" --kernel "$GUEST_KERNEL/vmlinux" --axes stackability --stack
	keep audit.json
	assert_json audit.json '.axes.stackability.combined | [.result, (.layers | contains(["cap-drop", "pids-max"]))]' '["worked",true]'
	assert_nothing_left
}

@test "firecracker: layers are stacked on it" {
	need_release SANDGAUGE_FIRECRACKER
	stack_layers firecracker "$SANDGAUGE_FIRECRACKER"
}

@test "cloud-hypervisor: layers are stacked on it" {
	need_release SANDGAUGE_CLOUD_HYPERVISOR
	stack_layers cloud-hypervisor "$SANDGAUGE_CLOUD_HYPERVISOR"
}

@test "cloud-hypervisor: the counts are strace's" {
	use_cloud_hypervisor
	assert_counts_are_straces poweroff
}

@test "firecracker: under its jailer, it has no capabilities" {
	need_release SANDGAUGE_FIRECRACKER
	whole_audit firecracker/jailer "$SANDGAUGE_FIRECRACKER"
	assert_json audit.json '[.subject.processes[].comm[:11]]' '["firecracker"]'
	assert_layers_on '["seccomp","cap-drop","no-new-privs"]'
}

@test "firecracker: attached to, and its live ceilings are its filter file's" {
	use_firecracker
	boot
	attach_to_vmm firecracker 'fc_vcpu 0'
	sandgauge seccomp "$(beside_firecracker seccomp-filter).json" -o file.json
	keep file.json
	local passing='{allowed, conditional: [.conditional[].name], ioctls: [.ioctls[].request]}' pair
	for pair in vmm:firecracker api:fc_api vcpu:fc_vcpu; do
		assert_json live.json ".ceilings[first(.threads[] | select(.comm | startswith(\"${pair#*:}\")).ceiling)] | $passing" \
			"$(jq -c ".ceilings[] | select(.name == \"${pair%:*}\") | $passing" file.json)"
	done
}

@test "firecracker: a jailed one is found as a microVM, in a PID namespace or not" {
	use_firecracker
	local root=$SANDGAUGE_RUN_DIR/${SANDGAUGE_FIRECRACKER##*/} id
	for id in plain new-pid-ns; do
		# shellcheck disable=SC2046 # no word for `plain`
		start "$(beside_firecracker jailer)" --id $id --exec-file "$SANDGAUGE_FIRECRACKER" --uid 100000 \
			--gid 100000 --chroot-base-dir "$SANDGAUGE_RUN_DIR" $([[ $id == plain ]] || echo --$id) \
			-- --api-sock /api </dev/null >log 2>&1
		wait_for 60 test -S "$root/$id/root/api"
		STARTED=$(cat "$root/$id/root/"*.pid)
		echo "$STARTED $(start_time "$STARTED")" >>started
	done
	sandgauge list -o list.json
	assert_json list.json '[.sandboxes[] | select(.name == "plain" or .name == "new-pid-ns") | [.engine, .class, .version]]' \
		"$(jq -nc --arg version "$(version_of "$SANDGAUGE_FIRECRACKER")" '[range(2) | ["firecracker", "microvm", $version]]')"
}

@test "firecracker: the counts are strace's, and it boots under a profile made from them" {
	use_firecracker
	assert_counts_are_straces reboot
	sandgauge profile run.json --format firecracker -o profile.json
	keep profile.json
	"$(beside_firecracker seccompiler-bin)" --target-arch x86_64 --input-file profile.json --output-file profile.bpf
	rm box
	"${VMM[@]}" --seccomp-filter profile.bpf </dev/null >serial || fail "$(<serial)"
	grep '^up' serial
}

# assert_load_is_named LOAD: a thousand rounds of it are what $VMM's vCPU did most.
assert_load_is_named() {
	local -A named=([serial]='"serial port"' [pic]='"interrupt controller, PIC"' [mmio]='"0xe0000000"' [disk]='"virtio-blk"' [cpuid]='"cpuid"')
	make_pvh_guest "$1" 1000
	rm -f box
	assert_exits_are_perfs "${VMM[@]}"
	assert_json "$OUT" "$(busiest_of_each "$([[ $1 == cpuid ]] && echo exits || echo devices)")" "[[0,${named[$1]},1000]]"
}

@test "firecracker: the exits of Linux and of five known loads are those that perf counts" {
	use_firecracker
	write_guest '/busybox reboot -f'
	assert_exits_are_perfs "${VMM[@]}"
	keep counts
	local name
	for name in serial pic mmio disk cpuid; do
		jq -n --arg name $name '{"boot-source": {kernel_image_path: "\($name).elf"},
			drives: [{drive_id: "disk", path_on_host: "\($name).img", is_root_device: false}]}' >vm.json
		assert_load_is_named $name
	done
}

@test "cloud-hypervisor: the exits of Linux and of four known loads are those that perf counts" {
	use_cloud_hypervisor
	write_guest '/busybox poweroff -f'
	assert_exits_are_perfs "${VMM[@]}"
	keep counts
	local name
	for name in serial pic mmio cpuid; do
		VMM=("$SANDGAUGE_CLOUD_HYPERVISOR" --kernel "$name.elf" --serial tty --console off)
		assert_load_is_named $name
	done
}

@test "firecracker: twenty unchanged boots of Linux raise no alarm" {
	use_firecracker
	write_guest '/busybox reboot -f'
	local boot
	for boot in {0..20}; do
		rm -f box
		sandgauge trace -o "$boot.json" -- "${VMM[@]}" </dev/null >serial
		sandgauge diff --fail-on kvm 0.json "$boot.json"
	done
}

@test "cloud-hypervisor: attached to" {
	use_cloud_hypervisor
	boot
	attach_to_vmm cloud-hypervisor vcpu0
}

@test "arrakis: the whole audit, through its own server" {
	start_arrakis
	"${IN_ARRAKIS[@]}" sandgauge audit arrakis --url http://127.0.0.1:7000 --timeout "$((300 * ${SANDGAUGE_PATIENCE:-1}))s" --iterations 10 -o audit.json ||
		fail "$(tail -n 5 server.log; tail -n 20 "$SANDGAUGE_RUN_DIR"/state/*/log)"
	keep audit.json server.log
	assert_json audit.json '.subject | [.engine, .hosted, .version]' \
		"[\"cloud-hypervisor\",false,\"$(version_of "$SANDGAUGE_CLOUD_HYPERVISOR")\"]"
	assert_guest_has_its_own_kernel
	assert_json audit.json '[.axes.network.findings[].id] | contains(["network.host-address", "network.route-out"])' true
	assert_equal "$("${IN_ARRAKIS[@]}" curl -s http://127.0.0.1:7000/v1/vms | jq '.vms | length')" 0
}
