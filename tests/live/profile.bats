# Profiles that are made from live traces, and then loaded by a real runtime.
load ../lib/common
load ../lib/trace
load ../lib/oci
load ../lib/seccomp

# bundle_for SCRIPT [PROFILE.json]: sets RUN to the command that runs the script in it.
bundle_for() {
	write_bundle ".process.args = [\"busybox\", \"sh\", \"-ec\", \"$1\"] | .process.noNewPrivileges = false |
		.root.readonly = false | .linux.seccomp = $(grep . "${2:-/dev/null}" || echo null)" runc
	RUN=("${RUNTIME[@]}" run --bundle bundle "$NAME")
	DOC=$PWD/seccomp.json
}

@test "the runtime's set-up is left out, for run and for exec" {
	bundle_for 'busybox true'
	sandgauge trace -o run.json -- "${RUN[@]}"
	run -0 sandgauge profile run.json -o profile.json --verify -- "${RUN[@]}"
	start_container . runc
	sandgauge trace -o exec.json -- "${RUNTIME[@]}" exec "$NAME" busybox true
	sandgauge profile run.json exec.json -o profile.json
	survey profile.json
	assert_json "$DOC" '[.union.names[] | select(IN("keyctl", "mount", "pivot_root", "setns", "socket", "unshare"))]' '[]'
	sandgauge profile run.json --with-setup -o profile.json
	survey profile.json
	assert_allows 0 pivot_root true
}

@test "what the filter in force refused stays refused, with its answer, even with --generous" {
	echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["sync"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38},
		{"names": ["getppid"], "action": "SCMP_ACT_ALLOW"}, {"names": ["symlink", "time"], "action": "SCMP_ACT_ERRNO"}]}' >old.json
	bundle_for 'busybox sync; busybox mkdir -p /made' old.json
	sandgauge trace -o "$OUT" -- "${RUN[@]}"
	run -0 sandgauge profile "$OUT" --generous -o profile.json --verify -- "${RUN[@]}"
	assert_contains "$(grep 'as the profile intends' <<<"$output")" sync
	survey profile.json --test sync --test symlinkat
	assert_json "$DOC" '[.tests[].results[0].action], (.union.names | any(IN("symlink", "time")))' \
		$'["ERRNO(ENOSYS)","ALLOW"]\nfalse'
}

@test "--verify names what was denied, with its arguments, and keeps the profile" {
	need_program busybox
	sandgauge trace -o "$OUT" -- busybox true
	for format in oci systemd; do
		run -0 sandgauge profile "$OUT" --format $format --verify -- busybox true
		run -1 sandgauge profile "$OUT" --format $format -o kept --verify -- busybox sync
		assert_contains "$(grep 'verify: denied' <<<"$output")" sync
		[[ -s kept ]]
	done
	run -1 sandgauge profile "$OUT" --verify -- busybox unshare -U busybox true
	assert_contains "$output" 'unshare(CLONE_NEWUSER)'
	run -1 sandgauge profile "$OUT" -o kept --verify -- cmp kept {}
	assert_contains "$output" 'nothing ran under the profile'
}

@test "--generous lets mv and ls -l run under the profile of a build" {
	need_program gcc
	echo 'int main(void) { return 0; }' >main.c
	sandgauge trace -o "$OUT" -- gcc main.c
	run -1 sandgauge profile "$OUT" -o tight.json --verify -- mv a.out program
	run -0 sandgauge profile "$OUT" --generous -o generous.json --verify -- mv a.out program
	run sandgauge profile "$OUT" --generous -o generous.json --verify -- ls -ln program
	assert_contains "$output" 'exited with status 0'
	assert_lacks "$output" 'not permitted'
}

@test "runc's own filter is the one that the file predicts, and what we say that it refuses, it does" {
	sandgauge trace -o "$OUT" -- busybox sleep 0.01
	sandgauge profile "$OUT" -o profile.json
	start_container ".linux.seccomp = $(<profile.json)" runc
	DOC=$PWD/live.json
	survey -p "$TARGET"
	sandgauge seccomp profile.json -o file.json
	local shape='.ceilings[0] | [.allowed, .conditional, .denied, .unknown_numbers]'
	assert_json live.json "$shape" "$(gojq -c "$shape" file.json)"

	# The cause is named whether the profile stops the way in, or only the probe.
	run sandgauge audit --exec "${RUNTIME[*]} exec $NAME" -p "$TARGET" --axes leakage
	assert_contains "$(tr -s '\n ' ' ' <<<"$output")" 'seccomp profile stops the probe'
	"${RUNTIME[@]}" delete --force "$NAME"

	for change in '.syscalls[].names -= ["fstatfs"]' '.syscalls[0].names += [""]' '.architectures += ["SCMP_ARCH_AMD64"]' \
		'.syscalls += [{names: ["sync"], action: "SCMP_ACT_NOTIFY"}]'; do
		gojq "$change" profile.json >changed.json
		sandgauge seccomp changed.json -o file.json
		assert_json file.json '[.source.refused[].by]' '["runc"]'
		write_bundle ".process.args = [\"busybox\", \"sleep\", \"0.01\"] | .linux.seccomp = $(<changed.json)" runc
		run ! "${RUNTIME[@]}" run --bundle bundle "$NAME"
	done
}
