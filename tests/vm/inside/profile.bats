# Profiles under crun, which refuses a hybrid host.
load ../../lib/common
load ../../lib/trace
load ../../lib/oci

@test "crun runs a profile that was traced under runc, and refuses what we say that it does" {
	write_bundle '.process.args = ["busybox", "echo", "ran"] | .process.user.uid = 1000 | .process.noNewPrivileges = false' runc
	sandgauge trace -o "$OUT" -- "${RUNTIME[@]}" run --bundle bundle "$NAME"
	RUNTIME=(crun --root "$PWD/crun")
	sandgauge profile "$OUT" -o profile.json --verify -- "${RUNTIME[@]}" run --bundle bundle "$NAME"
	# podman starts a container in two steps, and crun waits between them under the filter.
	# shellcheck disable=SC2016 # for gojq
	gojq --slurpfile profile profile.json '.linux.seccomp = $profile[0]' bundle/config.json >changed.json
	"${RUNTIME[@]}" create --bundle bundle --config "$PWD/changed.json" "$NAME" </dev/null >out 3>&-
	"${RUNTIME[@]}" start "$NAME"
	wait_for 5 grep -qx ran out
	"${RUNTIME[@]}" delete --force "$NAME"
	for change in '{}' '.syscalls[0].errnoRet = 1'; do
		gojq --slurpfile profile profile.json ".linux.seccomp = (\$profile[0] | $change)" bundle/config.json >changed.json
		sandgauge seccomp changed.json -o file.json
		assert_json file.json '[.source.refused[].by]' '["crun"]'
		run ! "${RUNTIME[@]}" run --bundle bundle --config "$PWD/changed.json" "$NAME"
		grep -qE 'defaultAction|errno value specified' <<<"$output"
	done
}
