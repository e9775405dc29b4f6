# The filters of living threads.
load ../lib/common
load ../lib/trace
load ../lib/oci
load ../lib/seccomp

hold_filtered() {
	make_filters
	hold "$FIXTURES/filtered" "$@"
}

# assert_threads FILTER EXPECTED: over the threads, by name.
assert_threads() {
	assert_json "$DOC" "[.threads | sort_by(.comm)[] | $1]" "$2"
}

# bats test_tags=kernel
@test "an unfiltered leader, and workers with different filters" {
	hold_filtered vmm 'vcpu*2=vcpu.bpf' disk=disk.bpf
	survey -p "$TARGET"
	assert_valid "$DOC"
	assert_threads '[.comm, .mode, .filters]' '[["disk",2,1],["vcpu",2,1],["vcpu",2,1],["vmm",0,0]]'
	assert_json "$DOC" '[.threads[].ceiling]' '[null,0,0,1]'
	assert_when 0 ioctl 'request in {KVM_RUN, KVM_GET_REGS}'
	assert_allows 0 fsync false
	assert_allows 1 fsync true
	assert_json "$DOC" '[.union.count, .union.unfiltered_threads, .findings[].id]' '[10,1,"unfiltered-threads"]'
}

@test "in a stack the strictest action wins, and the newest filter wins a tie" {
	hold_filtered stacked=older.bpf,newer.bpf reversed=newer.bpf,older.bpf
	survey -p "$TARGET" --test 'getppid()' --test 'getuid()'
	assert_json "$DOC" '[.tests[].results[] | [.action, .filter]]' \
		'[["ERRNO(EACCES)",1],["ERRNO(EPERM)",1],["ERRNO(EACCES)",1],["ERRNO(EACCES)",0]]'
}

# bats test_tags=kernel
@test "the longest filter is read whole, and many threads share one ceiling" {
	hold_filtered leader=long.bpf 'worker*200=long.bpf'
	survey -p "$TARGET"
	assert_json "$DOC" '[(.threads | length), (.ceilings | length), .ceilings[0].denied[0].names]' '[201,1,["acct"]]'
}

@test "none, strict, filtered and unreadable stay apart" {
	hold_filtered plain strict=strict vcpu=vcpu.bpf
	survey -p "$TARGET"
	assert_threads .state '["none","strict","filtered"]'
	run -3 setpriv --bounding-set -all sandgauge seccomp -p "$TARGET" -o "$DOC"
	assert_contains "$output" "lacks CAP_BPF"
	assert_threads .state '["none","strict","unreadable"]'
	assert_json "$DOC" .union.count null
	assert_valid "$DOC"
}

@test "filters are read while a debugger holds the process, and by a reader that is filtered" {
	need_program strace
	hold_filtered vcpu=vcpu.bpf
	start strace -p "$TARGET" -o /dev/null
	wait_for 30 grep -q "TracerPid:.$STARTED" "/proc/$TARGET/status"
	"$FIXTURES/known_denials" without-bpf 0x7fff0000 sandgauge seccomp -p "$TARGET" -o "$DOC"
	assert_json "$DOC" .union.count 7
}

@test "a PID that is gone is an error, and never an empty answer" {
	start true
	wait "$STARTED"
	run -2 sandgauge seccomp -p "$STARTED"
	assert_contains "$output" "no living process has PID $STARTED"
}

@test "--against sets what a thread used beside what it may use" {
	make_filters
	hold "$FIXTURES/known_denials" spinning
	attach -p "$TARGET"
	survey -p "$TARGET"
	cp "$DOC" before.json
	kill -USR1 "$TARGET"
	finish
	hold "$FIXTURES/known_denials" spinning
	survey -p "$TARGET" --against "$OUT"
	assert_valid "$DOC"
	assert_json "$DOC" '.slack.threads[0] | [.matched_by, .denied, (.used | any(. == "exit_group")),
		(.unused | any(. == "mount"))]' '["comm",["getppid"],true,true]'
	sandgauge diff before.json "$DOC"
}

@test "runc: the live filter agrees with the profile that it was made from" {
	make_filters
	start_container ".linux.seccomp = $(<"$ROOT/adapters/drivers/oci/hardened_seccomp.json")" runc
	survey -p "$TARGET"
	assert_threads .state '["filtered"]'
	sandgauge seccomp bundle/config.json -o file.json
	# The runtime's libseccomp drops the names that it does not know, and the notes list those.
	assert_json "$DOC" ".ceilings[0].allowed - $(jq -c .ceilings[0].allowed file.json)" '[]'
	assert_json file.json "[(.ceilings[0].allowed - $(jq -c .ceilings[0].allowed "$DOC"))[] as \$name |
		select(.notes | join(\" \") | contains(\$name) | not) | \$name]" '[]'
	assert_json "$DOC" '[.ceilings[0].conditional[] | [.name, .fingerprint]]' \
		"$(jq -c '[.ceilings[0].conditional[] | [.name, .fingerprint]]' file.json)"
}

# bats test_tags=heavy
@test "gVisor: the Sentry and the gofer are filtered, each in its own way" {
	make_filters
	start_container . runsc --platform=ptrace --network=none --ignore-cgroups
	survey -p "$TARGET"
	assert_json "$DOC" '[.union.unfiltered_threads, .union.count < 100, (.ceilings | length)]' '[0,true,1]'
	assert_allows 0 ptrace true
	assert_allows 0 openat false
	survey -p "$(cat state/*.state | jq .goferPid)"
	assert_json "$DOC" '[.union.unfiltered_threads, .union.count < 100]' '[0,true]'
	assert_allows 0 ptrace false
	assert_allows 0 openat true
}

# bats test_tags=heavy
@test "QEMU's -sandbox on is a deny list on every thread" {
	need_x86
	need_program qemu-system-x86_64
	make_filters
	mkfifo monitor
	start qemu-system-x86_64 -accel tcg -m 16 -nodefaults -display none -S -monitor stdio \
		-sandbox on,spawn=deny <>monitor >prompt
	wait_for 30 grep -qF '(qemu)' prompt
	survey -p "$STARTED"
	assert_json "$DOC" '[.union.unfiltered_threads, any(.ceilings[0].findings[]; .id == "default-allow")]' '[0,true]'
	assert_allows 0 execve false
	assert_allows 0 reboot false
	assert_allows 0 ioctl true
}
