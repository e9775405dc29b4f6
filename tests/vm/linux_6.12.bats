load ../lib/common
load ../lib/vm

setup() {
	need_vm
	need_kernel 6.12
}

@test "Linux 6.12 passes the kernel tests, while it is locked down for integrity" {
	kernel_tests 6.12 --append lockdown=integrity -- "$INSIDE/lockdown.bats"
}

# bats test_tags=release
@test "Linux 6.12 passes the other tracer, seccomp and audit tests" {
	other_live_tests 6.12
}
