# audit --wrap and audit bwrap, as a made-up user.
# shellcheck disable=SC2016 # for the shells inside
load ../lib/common
load ../lib/audit
load ../lib/wrappers

setup() {
	wrappers_setup
}

teardown() {
	audit_teardown
}

NO_ROOT='bwrap --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --unshare-all'

@test "a read-only bwrap gives every axis and the join, from one start, as the caller" {
	script counting 'echo "$(id -u) $HOME ${SUDO_UID:-}" >>~/starts; exec "$@"'
	wrapped --wrap "counting $READ_ONLY"
	assert_valid "$DOC"
	assert_measured
	assert_json "$DOC" '[.axes.surface.workloads.light.syscalls[].name | select(test("poll"))]' '[]'
	assert_equal "$(<"$DEVELOPER/starts")" "54321 /home/developer "
	assert_json "$DOC" '[.axes[] | select(.measured | not)]' '[]'
	assert_json "$DOC" '.subject | [.engine, .class, .version, .facts.user, [.processes[].role]]' \
		"[\"bubblewrap\",\"container\",\"$(bwrap --version | cut -d' ' -f2)\",\"developer\",[\"workload\",\"supervisor\",\"supervisor\"]]"
	assert_project_untouched
}

@test "the probe gets in with no shell, no writable directory and none of the host's files" {
	wrapped --axes surface,leakage --wrap 'bwrap --unshare-all --proc /proc --remount-ro /'
	assert_measured
}

@test "with no /proc it gets in through a read-only workspace, or else through a shell" {
	wrapped --axes stackability --wrap 'bwrap --unshare-all --ro-bind . /work --chdir /work --remount-ro /'
	assert_json "$DOC" .axes.stackability.prechecks.workload_runs true
	wrapped --axes stackability --wrap "$NO_ROOT --dev /dev --tmpfs /tmp"
	assert_json "$DOC" .axes.stackability.prechecks.workload_runs true
	assert_project_untouched
}

@test "a banner, a trailer, CRLF and a closed input void neither --wrap nor --exec" {
	script garbling 'printf "Welcome\\n\\033[1m> "; "$@" </dev/null | sed "s/\$/\\r/"; echo Bye'
	wrapped --axes surface,leakage --wrap "garbling $READ_ONLY"
	assert_measured
	script chatty 'set -o pipefail; date; "$@" | sed "s/\$/\\r/"; status=$?; echo Bye; exit $status'
	start sleep 600
	wrapped --axes surface,leakage,stackability --exec chatty -p "$STARTED"
	assert_measured
	assert_json "$DOC" .axes.stackability.prechecks.workload_runs true
}

@test "a wrapper that runs nothing is an error that quotes it, also with -o" {
	script refusing 'echo "$*" >>~/starts; echo "policy file not found"; exit 0'
	run -3 --separate-stderr under_sudo sandgauge audit --wrap refusing -o audit.json
	assert_contains "${stderr:-}" 'nothing could be measured'
	assert_contains "$stderr" '"policy file not found"'
	(($(wc -l <"$DEVELOPER/starts") <= 5))
	script hanging 'echo waiting for a licence; exec sleep 600'
	run -3 under_sudo sandgauge audit --wrap hanging --timeout 0.5s --axes leakage
	assert_contains "$output" 'within 0.5 s'
	assert_project_untouched
}

@test "a wrapper given as --exec is told apart on standard error" {
	start sleep 600
	run --separate-stderr under_sudo sandgauge audit --exec "$READ_ONLY --tmpfs /tmp" -p "$STARTED" \
		--axes leakage -o /dev/null
	assert_contains "${stderr:-}" 'No such file or directory'
	assert_contains "$stderr" 'give it as --wrap'
}

@test "bad input names its cause" {
	run -2 under_sudo sandgauge audit --wrap 'bwrap --bind $NOWHERE /'
	assert_contains "$output" 'not set'
	run -2 under_sudo sandgauge audit --wrap 'bwrap | cat'
	assert_contains "$output" 'balanced quotes'
	run -3 under_sudo sandgauge audit --wrap no-such-wrapper --axes leakage
	assert_contains "$output" 'there is no program no-such-wrapper'
	run -2 under_sudo sandgauge audit bwrap --user no-such-user --axes leakage
	assert_contains "$output" "no user 'no-such-user'"
	run -2 under_sudo sandgauge audit bwrap --config absent --axes leakage
	assert_contains "$output" absent
}

@test "a prefix that confines nothing is no sandbox, and --user chooses who runs it" {
	wrapped --wrap env --user nobody --axes stackability
	assert_json "$DOC" '.subject | [.class, .engine, .facts.user]' '["none",null,"nobody"]'
	assert_contains "$(layer user-ns .detail)" 'uid 65534'
}

@test "under real sudo the wrapper gets the caller's variables and PATH back" {
	need_program sudo
	script mine 'echo "$DECOY_TOKEN" >~/seen; exec "$@"'
	DECOY_TOKEN=made-up under_sudo sudo env PATH=/usr/bin HOME=/home/developer "SANDGAUGE_RUN_DIR=$SANDGAUGE_RUN_DIR" \
		"ASAN_OPTIONS=$ASAN_OPTIONS" /home/.bin/sandgauge audit --wrap mine --axes stackability
	assert_equal "$(<"$DEVELOPER/seen")" made-up
}

@test "without root the audit runs, and says in one line what root would add" {
	chmod 1777 "$SANDGAUGE_RUN_DIR"
	as_developer sandgauge audit bwrap --json >"$DOC" 2>errors
	assert_equal "$(wc -l <errors)" 1
	assert_contains "$(<errors)" 'as root, this would add'
	assert_json "$DOC" '.axes | [.surface.reachable > 0, .leakage.leaks > 0, .stackability.verdict]' '[true,true,"pass"]'
	assert_json "$DOC" '[.axes.surface.primitives[].lands_in] | unique' '["unknown"]'
}

@test "the workload decides, and a supervisor in its reach is a finding" {
	wrapped --axes surface,stackability --wrap "$READ_ONLY confine seccomp"
	assert_layer seccomp pass observed
	assert_lacks "$(findings)" 'no seccomp filter'
	# The truth, by opening the memory of bwrap's init from a guest like it.
	local opens=false
	# shellcheck disable=SC2086 # the words of a prefix
	as_developer $READ_ONLY confine seccomp sh -c ': <>/proc/1/mem' && opens=true
	assert_json "$DOC" '[.axes.stackability.supervisors[].in_reach]' "[false,$opens]"
	assert_json "$DOC" '[.axes.stackability.findings[].id] | any(. == "stackability.supervisor")' "$opens"
	wrapped --axes stackability --wrap "$READ_ONLY --as-pid-1 confine seccomp"
	assert_lacks "$(findings)" supervisor
}

@test "any PID of a running wrapper gives its workload, and list names it once" {
	need_layer_off seccomp
	# shellcheck disable=SC2086 # the words of a prefix
	start $READ_ONLY --die-with-parent "$FIXTURES/confine" seccomp sleep 600
	listed() {
		sandgauge list --json >list.json
		[[ $(jq -r ".sandboxes[] | select(.pid == $STARTED) | .command" list.json) == 'sleep 600' ]]
	}
	wait_for 10 listed
	assert_valid list.json
	jq ".sandboxes[] | select(.pid == $STARTED)" list.json >ours.json
	assert_json ours.json '[.engine, (.pids, .supervisors | length), .seccomp.none, .seccomp.filter]' '["bubblewrap",3,2,0,1]'
	assert_json list.json "[.sandboxes[] | select(.inside == $STARTED)]" '[]'
	for pid in $(jq '.pids[]' ours.json); do
		stackability -p "$pid"
		assert_json "$DOC" '[.subject.engine, .subject.processes[0].comm, .axes.stackability.layers[0].result]' \
			'["bubblewrap","sleep","pass"]'
	done
}

@test "bwrap's --config is read as a script would spell it" {
	printf '\xef\xbb\xbf# mine\r\nbwrap --ro-bind / / \\\r\n  --bind "$PWD" ~/project # it'\''s mine\r\n\r\n  --unshare-all --\r\n' >"$DEVELOPER/arguments"
	wrapped bwrap --config /home/developer/arguments --axes surface --workload 'touch made'
	[[ -f $PROJECT/made ]]
}

# bats test_tags=slow
@test "--stack adds what bwrap lacks" {
	need_layer_off seccomp
	wrapped bwrap --axes stackability --stack
	assert_layer seccomp stack-policy measured
}

# bats test_tags=slow
@test "a wrapper whose guest is no process of the host" {
	need_program runsc
	wrapped --axes surface,leakage --user root --wrap "runsc --root /home/root/state --network=none --ignore-cgroups do"
	assert_json "$DOC" '[.subject.engine, .axes.surface.primitives[0].lands_in]' '["gvisor","engine"]'
}
