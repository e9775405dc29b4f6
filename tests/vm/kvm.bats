# What needs a KVM that boots guests, which the test VM has on any machine.
load ../lib/common
load ../lib/vm

# on_kvm TAGS
on_kvm() {
	need_vm
	need_program npm
	"$ROOT/tools/fetch-kernel"
	PATH=$("$ROOT/tools/fetch-microsandbox"):$PATH
	vm_bats --kvm --timeout 3600 -- --filter-tags "$1" "$INSIDE"/{microvm_kvm,microsandbox}.bats
}

@test "QEMU and microsandbox, end to end on KVM" {
	on_kvm '!release'
}

# bats test_tags=release
@test "the slower tests of QEMU and microsandbox on KVM" {
	on_kvm release
}
