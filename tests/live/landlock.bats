# Landlock as a layer. The kernel keeps its domains differently in 6.1, 6.12 and 7.3.
load ../lib/common
load ../lib/audit

setup() {
	need_root
	audit_setup
	"$FIXTURES/confine" landlock true || skip "this kernel has no Landlock"
}

teardown() {
	audit_teardown
}

# bats test_tags=kernel
@test "each thread's domain and its handled rights are read from the host" {
	cp "$FIXTURES/confine" .
	start ./confine landlock ./confine landlock sleep 600
	wait_for 10 grep -qx sleep "/proc/$STARTED/comm"
	stackability -p "$STARTED"
	assert_layer landlock pass observed
	assert_contains "$(layer landlock .detail)" \
		'a domain of 2 layers; handles files: execute, write_file, read_file, read_dir, make_reg'
	assert_lacks "$(layer landlock .detail)" network
	stackability -p "$STARTED" -p $$
	assert_equal "$(layer landlock '[.applied, .engine.threads_applied] | tojson')" '[false,1]'
}

# bats test_tags=kernel
@test "the paths of its rules are read, with what each grants" {
	mkdir -p home work a/b/{read,written}
	"$ROOT/tests/lib/made-up-host" env -C work \
		sandgauge audit --wrap "env MAY_READ=$PWD/a/b/read MAY_WRITE=$PWD/a/b/written $FIXTURES/confine landlock" \
		--user root --axes boundary --home "$PWD/home" --timeout 20m -o "$DOC"
	assert_json "$DOC" "[.axes.boundary.findings[] | select(.item // \"\" | startswith(\"$PWD/a\")) |
		[.id, (.item | split(\"/\")[-1])]] | sort" \
		'[["boundary.host-read","read"],["boundary.host-read","written"],["boundary.host-write","written"]]'
}

@test "without BPF it is counted from inside, and with no way in it is unknown" {
	local no_bpf=(setpriv --bounding-set '-bpf,-sys_admin')
	"${no_bpf[@]}" sandgauge audit --wrap "$FIXTURES/confine landlock" --user root --axes stackability -o "$DOC"
	assert_layer landlock pass measured
	assert_json "$DOC" .subject.class '"container"'
	assert_valid "$DOC"
	"${no_bpf[@]}" sandgauge audit -p $$ --axes stackability -o "$DOC"
	assert_equal "$(layer landlock '[.result, .applied] | tojson')" '["inconclusive",null]'
	assert_contains "$(layer landlock .detail)" unknown
}

@test "a sandbox with no domain loses nothing by it" {
	stackability runc
	assert_layer landlock skipped observed
	assert_json "$DOC" .axes.stackability.verdict '"pass"'
	assert_lacks "$(findings)" landlock
}
