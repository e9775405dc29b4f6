/*
 * What `fuzzing --repo` finds in each engine's repository as of the day given, and the enrolments
 * in google/oss-fuzz at 955c686. QEMU's tree was not scanned, and an engine with no row is
 * not collected.
 */
{
	"runc", "2026-08-19", .targets = 1, .fixes_credited = 1, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_HARNESS, "tests/fuzzing/oss_fuzz_build.sh", "builds 2 Go targets, of which 1 is still in the tree" },
		{ EVIDENCE_STALE, "tests/fuzzing/oss_fuzz_build.sh", "names libcontainer/user, which was deleted on 2025-09-03" },
		{ EVIDENCE_OSS_FUZZ, "projects/runc/project.yaml", "enrolled since 2021-03-05" },
	},
},
{
	"crun", "2026-08-19", .targets = 1, .fixes_credited = 2, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_HARNESS, "tests/tests_libcrun_fuzzer.c", "1 C harness with several modes" },
		{ EVIDENCE_CI_RUNS, "tests/fuzzing/run-tests.sh", "honggfuzz, for about 300 s on each change" },
	},
},
{
	"gvisor", "2026-08-21", .targets = 1, .fixes_credited = 220, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_DASHBOARD, "images/syzkaller/README.md", "https://syzkaller.appspot.com/gvisor" },
		{ EVIDENCE_HARNESS, "runsc/boot/filter/filter_fuzz_test.go", "fuzzes its seccomp filters, through test/secfuzz" },
		{ EVIDENCE_CI_SMOKE_TEST, ".buildkite/pipeline.yaml", "checks that syzkaller still works, and is no campaign" },
	},
},
{
	"firecracker", "2026-08-21", .targets = 0, .fixes_credited = 8, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_NOTE, "docs/fuzzing.md", "a build feature for outside fuzzers, and no fuzzer of its own" },
	},
},
{
	"cloud-hypervisor", "2026-08-22", .targets = 18, .fixes_credited = 9, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_HARNESS, "fuzz/Cargo.toml", "18 cargo-fuzz targets" },
		{ EVIDENCE_CI_BUILDS, ".github/workflows/ci.yaml", "builds the targets and does not run them" },
		{ EVIDENCE_OSS_FUZZ, "projects/cloud-hypervisor/project.yaml", "enrolled since 2022-06-20" },
	},
},
{
	"libkrun", "2026-06-12", .targets = 0, .fixes_credited = 0, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_NOTE, NULL, "the word \"fuzz\" occurs only as a property of input devices" },
	},
},
{
	"qemu", "2026-08-20", .targets = NOT_COUNTED, .fixes_credited = NOT_COUNTED,
	.evidence = {
		{ EVIDENCE_HARNESS, "scripts/oss-fuzz/build.sh", "builds its targets; the tree was not scanned" },
		{ EVIDENCE_OSS_FUZZ, "projects/qemu/project.yaml", "enrolled since 2020-03-20" },
	},
},
{
	"bubblewrap", "2026-03-21", .targets = 0, .fixes_credited = 0, .ci_checked = true,
	.evidence = { { EVIDENCE_NOTE, NULL, "no harness in its tree" } },
},
{
	"firejail", "2026-08-22", .targets = 0, .fixes_credited = 0, .ci_checked = true,
	.evidence = { { EVIDENCE_NOTE, NULL, "no harness in its tree" } },
},
{
	"srt", "2025-12-12", .targets = 0, .fixes_credited = 0, .ci_checked = true,
	.evidence = { { EVIDENCE_NOTE, NULL, "no harness in its tree" } },
},
{
	"lxc", "2026-08-20", .targets = 3, .fixes_credited = 31, .ci_checked = true,
	.evidence = {
		{ EVIDENCE_HARNESS, "src/tests/fuzz-lxc-config-read.c", "one of 3 libFuzzer harnesses" },
		{ EVIDENCE_CI_RUNS, ".github/workflows/fuzzing.yml", "runs them through CIFuzz" },
		{ EVIDENCE_OSS_FUZZ, "projects/lxc/project.yaml", "enrolled" },
	},
},
