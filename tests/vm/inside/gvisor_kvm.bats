#!/usr/bin/env bats
# gVisor on its KVM platform. tests/vm/kvm.bats runs this in the test VM.

load ../../lib/common
load ../../lib/trace
load ../../lib/oci

@test "the host sees KVM_RUN and none of the guest's calls, and the Sentry is no microVM" {
	start_container . "$SANDGAUGE_RUNSC" --platform=kvm --network=none --ignore-cgroups
	attach -p "$TARGET"
	"${RUNTIME[@]}" exec "$NAME" /bin/known_calls getppid 300
	interrupt
	assert_json "$OUT" '[.totals.denied, any(.ioctls[]; .name == "KVM_RUN"), any(.syscalls[]; .name == "getppid")]' \
		'[0,true,false]'
	sandgauge list -o list.json
	assert_json list.json "[.sandboxes[] | select(.pid == $TARGET) | [.engine, .class, .name]]" \
		"[[\"gvisor\",\"userspace-kernel\",\"$NAME\"]]"
}

@test "in an audit, no primitive lands in the host's kernel, and every thread is filtered" {
	sandgauge audit gvisor --binary "$SANDGAUGE_RUNSC" --engine-arg=--platform=kvm --iterations 3 \
		--axes surface --timeout 600s -o audit.json
	assert_json audit.json '[.axes.surface.primitives[] | select(.result == "reachable").lands_in] | unique' '["engine"]'
	assert_json audit.json '.axes.surface | [.workloads.light.totals.denied, .seccomp.union.unfiltered_threads]' '[0,0]'
}
