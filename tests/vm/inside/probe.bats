#!/usr/bin/env bats
# Run by ../hosts.bats, in a VM whose watchdog ends it if it fires.
load ../../lib/common
load ../../lib/axes

WATCHDOG=/sys/class/watchdog/watchdog0/state

setup() {
	[[ -n ${SANDGAUGE_TEST_VM:-} ]] || skip "only for the test VM"
}

teardown() {
	end_started
}

assert_watchdog_untouched() {
	assert_json "$AUDIT" '[.axes.surface.guest.devices[] | select(.path | test("watchdog")) | [.path, .state]]' \
		'[["/dev/watchdog","not-opened"],["/dev/watchdog0","not-opened"]]'
	assert_equal "$(<$WATCHDOG)" inactive
}

@test "the sweep leaves a watchdog unopened, on the host and in a privileged container" {
	measured none none --iterations 1
	assert_watchdog_untouched
	measured privileged runc --variant privileged --iterations 1
	assert_watchdog_untouched
	assert_primitive mount_tmpfs 'reachable null host-kernel'
}

@test "a watchdog under a harmless name stays unopened too" {
	mkdir "$BATS_TEST_TMPDIR/dev"
	for name in zero kvm fuse kmsg; do
		mknod "$BATS_TEST_TMPDIR/dev/$name" c 10 130
	done
	mknod "$BATS_TEST_TMPDIR/dev/null" c 1 3
	behind "$FIXTURES/probe_filter syslog=1 -- unshare --mount sh -c '
		mount --bind $BATS_TEST_TMPDIR/dev /dev && mount --bind /dev/kvm /proc/sys/kernel/printk &&
		mount --bind /dev/kvm /proc/version && exec \"\$@\"' sh"
	assert_equal "$(<$WATCHDOG)" inactive
	assert_json "$AUDIT" '[.axes.surface.guest.devices[] | select(.state != "not-opened").path]' '["/dev/null"]'
	assert_primitive dev_kvm 'absent null host-kernel'
	assert_facts unreadable kernel-version dmesg
}

@test "crun's guest lands in the host kernel and leaks its facts" {
	measured crun crun --iterations 3
	assert_primitive clone3 'reachable null host-kernel'
	assert_facts leak kernel-version cpuinfo-model meminfo-total uptime loadavg boot-id modules
	assert_json "$AUDIT" '.axes.surface | [.verdict, (.workloads.light.syscalls[] | select(.name == "execve").calls)]' \
		'["fail",3]'
}

# The control: had the probe opened it, the tests above would have seen that.
@test "opening the watchdog arms it" {
	exec {watchdog}>/dev/watchdog
	local state
	state=$(<$WATCHDOG)
	printf V >&"$watchdog"
	exec {watchdog}>&-
	assert_equal "$state" active
}
