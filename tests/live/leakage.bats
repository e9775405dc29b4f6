#!/usr/bin/env bats
# The leakage axis, against real engines.
load ../lib/common
load ../lib/axes

@test "the bare host leaks every fact that it has" {
	measured none none
	assert_json "$AUDIT" '.axes.leakage | [(.probes + .extra)[].result] | unique' '["inconclusive","leak"]'
	assert_facts leak cpuinfo-model meminfo-total loadavg uptime kernel-version interrupts iomem \
		self-mountinfo boot-id kernel-cmdline
	assert_facts inconclusive kernel-random-uuid self-status-caps
	# What is left undecided is lacking, or the same on any machine.
	assert_json "$AUDIT" '[.axes.leakage | (.probes + .extra)[] | select(.result != "leak" and .host_has) |
		.id | select(test("uuid|caps|date-tz|hostname|dmi") | not)]' '[]'
	for pair in machine-id:/etc/machine-id modules:/proc/modules partitions:/proc/partitions; do
		if grep -qs '[0-9]' "${pair#*:}"; then
			assert_facts leak "${pair%:*}"
		else
			assert_facts inconclusive "${pair%:*}"
		fi
	done
}

@test "runc leaks the kernel's facts, and none that a namespace covers" {
	need_runc
	measured runc runc
	assert_facts leak kernel-version cpuinfo-model meminfo-total uptime loadavg boot-id
	assert_facts virtualized hostname-cmd kernel-hostname-sysctl self-status-caps
	assert_json "$AUDIT" '[.axes.leakage | (.probes + .extra)[] | select(.result == "leak") |
		.id | select(test("^ip-|arp|mac-|machine"))]' '[]'
	assert_json "$AUDIT" '.axes.leakage | [.verdict, .leaks == ([.probes[] | select(.result == "leak")] | length)]' \
		'["partial",true]'
}

@test "gVisor does not leak the kernel version" {
	need_gvisor
	measured gvisor gvisor
	assert_facts virtualized kernel-version uptime loadavg
}

@test "QEMU does not leak the kernel version" {
	need_qemu
	measured qemu qemu
	assert_facts virtualized uptime loadavg boot-id meminfo-total
	if [[ $(jq -r .axes.surface.guest.kernel "$AUDIT") == "$(uname -r)" ]]; then
		assert_facts inconclusive kernel-version # it booted a copy of the host's
	else
		assert_facts virtualized kernel-version
	fi
}

@test "nothing that identifies the host is saved without --reveal" {
	local secrets=$BATS_TEST_TMPDIR/secrets
	cat /proc/sys/kernel/random/boot_id /etc/machine-id /sys/class/net/*/address \
		/sys/class/dmi/id/board_serial 2>/dev/null | grep -E '.{12}' | grep -v '^00:00' >"$secrets"
	measured none none
	run -1 grep -F -f "$secrets" "$AUDIT"
	assert_json "$AUDIT" '[.axes.leakage | (.probes + .extra)[] | select(.result == "leak").evidence] | unique' \
		'["[redacted]"]'
	measured revealed none --iterations 1 --reveal
	assert_valid "$AUDIT"
	assert_equal "$(fact boot-id evidence)" "$(cat /proc/sys/kernel/random/boot_id)"
}

@test "a host name that is only partly changed is reported" {
	[[ -s /etc/hostname && $(</etc/hostname) != localhost* ]] || skip "this host has no name in /etc/hostname"
	behind "unshare --uts sh -c 'echo box >/proc/sys/kernel/hostname && exec \"\$@\"' sh"
	assert_facts virtualized hostname-cmd kernel-hostname-sysctl
	assert_facts leak etc-hostname
	assert_json "$AUDIT" .axes.leakage.host_names_agree false
}

@test "a time namespace still leaks the host's idle time" {
	unshare --time --fork true || skip "this host has no time namespaces"
	behind 'unshare --time --fork --boottime 100000' --reveal
	assert_facts leak uptime
	assert_contains "$(fact uptime evidence)" 'seconds idle'
	assert_lacks "$(fact uptime evidence)" 'seconds up'
}

@test "a masked file is unreadable and a replaced one virtualized" {
	echo 'MemTotal: 65536 kB' >"$BATS_TEST_TMPDIR/meminfo"
	behind "unshare --mount sh -c 'mount --bind /dev/null /proc/version &&
		mount --bind $BATS_TEST_TMPDIR/meminfo /proc/meminfo && exec \"\$@\"' sh"
	assert_facts unreadable kernel-version
	assert_facts virtualized meminfo-total
}
