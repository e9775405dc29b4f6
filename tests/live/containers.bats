# The docker and podman adapters and --container, against engines of our own.
# bats file_tags=slow
load ../lib/common
load ../lib/containers

setup_file() {
	start_engines
}

teardown_file() {
	stop_engines
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	OURS=(--json --iterations 5 "--run-arg=--cgroup-parent=$ENGINE_CGROUP")
}

teardown() {
	end_started
	remove_containers
}

assert_tidy() {
	assert_equal "$("$1" ps --all --quiet)$("$1" volume ls --quiet)" ""
	assert_equal "$("$1" images --all --format '{{.Repository}}' | sort | xargs)" 'localhost/bare localhost/busybox'
	assert_equal "$(find "$SANDGAUGE_RUN_DIR" -mindepth 2)" ""
}

is_running_workload() {
	[[ $("$1" ps --quiet | xargs -r "$1" top 2>/dev/null) == *'sleep 600'* ]]
}

primitive() {
	echo ".axes.surface.primitives[] | select(.id == \"$1\") | [.result, .blocked_by, .lands_in]"
}

KERNEL_VERSION='.axes.leakage.probes[] | select(.id == "kernel-version").result'

@test "a default container needs no image, and shows the engine's own seccomp profile" {
	for engine in docker podman; do
		apart sandgauge audit "$engine" "${OURS[@]}" >"$engine.json"
		assert_json "$engine.json" '.subject | [.engine, .class, .hosted]' '["runc","container",false]'
		assert_contains "$(runc --version)" "runc version $(jq -r .subject.version "$engine.json")"
		assert_json "$engine.json" "$KERNEL_VERSION" '"leak"'
		assert_json "$engine.json" "$(primitive userfaultfd)" '["blocked","seccomp","nowhere"]'
		assert_json "$engine.json" '.axes.surface.seccomp.union.unfiltered_threads' 0
		assert_json "$engine.json" '.axes.surface.workloads.light.syscalls[] | select(.name == "execve").calls >= 5' true
		assert_tidy "$engine"
	done
	assert_valid docker.json podman.json
}

@test "an image and run arguments reach the container" {
	for engine in docker podman; do
		sandgauge audit "$engine" "${OURS[@]}" --axes surface --image localhost/busybox \
			--run-arg=--read-only --run-arg=--security-opt=seccomp=unconfined \
			--workload 'test -e /bin/busybox && ! touch /file' >audit.json
		assert_json audit.json '.axes.surface | [.verdict, .workloads.custom.exit_status]' '["fail",0]'
		assert_json audit.json "$(primitive clone3)" '["reachable",null,"host-kernel"]'
		assert_tidy "$engine"
	done
}

@test "a privileged container is shown as such, with the way out" {
	sandgauge audit podman "${OURS[@]}" --axes stackability --run-arg=--privileged >audit.json
	assert_json audit.json .subject.facts.privileged '"yes"'
	assert_json audit.json '.axes.stackability.layers[] | select(.id == "cap-drop") | [.applied, .how]' \
		'[false,"start it without --privileged"]'
}

@test "--runtime runsc is gVisor, under either engine" {
	need_program runsc
	apart sandgauge audit docker "${OURS[@]}" --runtime runsc >docker.json
	apart sandgauge audit podman "${OURS[@]}" --runtime runsc --engine-arg=--runtime-flag=network=none \
		--engine-arg=--runtime-flag=platform=ptrace >podman.json
	for engine in docker podman; do
		assert_json "$engine.json" '.subject | [.engine, .class]' '["gvisor","userspace-kernel"]'
		assert_json "$engine.json" '[.subject.processes[].role] | unique' '["engine","helper","workload"]'
		assert_json "$engine.json" "$KERNEL_VERSION" '"virtualized"'
		assert_json "$engine.json" '.axes.surface.reachable_in_host_kernel' 0
		assert_tidy "$engine"
	done
}

@test "--stack turns layers on through the engine" {
	measured='[.axes.stackability.layers[] | select(.basis == "measured") | .id + " " + .result]'
	sandgauge audit docker "${OURS[@]}" --axes stackability --stack --run-arg=--security-opt=seccomp=unconfined >docker.json
	assert_json docker.json "$measured | contains([\"seccomp stack-policy\", \"no-new-privs stack-trivial\"])" true
	sandgauge audit podman "${OURS[@]}" --axes stackability --stack >podman.json
	assert_json podman.json "$measured | contains([\"user-ns stack-trivial\", \"no-new-privs stack-trivial\"])" true
	assert_tidy docker
	assert_tidy podman
}

@test "a running container is left running and unchanged, with or without a shell" {
	for engine in docker podman; do
		run_container "$engine" box --read-only localhost/busybox sleep 600
		run_container "$engine" bare localhost/bare /sleep 600
		for name in box bare; do
			pid=$(container_pid "$engine" "$name")
			sandgauge audit "$engine" --container "$name" --axes leakage --json >audit.json
			assert_json audit.json "[.subject.processes[0].pid, ($KERNEL_VERSION)]" "[$pid,\"leak\"]"
			assert_equal "$(container_pid "$engine" "$name")" "$pid"
			assert_equal "$(find "/proc/$pid/root/"{,dev,tmp,run,var/tmp} -maxdepth 1 -name '*sandgauge*' 2>/dev/null)" ""
		done
	done
}

@test "a missing image, container, runtime or daemon is a clear error" {
	for engine in docker podman; do
		run -2 sandgauge audit "$engine" "${OURS[@]}" --image localhost/absent
		assert_contains "$output" 'pull it first'
		run -2 sandgauge audit "$engine" --container absent
		assert_contains "$output" 'has no container named absent'
		run -3 sandgauge audit "$engine" "${OURS[@]}" --runtime absent
		assert_contains "$output" absent
		assert_tidy "$engine"
	done
	DOCKER_HOST=unix://$PWD/absent.sock run -3 sandgauge audit docker
	assert_contains "$output" absent.sock
	assert_tidy docker
}

@test "Ctrl-C leaves nothing, and the next audit clears what SIGKILL left" {
	for engine in docker podman; do
		for signal in INT KILL; do
			start sandgauge audit "$engine" "${OURS[@]}" --axes surface --workload 'sleep 600' >/dev/null
			wait_for 60 is_running_workload "$engine"
			kill -"$signal" "$STARTED"
			wait "$STARTED" || true
		done
		assert_equal "$("$engine" ps --all --quiet | wc -l)" 1
		DOCKER_HOST=unix://$PWD/absent.sock sandgauge audit none --axes stackability >/dev/null
		assert_tidy "$engine"
	done
}

@test "trace --container counts what is exec'ed before and after it starts, and no neighbour" {
	for engine in docker podman; do
		run_container "$engine" "$engine-box" localhost/busybox sleep 600
		run_container "$engine" other localhost/busybox sleep 600
		"$engine" exec --detach "$engine-box" tail -f /dev/null 3>&-
		start sandgauge trace --container "$engine-box" --ready-fd 5 -o trace.json 5>"$engine.ready"
		wait_for 60 test -s "$engine.ready"
		"$engine" exec "$engine-box" sync /tmp
		"$engine" exec other sync /tmp /bin
		kill -INT "$STARTED"
		wait "$STARTED"
		assert_json trace.json '[.syscalls[] | select(.name == "fsync" or .name == "sync").calls]' '[1]'
		assert_json trace.json '[.processes[].comm] | contains(["sleep", "tail"])' true
	done
}

@test "seccomp and watch take --container" {
	run_container docker box localhost/busybox sleep 600
	sandgauge seccomp --container box --json >seccomp.json
	assert_json seccomp.json '[.threads[].pid, .union.unfiltered_threads]' "[$(container_pid docker box),0]"
	sandgauge watch --container box --json --interval 100ms -d 300ms >watch.jsonl
	assert_contains "$(<watch.jsonl)" '"name":"box","pod":null,"engine":"runc"'
}

runs_watched() {
	(($(grep -o '"began":true' watch.jsonl | wc -l) >= $1))
}

@test "watch follows a container through restarts, and ends when it stays stopped" {
	local engine watcher
	for engine in docker podman; do
		run_container $engine again localhost/busybox sleep 600
	done
	start sandgauge watch --container docker:again --container podman:again --json --interval 50ms >watch.jsonl
	watcher=$STARTED
	wait_for 60 runs_watched 2
	docker restart again
	podman restart again 3>&-
	wait_for 60 runs_watched 4
	docker exec again sync
	podman exec again sync
	docker stop again
	podman stop again
	wait "$watcher"
	jq -s . watch.jsonl >all.json
	assert_json all.json '[.[].sandboxes[] | select(.ended) | [.name, .engine]] | sort' \
		'[["docker:again","runc"],["docker:again","runc"],["podman:again","runc"],["podman:again","runc"]]'
	assert_json all.json '[.[].syscalls[] | select(.name == "sync").calls] | add' 2
}

@test "a name that both engines have, or neither, or that is not running, is refused" {
	run_container docker box localhost/busybox sleep 600
	run_container podman box localhost/busybox sleep 600
	run -2 sandgauge seccomp --container box
	assert_contains "$output" 'say docker:box or podman:box'
	sandgauge seccomp --container podman:box --json >seccomp.json
	assert_json seccomp.json '[.threads[].pid]' "[$(container_pid podman box)]"
	run -2 sandgauge seccomp --container absent
	assert_contains "$output" 'docker has no container named absent; podman has no container named absent'
	docker stop box
	run -2 sandgauge seccomp --container docker:box
	assert_contains "$output" 'box is not running (exited)'
}
