# ../linux_6.1.bats leaves one build for each clang in $BUILDS.
# bats file_tags=kernel
load ../../lib/common

# loads CLANG
loads() {
	local program=$BUILDS/$1/sandgauge mode
	cd "$BATS_TEST_TMPDIR" || return
	"$program" doctor
	for mode in --calls-only --latency; do
		"$program" trace "$mode" -- true
	done
	"$program" watch --all --duration 1s
	"$program" seccomp -p $$
	"$program" audit --wrap "$FIXTURES/confine landlock" --user root --axes boundary --timeout 20m -o "$1.json"
	assert_json "$1.json" '[.axes.boundary.not_searched[].reason | select(startswith("a policy"))]' '[]'
}

@test "the BPF of clang 14 loads in every mode" {
	loads clang-14
}

@test "the BPF of clang 19 loads in every mode" {
	loads clang-19
}
