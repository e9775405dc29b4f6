# ../linux_6.1.bats leaves one build for each clang in $BUILDS.
# bats file_tags=kernel
load ../../lib/common

# loads CLANG
loads() {
	local program=$BUILDS/$1/sandgauge mode
	"$program" doctor
	for mode in --calls-only --latency; do
		"$program" trace "$mode" -- true
	done
	"$program" seccomp -p $$
}

@test "the BPF of clang 14 loads in every mode" {
	loads clang-14
}

@test "the BPF of clang 19 loads in every mode" {
	loads clang-19
}
