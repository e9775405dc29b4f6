load ../lib/common
load ../lib/upstream

# scan EXPECTED [ARG]...: the tier, the targets and what CI does.
scan() {
	answer fuzzing --repo tree "${@:2}"
	expect '.engines[0] | [.tier, .targets, .ci]' "$1"
}

cargo_harness() {
	put tree/fuzz/Cargo.toml '[package]' 'name = "fuzz"' '[[bin]]' 'doc = false' 'name = "block"' \
		'[[bin]]' 'name = "net"' '# [[bin]]' '[lib]' 'name = "helpers"'
	put tree/fuzz/fuzz_targets/block.rs 'fuzz_target!(|bytes| {});'
}

@test "the built-in tiers" {
	answer fuzzing
	assert_valid out.json
	expect '[.engines[:7][] | [.engine, .tier, .unmeasured]]' \
		'[["runc",2,false],["crun",2,false],["gvisor",1,false],["firecracker",3,false],["cloud-hypervisor",2,false],["libkrun",3,true],["qemu",2,false]]'
	expect '.engines[4] | [.targets, .ci, .oss_fuzz, .advisories_credited]' '[18,"builds",true,1]'
	expect '.engines[] | select(.engine == "nspawn") | [.tier, .targets, .oss_fuzz, .unmeasured]' '[null,null,null,false]'
	run -0 sandgauge fuzzing --engine libkrun
	assert_contains "$output" 'unmeasured, not safe'
}

@test "harnesses are found in Rust, Go and C, each once" {
	cargo_harness
	put tree/other/fuzz_targets/alone.rs 'fuzz_target!(|bytes| {});'
	put tree/a_test.go 'func FuzzParse(f *testing.F) {' 'func Fuzz(data []byte) int {'
	put tree/tests/one.c 'int' 'LLVMFuzzerTestOneInput (uint8_t *data, size_t size)' '{'
	scan '[2,6,"none"]'
	assert_valid out.json
	expect '[.engines[0].evidence[] | select(.kind == "harness") | "\(.path):\(.line)"]' \
		'["a_test.go:1","a_test.go:2","fuzz/Cargo.toml:5","fuzz/Cargo.toml:7","other/fuzz_targets/alone.rs:null","tests/one.c:2"]'
	expect '.engines[0] | [.oss_fuzz, .fixes_credited]' '[null,null]'
}

@test "look-alikes are no fuzzer" {
	put tree/vendor/dependency/a.go 'func FuzzTheirs(f *testing.F) {'
	put tree/match.go 'func FuzzyMatch(data []byte) int {' '// func FuzzGone(f *testing.F) {'
	put tree/input.h 'int fuzz;'
	put tree/main.c 'extern int LLVMFuzzerTestOneInput(const uint8_t *, size_t);' '// LLVMFuzzerTestOneInput() {'
	put tree/Cargo.toml '[features]' 'fuzzing = []' '[[bin]]' 'name = "engine"'
	put tree/proofs.rs '#[kani::proof]'
	put tree/tests/test_fuzzing.py 'def test_fuzzing(): pass'
	put tree/docs/fuzzing.md 'cargo fuzz run block' 'https://syzkaller.appspot.com/upstream' \
		'https://syzkaller.appspot.com/bug?id=1' 'https://syzkaller.appspot.com/gvisor'
	put tree/tools/Dockerfile 'RUN cargo install cargo-afl cargo-fuzz && apt-get install honggfuzz -y'
	put tree/.github/dependabot.yml 'directory: /fuzz'
	put tree/.github/workflows/ci.yaml '- name: cargo fuzz run' '  # run: cargo fuzz run block' \
		'  run: cargo fmt --manifest-path fuzz/Cargo.toml' '- run: docker build tools' \
		'- run: echo cargo fuzz run block' '- run: go test -run Fuzz ./...' '- run: honggfuzz --help' \
		'- run: shellcheck local.sh'
	put tree/local.sh 'cargo fuzz run block'
	put outside/a.go 'func FuzzOutside(f *testing.F) {'
	ln -s ../outside tree/link
	mkfifo tree/pipe.go
	scan '[3,0,"none"]' --engine firecracker
}

@test "building is told from running" {
	cargo_harness
	put tree/.github/workflows/ci.yaml '- run: cargo fuzz build' '- run: cargo fuzz run net -- -runs=0'
	scan '[2,2,"builds"]'
	local step
	for step in 'run: cargo +nightly fuzz run net' '  go test ./pkg -fuzz=FuzzOne' 'run: make fuzz' \
		'run: cd fuzz && timeout 60 cargo fuzz run net' $'  cargo fuzz \\\n run net'; do
		put tree/.buildkite/pipeline.yaml "$step"
		put tree/Makefile 'fuzz: all' $'\t@cargo fuzz run block'
		scan '[2,2,"runs"]'
	done
}

@test "a run is found through an image and its script" {
	cargo_harness
	put tree/.github/workflows/test.yaml 'run: sudo docker build -t image tests/fuzzing'
	put tree/tests/fuzzing/Dockerfile 'RUN git clone https://example.org/honggfuzz.git' 'COPY run.sh /bin'
	scan '[2,2,"none"]'
	# shellcheck disable=SC2016 # a script's text
	put tree/tests/fuzzing/run.sh './run.sh' 'result=$(honggfuzz --run_time 30 -- harness)'
	scan '[2,2,"runs"]'
	expect '.engines[0].evidence[] | select(.kind == "ci-runs") | [.path, .line]' '["tests/fuzzing/run.sh",2]'
}

@test "the project's own dashboard is tier 1, and a smoke test is no campaign" {
	put tree/.buildkite/pipeline.yaml '  - make syzkaller-smoke-test'
	scan '[3,0,"none"]' --engine gvisor
	put tree/images/README.md 'See [the dashboard](https://syzkaller.appspot.com/gvisor).'
	scan '[1,0,"none"]' --engine gvisor
}

@test "enrolment in OSS-Fuzz goes by the repository, and not if it is disabled" {
	new_repository tree
	put tree/build.sh 'compile_go_fuzzer github.com/opencontainers/runc/gone FuzzUser user'
	git -C tree remote add origin git@github.com:opencontainers/runc.git
	put oss/projects/runc/project.yaml 'main_repo: https://github.com/somebody/runc'
	scan '[3,0,"none"]' --oss-fuzz oss
	put oss/projects/oci/project.yaml "main_repo: 'https://github.com/opencontainers/runc.git'"
	scan '[2,0,"none"]' --oss-fuzz oss
	expect '.engines[0] | [.engine, .oss_fuzz, .evidence[0].kind]' '["runc",true,"stale"]'
	echo 'disabled: true' >>oss/projects/oci/project.yaml
	scan '[3,0,"none"]' --oss-fuzz oss
	answer fuzzing --engine cloud-hypervisor --oss-fuzz oss
	expect '.engines[0].oss_fuzz' false
	refused 'no checkout of OSS-Fuzz' fuzzing --oss-fuzz tree
}

@test "commits that credit a fuzzer are counted, and nothing of the repository's is run" {
	new_repository tree
	cargo_harness
	commit tree 2025-01-01 $'Mend a panic\n\nReported-by: syzbot+1@example.org'
	commit tree 2025-01-02 'Mend an overflow that OSS-Fuzz found'
	commit tree 2025-01-03 'Update a dependency for CVE-2025-990001; fuzz: format'
	git clone -q --depth 1 "file://$PWD/tree" shallow
	booby_trap tree
	answer fuzzing --repo tree
	expect '.engines[0].fixes_credited' 2
	[[ ! -e ran ]]
	answer fuzzing --repo shallow
	expect '.engines[0].fixes_credited' null
}

@test "what is no checkout gets no tier" {
	refused 'No such file' fuzzing --repo absent
	mkdir empty
	refused 'holds no files' fuzzing --repo empty
	git init -q --bare bare
	refused 'bare repository' fuzzing --repo bare
}

@test "a fix is credited by its words, and a build chore is not" {
	new_repository tree
	put tree/README text
	local message
	for message in $'Found by the snapshot\nfuzzer.' 'This was caught by the fuzzer.' 'Found with honggfuzz.' \
		'Reported-by: syzbot+01@example.org' 'See https://issues.oss-fuzz.com/issues/1' \
		'tidy the oss-fuzz build script' 'Found by reading. Add a fuzzer.' 'move the syzkaller image'; do
		commit tree 2026-01-01 "$message"
	done
	answer fuzzing --repo tree
	expect '.engines[0].fixes_credited' 5
}
