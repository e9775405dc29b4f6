# Hosts that are set up in ways that no test may set up this one. They share a boot, in the order
# of how much they change.
load ../lib/common
load ../lib/vm

@test "a watchdog, crun, AppArmor, systemd, few PIDs, and only cgroup v1" {
	need_vm
	need_program runc crun runsc apparmor_parser /lib/systemd/systemd
	vm_bats --kvm --watchdog --timeout 3600 -- "$INSIDE"/{probe,stackability,systemd,few_pids,cgroup_v1}.bats
}
