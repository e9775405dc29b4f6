#!/usr/bin/env bats
# Firecracker and Cloud Hypervisor on the test VM's KVM. tests/lib/real_vmm.bash says how to name them.

load ../lib/common
load ../lib/vm

@test "Firecracker and Cloud Hypervisor themselves" {
	[[ -n ${SANDGAUGE_FIRECRACKER:-}${SANDGAUGE_CLOUD_HYPERVISOR:-} ]] ||
		skip "neither SANDGAUGE_FIRECRACKER nor SANDGAUGE_CLOUD_HYPERVISOR names a program"
	need_vm
	"$ROOT/tools/fetch-kernel"
	vm_bats --kvm --module tun --memory 4G --timeout 3600 ${SANDGAUGE_KEEP:+--share "$SANDGAUGE_KEEP"} -- "$BATS_TEST_DIRNAME/inside/vmms.bats"
}
