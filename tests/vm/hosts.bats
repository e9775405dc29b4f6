# Hosts that are set up in ways that no test may set up this one.
load ../lib/common
load ../lib/vm

setup() {
	need_vm
	need_program runc crun runsc apparmor_parser
}

@test "a host with a watchdog, AppArmor and only cgroup v2" {
	vm_bats --watchdog --timeout 3600 -- "$INSIDE"/{probe,stackability,profile}.bats
}

@test "a host that runs out of PIDs, and one with only cgroup v1" {
	vm_bats -- "$INSIDE"/{few_pids,cgroup_v1}.bats
}

# bats test_tags=release
@test "the unit, under systemd" {
	need_program /lib/systemd/systemd
	vm_bats --kvm -- "$INSIDE/systemd.bats"
}
