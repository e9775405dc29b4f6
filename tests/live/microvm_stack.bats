# --stack boots QEMU once for each layer.
# bats file_tags=slow
load ../lib/common
load ../lib/audit
load ../lib/axes

setup() {
	need_qemu
	audit_setup
}

teardown() { audit_teardown; }

@test "--stack: QEMU works inside each layer that it lacks" {
	need_layer_off user-ns cap-drop
	stackability qemu --stack
	assert_layer seccomp pass observed
	assert_layer user-ns stack-redeploy measured
	assert_layer cap-drop stack-redeploy measured
	assert_json "$DOC" .axes.stackability.combined.result '"worked"'
	assert_equal "$(ls -A "$SANDGAUGE_RUN_DIR")" ""
}
