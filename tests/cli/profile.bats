# Profiles from saved traces.
load ../lib/common
load ../lib/seccomp

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	DOC=$PWD/seccomp.json TRACE=$SAMPLES/formats/trace-1.json
}

@test "a profile allows what was used, and each format reads back as the same calls" {
	local used allowed file
	used=$(jq -c '[.syscalls[] | select(.abi == "x86_64" and .calls > .denied).name]' "$TRACE")
	sandgauge profile "$TRACE" -o oci.json
	survey --arch x86_64 oci.json --against "$TRACE"
	assert_json "$DOC" "[$used - .union.names, .source.refused]" '[[],[]]'
	assert_allows 0 restart_syscall true
	assert_allows 0 mount false
	allowed=$(jq -c '.ceilings[0] | [.allowed, .conditional, .denied]' "$DOC")
	for file in resource.yaml resource.json; do
		sandgauge profile "$TRACE" --format operator --name my-app -o $file
		survey --arch x86_64 $file
		assert_json "$DOC" '.ceilings[0] | .name, [.allowed, .conditional, .denied]' "\"my-app\""$'\n'"$allowed"
	done
	for file in unit.conf unit.json; do
		sandgauge profile "$TRACE" --format systemd -o $file
		survey --arch x86_64 $file
		assert_json "$DOC" "$used - .union.names" '[]'
		assert_allows 0 mount false
	done
	sandgauge profile "$TRACE" --format firecracker -o categories.json
	survey --arch x86_64 categories.json
	assert_json "$DOC" '[.ceilings[].name] | sort' '["api","vcpu","vmm"]'
}

@test "--within leaves out what the file refuses, in each format and when logging, and says so" {
	echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"action": "SCMP_ACT_ERRNO", "names": ["getppid", "mount"]}]}' >bound.json
	jq '.processes[0].threads[0].syscalls += [{name: "getppid", abi: "x86_64", nr: 110, calls: 1, errors: 0, denied: 0, intercepted: 0}]' \
		"$TRACE" >trace.json
	for option in --format=oci --format=operator --format=systemd --deny-with=log; do
		run -0 sandgauge profile trace.json --within bound.json $option -o out
		assert_contains "$(grep 'left out.*bound.json' <<<"$output")" getppid
		assert_actions out <<<$'getppid -> ERRNO(EPERM)\nmount -> ERRNO(EPERM)'
	done
	assert_actions out <<<'chroot -> LOG'
}

@test "a profile warns of a trace that is incomplete, missed start-up or lacks its filters" {
	jq '.complete = false | .lost = 3 | .start_observed = false | .processes[0].threads[0].seccomp = {mode: 2, filters: 1}' \
		"$TRACE" >lossy.json
	run -0 sandgauge profile lossy.json
	assert_contains "$output" "lossy.json: the trace is incomplete"
	assert_contains "$output" "start-up"
	assert_contains "$output" "the filters in force are not in the trace"
}

@test "what a format cannot say, and a misused option, are refused" {
	while IFS='|' read -r arguments cause; do
		# shellcheck disable=SC2086
		run -2 sandgauge profile "$TRACE" $arguments
		assert_contains "$output" "$cause"
	done <<-END
		--format operator --deny-with enosys|no default errno
		--format operator --name My_App|lower-case
		--verify|needs a command
		--within missing.json|missing.json
		--within $SAMPLES/seccomp/operator.yaml|holds 2 profiles
	END
}

@test "a drop-in replaces the filter that its unit has" {
	local own
	mkdir a.service.d
	sandgauge profile "$TRACE" --format systemd -o a.service.d/profile.conf
	sandgauge seccomp --arch x86_64 a.service.d/profile.conf -o alone.json
	for own in 'SystemCallFilter=@system-service' 'SystemCallFilter=~@mount' 'SystemCallArchitectures=x86'; do
		printf '[Service]\n%s\n' "$own" >a.service
		survey --arch x86_64 a.service
		assert_json "$DOC" .union "$(jq -c .union alone.json)"
	done
}
