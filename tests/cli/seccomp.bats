# Filters and profiles in files.
load ../lib/common
load ../lib/seccomp

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_filters x86_64
	cp "$SAMPLES"/seccomp/*.json .
}

survey_x86() {
	survey --arch x86_64 "$@"
}

@test "a raw filter: what passes always, what passes sometimes, and the requests" {
	survey_x86 vcpu.bpf
	assert_valid "$DOC"
	assert_json "$DOC" '.ceilings[0] | [.allowed, [.ioctls[].name], .findings]' \
		'[["clock_nanosleep","exit","exit_group","getppid","read","write"],["KVM_RUN","KVM_GET_REGS"],[]]'
	assert_when 0 ioctl 'request in {KVM_RUN, KVM_GET_REGS}'
	assert_json "$DOC" '[.union.count, .kernel_exempt]' '[7,["uprobe","uretprobe"]]'
}

@test "LOG passes, TRACE and USER_NOTIF are delegated, and an unknown action denies" {
	survey_x86 actions.bpf
	assert_json "$DOC" '[.ceilings[0] | .allowed, .delegated], .union.count' $'[["read"],["mount","write"]]\n3'
}

@test "each weakness is found where it is, and not where it is not" {
	while read -r filter present absent; do
		survey_x86 "$filter.bpf"
		assert_json "$DOC" "[.ceilings[0].findings[].id] | [any(. == \"$present\"), any(. == \"$absent\")]" \
			'[true,false]'
	done <<-END
		no_arch no-arch-check undetermined
		no_x32 x32-bypass no-arch-check
		native_only i386-bypass x32-bypass
		older default-allow i386-bypass
		disk io-uring-allowed default-allow
		twins open-twin x32-bypass
		upper_bits upper-bits-bypass ptrace-allowed
	END
}

@test "a filter too intricate to analyse is undetermined, counts as allowed, and fits in 256 MiB" {
	[[ $SANDGAUGE == */sanitize/* ]] || ulimit -v 262144
	survey_x86 scrambled.bpf
	assert_json "$DOC" '.ceilings[0] | [.count, (.undetermined | any(. == "bpf")), .denied[0].names]' \
		"[$(jq '.ceilings[0].undetermined | length' "$DOC"),true,[\"mount\"]]"
	survey_x86 diamonds.bpf
	assert_json "$DOC" .ceilings[0].undetermined '[]'
}

@test "a Docker profile follows the capabilities, architecture and kernel that are assumed" {
	survey_x86 docker.json
	assert_valid "$DOC"
	assert_json "$DOC" .ceilings[0].allowed '["chroot","exit_group","getpid","mseal","read","write"]'
	assert_when 0 clone 'flags & CLONE_NEWUSER == 0'
	assert_when 0 lseek 'arg1 == 0xfffffffffffffffe'
	assert_json "$DOC" '.source.names | [.unknown, .other_abis]' '[["riscv_hwprobe"],["mmap2"]]'
	survey_x86 docker.json --caps sys_admin
	assert_json "$DOC" '.ceilings[0].allowed - ["exit_group", "mseal", "read", "write"]' \
		'["clone","clone3","getpid","mount"]'
	survey docker.json --arch arm64
	assert_allows 0 getpid false
}

@test "a whole config.json is read as a runtime reads it, and one with no profile is unfiltered" {
	jq '{ociVersion: "1.0.2", linux: {seccomp: (del(.syscalls[7, 9]))}}' docker.json >config.json
	survey_x86 config.json
	assert_allows 0 mount true
	assert_json "$DOC" 'any(.notes[]; contains("ignores includes"))' true
	jq 'del(.linux.seccomp)' config.json >open.json
	run sandgauge seccomp open.json
	assert_contains "$output" "the container is unfiltered"
}

@test "a Firecracker file has a ceiling for each thread category" {
	survey_x86 firecracker.json
	assert_json "$DOC" '[.ceilings[] | [.name, .count]], .union.count' $'[["vmm",4],["api",2],["vcpu",2]]\n6'
	assert_when 2 ioctl 'request in {KVM_RUN, KVM_GET_REGS}'
}

@test "the published profiles give the published counts" {
	need_shared_data
	survey_x86 "$SHARED_DATA/seccomp/firecracker-v1.14.1-x86_64.json"
	assert_json "$DOC" '[.ceilings[] | [.name, .count]]' '[["vmm",46],["api",29],["vcpu",23]]'
	survey_x86 "$SHARED_DATA/seccomp/moby-default.json"
	assert_json "$DOC" '.source.names | [.unconditional, .named]' '[361,426]'
	survey_x86 "$SHARED_DATA/seccomp/containers-common-seccomp.json"
	assert_valid "$DOC"
}

@test "--test says what happens and what decides it, and --disasm lists the filter" {
	survey_x86 vcpu.bpf --test 'ioctl(3, 0xae80)' --test 'ioctl(3, TIOCSTI)' --test i386:read --disasm
	assert_valid "$DOC"
	assert_json "$DOC" '[.tests[].results[0].action]' '["ALLOW","ERRNO(EPERM)","KILL_PROCESS"]'
	assert_json "$DOC" '.disassembly[0].lines[.tests[0].results[0].instruction] | endswith("return ALLOW")' true
	assert_json "$DOC" '.disassembly[0].lines | length' $(($(stat -c %s vcpu.bpf) / 8))
}

@test "a malformed filter or profile is refused, with the place" {
	head -c 20 vcpu.bpf >ragged.bpf
	head -c 16 vcpu.bpf >cut.bpf
	: >empty
	head -c 200 docker.json >cut.json
	jq '.syscalls[1].action = "SCMP_ACT_MAYBE"' docker.json >action.json
	jq '.syscalls[1].args[0].index = 6' docker.json >index.json
	jq '.vcpu.filter[1].args[0].op = "near"' firecracker.json >op.json
	while IFS='|' read -r arguments cause; do
		# shellcheck disable=SC2086
		run -2 sandgauge seccomp --arch x86_64 $arguments
		assert_contains "$output" "$cause"
	done <<-END
		ragged.bpf|ragged.bpf
		cut.bpf|instruction 1
		empty|empty
		cut.json|line
		action.json|syscalls[1]
		index.json|syscalls[1]
		op.json|filter[1]
		$SAMPLES/formats/trace-1.json|trace
		vcpu.bpf --test opne()|opne
		docker.json --caps SYS_NOPE|SYS_NOPE
	END
}
