# A host with no cgroup v2 at all. This takes it away for good, so it runs last in its VM.
load ../../lib/common
load ../../lib/audit

setup_file() {
	local controller
	echo '-cpu -memory -pids' >/sys/fs/cgroup/cgroup.subtree_control
	umount /sys/fs/cgroup
	mount -t tmpfs cgroups /sys/fs/cgroup
	for controller in devices freezer pids; do
		mkdir /sys/fs/cgroup/$controller
		wait_for 10 mount -t cgroup -o $controller $controller /sys/fs/cgroup/$controller
	done
}

setup() { audit_setup; }
teardown() { audit_teardown; }

@test "--cgroup is refused with the reason, and doctor says that -p works" {
	mkdir -p /sys/fs/cgroup/pids/box
	for group in /sys/fs/cgroup/pids/box box; do
		run -3 sandgauge trace --cgroup $group
		assert_contains "$output" "needs cgroup v2"
	done
	run -0 sandgauge doctor
	assert_contains "$output" "--cgroup cannot work; -p does"
}

@test "a command is traced exactly" {
	sandgauge trace -o trace.json -- "$FIXTURES/known_calls" getppid 77
	assert_json trace.json '[.complete, (.syscalls[] | select(.name == "getppid").calls)]' '[true,77]'
}

@test "an audit finds the pids limit of a v1 hierarchy, and leaves no group" {
	before=$(find /sys/fs/cgroup -type d)
	stackability runc --variant hardened
	assert_layer pids-max pass observed
	stackability runc --stack
	assert_layer pids-max stack-trivial measured
	assert_equal "$(find /sys/fs/cgroup -type d)" "$before"
}
