# Audits of engines that CI cannot install, made in the test VM, less their longest lists.
load ../lib/common

setup() {
	cd "$SAMPLES/engines" || return
}

@test "audits of the real engines keep to the schema, and get their verdicts" {
	local report=$BATS_TEST_TMPDIR/report.json
	sandgauge report arrakis.json cloud-hypervisor.json firecracker.json firecracker-jailer.json gvisor-kvm.json -o "$report"
	assert_valid ./*.json "$report"
	assert_json "$report" '[.subjects[] | [.name, (.qualification | .recon, .access, .data).verdict] | join(" ")] | sort' \
		"$(jq -nc '$ARGS.positional' --args 'arrakis qualifies qualifies caveats' 'cloud-hypervisor unknown qualifies qualifies' \
			'firecracker qualifies qualifies qualifies' 'firecracker/jailer qualifies qualifies qualifies' \
			'gvisor caveats qualifies qualifies')"
}

@test "gVisor's two platforms differ in their filters, and not in what the guest reaches" {
	run -1 sandgauge diff gvisor-systrap.json gvisor-kvm.json --fail-on ceiling
	assert_contains "$output" "ioctl:KVM_RUN was denied, now allowed"
	sandgauge diff gvisor-systrap.json gvisor-kvm.json --fail-on primitive,leak,layer
}

@test "taking the jailer away is a regression, and adding it is none" {
	run -1 sandgauge diff firecracker-jailer.json firecracker.json
	assert_contains "$output" 'layer cap-drop was applied'
	sandgauge diff firecracker.json firecracker-jailer.json
}
