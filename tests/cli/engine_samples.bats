# Audits of engines that CI cannot install, as tests/vm/inside/vmms.bats saved them, less their
# longest lists.
load ../lib/common

setup() {
	cd "$SAMPLES/engines" || return
}

@test "audits of the real VMMs keep to the schema, and get their verdicts" {
	local report=$BATS_TEST_TMPDIR/report.json
	sandgauge report cloud-hypervisor.json firecracker.json firecracker-jailer.json -o "$report"
	assert_valid ./*.json "$report"
	assert_json "$report" '[.subjects[] | [.name, .qualification.recon.verdict]] | sort' \
		'[["cloud-hypervisor","unknown"],["firecracker","qualifies"],["firecracker/jailer","qualifies"]]'
}

@test "taking the jailer away is a regression, and adding it is none" {
	run -1 sandgauge diff firecracker-jailer.json firecracker.json
	assert_contains "$output" 'layer cap-drop was applied'
	sandgauge diff firecracker.json firecracker-jailer.json
}
