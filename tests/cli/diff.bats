#!/usr/bin/env bats
# The rule for each kind of change is in tests/unit/report_test.c.
load ../lib/common
load ../lib/report

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	split_clean
	edited worse '.axes.leakage.probes[4].result = "leak" | .axes.stackability.layers[0].result = "stack-trivial"'
}

teardown() {
	((DIFFS == 0)) || assert_valid "$BATS_TEST_TMPDIR"/diff-*.json
}

# assert_diff EXPECTED ARGUMENT...: EXPECTED is the regressions, as "kind item" separated by commas.
assert_diff() {
	run "-$((${#1} > 0))" sandgauge diff "${@:2}" -o out.json
	cp out.json "diff-$((++DIFFS)).json"
	assert_json out.json '[.changes[] | select(.status == "regression") | "\(.kind) \(.item)"] | join(",")' "\"$1\""
	assert_json out.json .passed "$([[ $1 ]] && echo false || echo true)"
}

# ceiling NAME RULE...: the seccomp document of an OCI profile with those rules.
ceiling() {
	jq -n '{defaultAction: "SCMP_ACT_ERRNO", syscalls: [$ARGS.positional[] | .action //= "SCMP_ACT_ALLOW"]}' \
		--jsonargs "${@:2}" >profile.json
	sandgauge seccomp profile.json -o "$1.json"
}

# when NAME OPERATOR VALUE: a rule on the second argument.
when() {
	echo "{\"names\": [\"$1\"], \"args\": [{\"index\": 1, \"op\": \"SCMP_CMP_$2\", \"value\": $3}]}"
}

@test "traces: a new call fails, a vanished one is shown, and counts and ids play no part" {
	jq '.syscalls[0].nr = 2 | .ioctls[0].request = "0x5412"' trace.json >new.json
	assert_diff "syscall open,ioctl TIOCSTI" trace.json new.json
	assert_json out.json '[.changes[] | select(.status == "improvement").item]' '["read","KVM_RUN"]'
	assert_diff "ioctl TIOCSTI" trace.json new.json --fail-on ioctls
	jq '.syscalls[:3][].calls *= 7 | .duration_s = 99 | .processes[0].pid = 5 | del(.syscalls[0])' trace.json >new.json
	assert_diff "" trace.json new.json
}

@test "traces: an incomplete one is no pass, on either side, and neither is a lost filter" {
	jq '.complete = false | del(.syscalls[0])' trace.json >lossy.json
	assert_diff "unmeasured trace/incomplete" trace.json lossy.json --fail-on syscall
	assert_json out.json '.changes | length' 1
	assert_diff "unmeasured trace/incomplete-baseline,syscall read" lossy.json trace.json
	jq '.processes[0].threads[1].seccomp.mode = 0' trace.json >bare.json
	assert_diff "layer seccomp" trace.json bare.json
}

@test "ceilings: only what is wider fails, down to a condition or an ioctl request" {
	ceiling narrow "$(when kill LE 9)" "$(when ioctl EQ 21505)"
	ceiling wide "$(when kill LE 15)" "$(when ioctl EQ 21505)" "$(when ioctl EQ 21522)" '{"names": ["bpf"]}'
	ceiling open '{"names": ["kill", "ioctl"]}'
	assert_diff "ceiling bpf,ceiling ioctl:TIOCSTI,ceiling kill" narrow.json wide.json
	assert_diff "" wide.json narrow.json
	assert_diff "ceiling ioctl,ceiling kill" wide.json open.json
	ceiling delegating "$(when kill LE 9)" '{"names": ["mount"], "action": "SCMP_ACT_TRACE"}'
	assert_diff "ceiling mount" narrow.json delegating.json
}

@test "ceilings: a category that gains what another always had is wider, and one that goes is no pass" {
	jq '.threads = []' seccomp.json >old.json
	jq '.ceilings[1].allowed += ["openat"]' old.json >new.json
	assert_diff "ceiling vcpu_0:openat" old.json new.json
	jq '.ceilings[1].name = "api"' old.json >new.json
	assert_diff "unmeasured vcpu_0" old.json new.json
}

@test "ceilings: a filter that names its own PID is the same in the next run" {
	with_pid() {
		jq --argjson pid "$2" --arg hex "$3" '.threads[].pid = $pid | .ceilings[0].conditional = [{name: "tgkill",
			when: $hex, any_of: [[{arg: 0, mask: "0xffffffff", negated: false, ranges: [[$hex, $hex]]}]]}]' \
			seccomp.json >"$1.json"
	}
	with_pid old 100 0x64
	with_pid new 200 0xc8
	with_pid other 200 0x1
	assert_diff "" old.json new.json
	assert_diff "ceiling tgkill" old.json other.json
}

# with_range FILE FIELD FIRST LAST: a live filter with one condition on $call.
with_range() {
	jq --arg call "$call" --argjson arg "$2" --arg first "$3" --arg last "$4" '.ceilings[0].conditional = [{name: $call,
		when: $first, any_of: [[{$arg, mask: "0xffffffffffffffff", negated: false, ranges: [[$first, $last]]}]]}]' \
		seccomp.json >"$1.json"
}

@test "ceilings: a descriptor that has moved is no change, and one more is" {
	local call=listen
	with_range old 0 0x6 0x6
	with_range moved 0 0x7 0x7
	with_range more 0 0x7 0x8
	with_range stream 0 0x1 0x1
	with_range backlog 1 0x6 0x6
	with_range other-backlog 1 0x7 0x7
	sandgauge diff old.json moved.json -o out.json
	assert_json out.json .changes '[]'
	assert_diff "ceiling listen" old.json more.json
	assert_diff "ceiling listen" old.json stream.json
	assert_diff "ceiling listen" backlog.json other-backlog.json
}

@test "ceilings: a filter that names where its code lies is the same wherever that moves" {
	local call=futex
	with_range old 6 0x7f0000001000 0x7f0000002000
	with_range moved 6 0x7e5500008000 0x7e5500009000
	with_range longer 6 0x7f0000001000 0x7f0000009000
	with_range moved-and-longer 6 0x7e5500008000 0x7e550000a000
	with_range low 6 0x1000 0x2000
	assert_diff "" old.json moved.json
	for new in longer moved-and-longer low; do
		assert_diff "ceiling futex" old.json $new.json
	done
	with_range number 0 0x7f0000001000 0x7f0000002000
	with_range other-number 0 0x7e5500008000 0x7e5500009000
	assert_diff "ceiling futex" number.json other-number.json
	jq '.threads = []' old.json >old-file.json
	jq '.threads = []' moved.json >moved-file.json
	assert_diff "ceiling box:futex" old-file.json moved-file.json
}

@test "--fail-on chooses the kinds, and refuses a gate that could never fail" {
	assert_diff "layer seccomp,leak uptime" "$CLEAN" worse.json
	assert_diff "leak uptime" "$CLEAN" worse.json --fail-on leak,exposure
	assert_diff "" "$CLEAN" worse.json --fail-on primitive
	assert_json out.json '[.changes[].status] | unique' '["not-gated"]'
	run -2 sandgauge diff trace.json trace.json --fail-on leak
	assert_contains "$output" "no kind that trace documents can show"
	run -2 sandgauge diff trace.json trace.json --fail-on nonsense
	assert_contains "$output" "the kinds are exposure, primitive"
}

@test "--accept takes lines, as people save them, or an earlier diff" {
	printf '# reviewed\n\n  leak\tuptime  # harmless here\nleak loadavg\n' >accepted.txt
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' accepted.txt; } >"déjà vu.txt"
	iconv -t UTF-16 accepted.txt | gzip >wide.gz
	for file in accepted.txt "déjà vu.txt" wide.gz; do
		assert_diff "layer seccomp" "$CLEAN" worse.json --accept "$file"
	done
	assert_json out.json .notes '["Accepted, but not among the changes: loadavg."]'
	mv out.json reviewed.json
	assert_diff "" "$CLEAN" worse.json --accept reviewed.json
	assert_diff "" "$CLEAN" worse.json --accept "$SAMPLES/formats/diff-1.json"
	jq '.axes.leakage.probes[0].result = "leak"' worse.json >worst.json
	assert_diff "leak cpuinfo-model" "$CLEAN" worst.json --accept reviewed.json
	printf 'leak uptime\nuptime\n' >bad.txt
	run -2 sandgauge diff "$CLEAN" worse.json --accept bad.txt
	assert_contains "$output" "bad.txt: line 2: expected a kind and an item"
}

@test "runs of several adapters are paired by name, and a missing subject is no pass" {
	several() { jq -s '{schema: "sandgauge.report/1", audits: .}' "${@:2}" >"$1.json"; }
	edited other '.subject.name = "other"'
	several old "$CLEAN" other.json
	several new other.json worse.json
	assert_diff "layer box:seccomp,leak box:uptime" old.json new.json
	assert_diff "unmeasured other" old.json "$CLEAN"
}

@test "JUnit counts its failures, and a clean run still has tests" {
	run -1 sandgauge diff "$CLEAN" worse.json -o junit.xml
	run -0 /usr/bin/python3 "$ROOT/tests/lib/rendered_text.py" junit.xml
	assert_equal "$(grep -c '^failure' <<<"$output")" 2
	grep -q "tests=\"$(grep -c '^testcase' <<<"$output")\" failures=\"2\"" junit.xml
	run -0 sandgauge diff "$CLEAN" "$CLEAN" --format junit
	assert_contains "$output" 'name="leak: no regression"'
	assert_contains "$output" 'failures="0"'
}

@test "markup, pipes, quotes and escapes stay text in every format" {
	hostile worse.json hostile
	for extension in txt md xml; do
		run -1 sandgauge diff "$CLEAN" hostile.json -o "out.$extension"
		assert_hostile_is_text "out.$extension"
	done
	run -1 sandgauge diff "$CLEAN" hostile.json -o out.json
	assert_valid out.json
	run -0 sandgauge diff "$CLEAN" hostile.json --accept out.json
}

@test "documents that cannot be compared are refused, by name" {
	head -c 500 trace.json >cut.json
	jq '.schema = "sandgauge.trace/9"' trace.json >newer.json
	jq '.schema = "sandgauge.cves/1"' trace.json >cves.json
	while read -r name message; do
		run -2 sandgauge diff trace.json "$name.json"
		assert_contains "$output" "$name.json"
		assert_contains "$output" "$message"
	done <<-'END'
		cut truncated
		newer is newer than
		cves of kind "cves"
		worse only like can be compared
	END
	run -2 sandgauge diff trace.json
}
