# gVisor on systrap, its default platform since 2023.
# bats file_tags=slow
load ../lib/common
load ../lib/trace
load ../lib/oci
load ../lib/runsc

setup_file() {
	need_root
	need_newer_runsc
}

@test "the traps that take a guest's calls are no denials, and the Sentry is found" {
	start_container . "$SANDGAUGE_RUNSC" --platform=systrap --network=none --ignore-cgroups
	attach -p "$TARGET"
	"${RUNTIME[@]}" exec "$NAME" /bin/known_calls getppid 300
	interrupt
	assert_json "$OUT" '[.totals.denied, (.syscalls[] | select(.name == "getppid").intercepted)]' '[0,300]'
	sandgauge list -o list.json
	assert_json list.json "[.sandboxes[] | select(.pid == $TARGET) | [.engine, .name]]" "[[\"gvisor\",\"$NAME\"]]"
}

@test "in an audit, no primitive lands in the host's kernel, and every thread is filtered" {
	sandgauge audit gvisor --binary "$SANDGAUGE_RUNSC" --engine-arg=--platform=systrap --iterations 3 \
		--axes surface,stackability --timeout 300s -o audit.json
	assert_json audit.json '.subject | [.engine, .version != null]' '["gvisor",true]'
	assert_json audit.json '[.axes.surface.primitives[] | select(.result == "reachable").lands_in] | unique' '["engine"]'
	assert_json audit.json '.axes.surface | [.workloads.light.totals.denied, .seccomp.union.unfiltered_threads]' '[0,0]'
}
