# Stackability on real engines, and on wrappers whose answer is known by construction.
load ../lib/common
load ../lib/audit

setup() {
	need_root
	need_program runc busybox
	audit_setup
}

teardown() {
	audit_teardown
	[[ -z ${CGROUP:-} ]] || wait_for 10 rmdir "$CGROUP/inner"
	[[ -z ${CGROUP:-} ]] || rmdir "$CGROUP"
}

is_sleeping() {
	grep -qsx sleep "/proc/$1/comm"
}

@test "stackability: each runc variant reads as its spec says" {
	need_layer_off seccomp user-ns no-new-privs
	stackability runc
	assert_layer seccomp stack-policy declared
	assert_layer user-ns stack-trivial declared
	assert_layer no-new-privs pass observed
	assert_equal "$(layer cap-drop '.evidence[0].permitted | join(" ")')" \
		"CAP_KILL CAP_NET_BIND_SERVICE CAP_AUDIT_WRITE"
	stackability runc/hardened
	for id in seccomp user-ns cap-drop no-new-privs pids-max; do
		assert_layer "$id" pass observed
	done
	stackability runc/privileged
	assert_layer cap-drop stack-trivial declared
	assert_layer no-new-privs stack-trivial declared
	assert_contains "$(findings)" "high The container holds CAP_SYS_ADMIN"
}

@test "stackability: a layer that the host lacks is skipped, with the reason" {
	[[ ! -e /sys/fs/selinux/enforce ]] || skip "this host has SELinux"
	stackability runc
	assert_layer selinux skipped observed
	assert_contains "$(layer selinux .detail)" "not enabled on this host"
}

@test "stackability: each layer that setpriv or unshare turns on is seen, and no other" {
	need_layer_off user-ns cap-drop no-new-privs
	local -A commands=([user-ns]="unshare --user --map-root-user" [no-new-privs]="setpriv --no-new-privs"
		[cap-drop]="setpriv --bounding-set -sys_module")
	for on in "${!commands[@]}"; do
		read -ra words <<<"${commands[$on]}"
		start "${words[@]}" sleep 600
		wait_for 30 is_sleeping "$STARTED"
		stackability -p "$STARTED"
		for id in "${!commands[@]}"; do
			assert_equal "$id $(layer "$id" .applied)" "$id $([[ $id == "$on" ]] && echo true || echo false)"
		done
	done
}

# bats test_tags=kernel
@test "stackability: a limit on an ancestor counts" {
	local top=/sys/fs/cgroup/pids
	if [[ ! -d $top ]]; then
		top=/sys/fs/cgroup
		[[ -z ${SANDGAUGE_TEST_VM:-} ]] || echo +pids >$top/cgroup.subtree_control
		grep -qw pids $top/cgroup.subtree_control || skip "the root cgroup does not delegate pids"
	fi
	CGROUP=$top/audit-test-$$
	mkdir -p "$CGROUP/inner"
	start sleep 600
	echo "$STARTED" >"$CGROUP/inner/cgroup.procs"
	stackability -p "$STARTED"
	assert_equal "$(layer pids-max .applied)" false
	[[ $top == */pids ]] || assert_contains "$(layer pids-max .detail)" "not delegated"
	echo 41 >"$CGROUP/pids.max"
	stackability -p "$STARTED"
	assert_layer pids-max pass observed
	assert_equal "$(layer pids-max .detail)" "41 on the ancestor /audit-test-$$"
}

@test "stackability: a workload with more than its init is shown beside it" {
	need_layer_off cap-drop no-new-privs
	start_box
	stackability --exec "nsenter --target $BOX_PID --mount --pid" -p "$BOX_PID"
	assert_layer cap-drop pass observed
	assert_equal "$(layer cap-drop '[.workload.applied, .evidence[1].source] | tojson')" '[false,"guest"]'
	assert_contains "$(findings)" "high cap-drop is on for the engine but not for the workload"

	start nsenter --target "$BOX_PID" --mount --pid /bin/sleep 600
	wait_for 30 pgrep -P "$STARTED" -x sleep
	stackability -p "$BOX_PID"
	assert_equal "$(layer cap-drop '[.workload.applied, .evidence[1].source] | tojson')" '[false,"host"]'
}

@test "--stack: runc takes every layer, and the remedies work when pasted into a spec" {
	need_layer_off seccomp user-ns no-new-privs
	stackability runc/privileged --stack --workload 'ls /usr | sort'
	assert_layer seccomp stack-policy measured
	for id in user-ns cap-drop no-new-privs; do
		assert_layer "$id" stack-trivial measured
	done
	assert_json "$DOC" '.axes.stackability | [.verdict, .not_exposed, .combined.result]' '["pass",0,"worked"]'
	assert_valid "$DOC"
	assert_equal "$(layer seccomp .remedy | grep -oE '"(pivot_root|mount|unshare|setns)"')" ""

	runc spec
	for id in seccomp user-ns cap-drop; do
		layer "$id" '.remedy | ltrimstr("add to config.json: ")' >snippet.json
		jq -s '(.[0] * .[1]) + {linux: (.[0].linux * (.[1].linux // {}) +
			{namespaces: (.[0].linux.namespaces + .[1].linux.namespaces)})} |
			del(.process.capabilities.ambient)' config.json snippet.json >merged.json
		mv merged.json config.json
	done
	stackability runc --config config.json
	assert_layer seccomp pass observed
	assert_layer user-ns pass observed
	assert_equal "$(layer cap-drop .detail)" "no capability"
	assert_json "$DOC" .axes.stackability.prechecks.workload_runs true
}

@test "--stack: the profile is widened before seccomp is blamed" {
	need_layer_off seccomp
	stackability runc/privileged --stack --workload 'unshare --uts true'
	assert_layer seccomp stack-policy measured
	assert_contains "$(layer seccomp .remedy)" '"unshare"'
}

@test "--stack: a layer that is accepted and dropped is not-exposed" {
	need_layer_off seccomp user-ns
	wrap_runtime runc "edit 'del(.linux.seccomp)'"
	stackability runc --binary ./runtime --stack
	assert_layer seccomp not-exposed measured
	assert_equal "$(layer seccomp '[.remedy, .trial.effect] | tojson')" '[null,"no filter"]'
	assert_layer user-ns stack-trivial measured
	assert_json "$DOC" '.axes.stackability | [.verdict, .not_exposed]' '["partial",1]'
}

@test "--stack: a layer that takes effect and breaks the workload is engine-blocks" {
	need_layer_off user-ns cap-drop
	stackability runc/privileged --stack --workload 'touch /tmp/f && chown 5 /tmp/f'
	assert_layer cap-drop engine-blocks measured
	assert_equal "$(layer cap-drop .trial.effect)" "no capability"
	assert_contains "$(layer cap-drop .error)" "chown"
	assert_layer user-ns stack-trivial measured
	assert_json "$DOC" '.axes.stackability | [.verdict, .not_exposed]' '["partial",0]'
}

@test "--stack: the engine's error is kept, for a layer alone and for layers together" {
	need_layer_off seccomp user-ns no-new-privs
	wrap_runtime runc "refuse() { ! jq -e \"\$1\" \$bundle/config.json >/dev/null || { echo \$2 >&2; exit 1; }; }
		refuse .linux.uidMappings 'no mappings here'
		refuse '.linux.seccomp and .process.noNewPrivileges' 'not both'"
	stackability runc/privileged --binary ./runtime --stack
	assert_layer user-ns engine-blocks measured
	assert_contains "$(layer user-ns .error)" "no mappings here"
	assert_json "$DOC" '.axes.stackability.combined | [.result, (.layers | index("user-ns"))]' '["broke",null]'
	assert_contains "$(findings)" "not both"
}

@test "--stack: a workload that fails unhardened blames no layer" {
	stackability runc --stack --workload 'exit 4'
	assert_json "$DOC" '.axes.stackability | [.verdict, .prechecks.workload_runs, (.layers | map(.trial) | unique)]' \
		'["inconclusive",false,[null]]'
	assert_contains "$(jq -r .axes.stackability.reason "$DOC")" "status 4"
}

@test "--stack: a launch is wrapped as systemd would, and our cgroup goes" {
	need_layer_off seccomp user-ns cap-drop no-new-privs pids-max
	stackability none --stack
	for id in seccomp user-ns cap-drop no-new-privs pids-max; do
		assert_layer "$id" stack-redeploy measured
	done
	assert_json "$DOC" .axes.stackability.combined.result '"worked"'
	assert_contains "$(layer seccomp .remedy)" "SystemCallFilter="
	assert_equal "$(layer pids-max .remedy)" $'[Service]\nTasksMax=1024'
	cgroup=$(layer pids-max .trial.effect | grep -o 'sandgauge-[0-9a-f]*')
	assert_equal "$(find /sys/fs/cgroup -name "$cgroup" 2>/dev/null)" ""
}

@test "--stack: a layer that the host refuses is not held against the engine" {
	need_layer_off cap-drop
	setpriv --bounding-set -setpcap sandgauge audit none --axes stackability --stack -o "$DOC"
	assert_layer cap-drop inconclusive measured
	assert_contains "$(layer cap-drop .error)" "this host refuses to add cap-drop"
	assert_json "$DOC" .axes.stackability.verdict '"inconclusive"'
}

# bats test_tags=heavy
@test "--stack: gVisor brings its own layers and takes a pids limit" {
	need_program runsc
	need_layer_off pids-max
	stackability gvisor --stack
	for id in seccomp cap-drop no-new-privs; do
		assert_layer "$id" pass observed
	done
	# Since directfs, root in the Sentry's user namespace is the host's root.
	if [[ $(runsc flags 2>&1) == *-directfs* ]]; then
		assert_layer user-ns stack-trivial measured
	else
		assert_layer user-ns pass observed
	fi
	(($(layer seccomp .engine.threads_applied) > 1))
	assert_layer pids-max stack-trivial measured
}
