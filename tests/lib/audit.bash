# For bats files that run audits:  load ../lib/common; load ../lib/audit

# Gives the test its own place for run directories, where a user namespace can reach them.
audit_setup() {
	SANDGAUGE_RUN_DIR=$(mktemp -d "${TMPDIR:-/tmp}/audit-test.XXXXXX")
	chmod 711 "$SANDGAUGE_RUN_DIR"
	export SANDGAUGE_RUN_DIR
	DOC=$BATS_TEST_TMPDIR/audit.json
	cd "$BATS_TEST_TMPDIR" || return
}

audit_teardown() {
	end_started
	[[ -n ${SANDGAUGE_RUN_DIR:-} ]] || return 0
	if [[ -f $BATS_TEST_TMPDIR/box ]]; then
		runc --root "$BATS_TEST_TMPDIR/box-state" delete --force "$(<"$BATS_TEST_TMPDIR/box")"
	fi
	rmdir "$SANDGAUGE_RUN_DIR" 2>/dev/null && return
	sweep_run_directories
	rm -rf --one-file-system "$SANDGAUGE_RUN_DIR"
}

# Every audit begins with the sweep.
sweep_run_directories() {
	sandgauge audit -p $$ --axes stackability >/dev/null
}

# stackability ARGUMENT...: leaves the audit in $DOC.
stackability() {
	sandgauge audit --axes stackability --timeout "$((60 * ${SANDGAUGE_PATIENCE:-1}))" -o "$DOC" "$@"
}

# layer ID FILTER
layer() {
	jq -r --arg id "$1" ".axes.stackability.layers[] | select(.id == \$id) | $2" "$DOC"
}

# assert_layer ID RESULT BASIS
assert_layer() {
	assert_json "$DOC" ".axes.stackability.layers[] | select(.id == \"$1\") | [.result, .basis]" "[\"$2\",\"$3\"]" ||
		fail "$(layer "$1" .detail)"
}

findings() {
	jq -r '.axes[].findings[] | .severity + " " + .text' "$DOC"
}

# For what a test cannot construct where every process inherits the layer. It reads the kernel's
# own files, so that a wrong answer of sandgauge's cannot become a skip.
need_layer_off() {
	local id state
	state=$(</proc/$$/status)
	for id; do
		case $id in
		seccomp) [[ $state == *$'\nSeccomp:\t0'* ]] ;;
		no-new-privs) [[ $state == *$'\nNoNewPrivs:\t0'* ]] ;;
		user-ns) [[ $(</proc/$$/uid_map) == *' 4294967295' ]] && unshare --user true ;;
		cap-drop) [[ $state =~ CapPrm:(.{17}).*CapBnd:(.{17}) && ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]] ;;
		pids-max) has_no_pids_limit ;;
		*) fail "there is no layer $id" || return ;;
		esac || skip "$id is on for, or unavailable to, this shell"
	done
}

has_no_pids_limit() {
	local top=/sys/fs/cgroup controller='' group
	[[ ! -d $top/pids ]] || top+=/pids controller=pids
	group=$top$(sed -n "s/^[0-9]*:$controller://p" /proc/$$/cgroup)
	while [[ $group == "$top"* ]]; do
		! grep -qs '[0-9]' "$group/pids.max" || return
		group=${group%/*}
	done
}

# wrap_runtime RUNTIME SHELL-CODE: writes ./runtime, which runs the code and then the real runtime.
# The code has $verb, $bundle and $id, and `edit FILTER` to change the spec at `run`.
wrap_runtime() {
	cat >runtime <<-SCRIPT
		#!/bin/bash
		bundle=\${2%/state} verb=
		id=\${bundle##*/}
		for word; do [[ \$word != run && \$word != exec && \$word != delete ]] || verb=\${verb:-\$word}; done
		edit() {
			[[ \$verb == run ]] || return 0
			jq "\$1" "\$bundle/config.json" >"\$bundle/edited" && mv "\$bundle/edited" "\$bundle/config.json"
		}
		echo "\$id" >>"$PWD/ids"
		${2:-}
		exec "$(command -v "$1")" "\$@"
	SCRIPT
	chmod +x runtime
}

is_gone() {
	[[ ! -e /proc/$1 ]] || grep -qs '^State:.[ZX]' "/proc/$1/status" || [[ ! -e /proc/$1 ]]
}

# assert_nothing_left [PID]...: of the sandboxes that ./runtime saw.
assert_nothing_left() {
	local id pid
	[[ -s ids ]] || fail "the runtime never ran" || return
	for pid; do
		is_gone "$pid" || fail "process $pid is left: $(cat "/proc/$pid/comm")" || return
	done
	while read -r id; do
		assert_equal "$(find /sys/fs/cgroup -name "*$id*" 2>/dev/null)" "" || return
		assert_lacks "$(</proc/self/mountinfo)" "$id" || return
		assert_equal "$(pgrep -f "$id")" "" || return
	done < <(sort -u ids)
	assert_equal "$(ls -A "$SANDGAUGE_RUN_DIR")" ""
}

# start_box [JQ-FILTER]: a runc container that is not sandgauge's. Sets $BOX_PID and $BOX_EXEC.
start_box() {
	local name=box-$$-$RANDOM runc=(runc --root "$BATS_TEST_TMPDIR/box-state")
	mkdir -p box-bundle/rootfs/{bin,dev,proc,sys,tmp}
	cp "$(command -v busybox)" box-bundle/rootfs/bin/busybox
	local applet
	for applet in ${BOX_APPLETS:-sh cat chmod rm sleep}; do
		ln -s busybox "box-bundle/rootfs/bin/$applet"
	done
	(cd box-bundle && runc spec)
	jq '.process.terminal = false | .process.args = ["sleep", "600"] | '"${1:-.}" \
		box-bundle/config.json >box-bundle/edited
	mv box-bundle/edited box-bundle/config.json
	echo "$name" >box
	"${runc[@]}" run --detach --bundle box-bundle --pid-file box.pid "$name" </dev/null &>box.log 3>&-
	BOX_PID=$(<box.pid)
	BOX_EXEC="${runc[*]} exec $name"
	export BOX_PID BOX_EXEC
}
