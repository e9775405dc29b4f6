# Lockdown can only be tightened, so this runs last in a VM that booted with lockdown=integrity.
# bats file_tags=kernel
load ../../lib/common

LOCKDOWN=/sys/kernel/security/lockdown

@test "lockdown for integrity is no obstacle, and lockdown for confidentiality is named as the cause" {
	[[ -n ${SANDGAUGE_TEST_VM:-} ]] || skip "only for the test VM"
	assert_contains "$(<$LOCKDOWN)" '[integrity]'
	run -0 sandgauge trace -- true
	assert_contains "$output" exit_group
	echo confidentiality >$LOCKDOWN
	run -3 sandgauge trace -- true
	assert_contains "$output" "boot with lockdown=integrity"
}
