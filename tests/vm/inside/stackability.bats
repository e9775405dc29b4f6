# What needs AppArmor, pure cgroup v2, or crun, which refuses a hybrid host.
load ../../lib/common
load ../../lib/audit

PROFILES=/sys/kernel/security/apparmor/profiles

setup() { audit_setup; }
teardown() { audit_teardown; }

has_label() {
	[[ $(<"/proc/$1/attr/apparmor/current") != unconfined ]]
}

@test "crun takes every layer, and the host's AppArmor policy is as it was" {
	before=$(<$PROFILES)
	wrap_runtime crun
	stackability crun --binary ./runtime --stack
	assert_layer apparmor stack-policy measured
	assert_layer seccomp stack-policy measured
	assert_layer user-ns stack-trivial measured
	assert_layer pids-max stack-trivial measured
	assert_contains "$(layer apparmor .trial.effect)" "(enforce)"
	assert_json "$DOC" '[.host.cgroups, .axes.stackability.combined.result]' '["v2","worked"]'
	assert_equal "$(<$PROFILES)" "$before"
	assert_nothing_left
	layer apparmor .policy | apparmor_parser --skip-kernel-load --skip-cache
}

@test "runc takes the OCI AppArmor field" {
	stackability runc/hardened --stack
	assert_layer apparmor stack-policy measured
}

@test "crun starts in its other variants" {
	stackability crun/hardened crun/privileged
	assert_json "$DOC" '.audits | map([.subject.engine, .axes.stackability.prechecks.workload_runs,
		(.axes.stackability.layers | map(select(.applied)) | length)])' '[["crun",true,5],["crun",true,0]]'
}

@test "runsc drops the OCI AppArmor field" {
	stackability gvisor --stack
	assert_layer apparmor not-exposed measured
	assert_contains "$(layer apparmor .trial.effect)" unconfined
	assert_layer pids-max stack-trivial measured
	assert_json "$DOC" .axes.stackability.verdict '"partial"'
}

@test "gVisor starts from a cgroup at any depth, beside it, and leaves none" {
	mkdir -p /sys/fs/cgroup/{first,slice/scope}
	for cgroup in first slice/scope; do
		(echo $BASHPID >"/sys/fs/cgroup/$cgroup/cgroup.procs" && stackability gvisor)
		assert_contains "$(layer pids-max .detail)" " $(dirname "/$cgroup" | sed 's,/$,,')/sandgauge-"
	done
	assert_equal "$(find /sys/fs/cgroup -name 'sandgauge-*')" ""
}

# shellcheck disable=SC2016 # for the guest's shell
@test "crun runs the guest's commands as the spec's user, with its groups" {
	mkdir -m 777 out
	gojq ".process.user = {uid: 1000, gid: 1001, additionalGids: [2000]} |
		.mounts += [{destination: \"/mnt\", type: \"bind\", source: \"$PWD/out\", options: [\"bind\"]}]" \
		"$ROOT/adapters/drivers/oci/default_config.json" >config.json
	sandgauge audit crun --config config.json --axes surface --iterations 1 --timeout 20m -o "$DOC" \
		--workload 'echo "$(id -u) $(id -G)" >/mnt/ids'
	assert_equal "$(<out/ids)" "1000 1001 2000"
}

@test "a profile goes on at launch, and the next audit unloads it after a SIGKILL" {
	start sandgauge audit none --axes stackability --stack --workload \
		"grep -q enforce /proc/self/attr/apparmor/current || exit 0; touch $PWD/confined; sleep 600"
	wait_for 60 test -e confined
	kill -KILL "$STARTED"
	wait "$STARTED" || true
	assert_contains "$(<$PROFILES)" sandgauge-
	sweep_run_directories
	assert_lacks "$(<$PROFILES)" sandgauge-
}

@test "an enforcing profile is on, a complaining one is off, and a stack of both is undecided" {
	apparmor_parser --add --skip-cache <<<'profile strict { file, signal, } profile lax flags=(complain) { file, signal, }'
	for row in strict:true lax:false 'lax//&strict:null'; do
		start aa-exec --profile "${row%:*}" sleep 600
		wait_for 30 has_label "$STARTED"
		stackability -p "$STARTED"
		assert_equal "${row%:*}:$(layer apparmor .applied)" "$row"
	done
}
