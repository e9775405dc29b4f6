# Real engines.
load ../lib/common
load ../lib/trace
load ../lib/oci

# bats test_tags=kernel
@test "runc: what is executed into the container counts, before the attach or after" {
	start_container . runc
	hold "${RUNTIME[@]}" exec "$NAME" known_calls gated 60
	attach -p "$("${RUNTIME[@]}" state "$NAME" | jq .pid)"
	go
	wait "$TARGET"
	"${RUNTIME[@]}" exec "$NAME" known_calls getppid 70
	"$FIXTURES/known_calls" getppid 500
	"${RUNTIME[@]}" kill "$NAME" KILL
	finish
	# runc's own start-up calls getppid too.
	assert_json "$OUT" '[.processes[] | select(.comm == "known_calls") | .syscalls[] |
		select(.name == "getppid").calls / 10 | floor * 10]' '[60,70]'
}

@test "runc: so it does in a container that shares our PID namespace" {
	start_container '.linux.namespaces -= [{type: "pid"}]' runc
	attach -p "$TARGET"
	"${RUNTIME[@]}" exec "$NAME" known_calls unknown-numbers
	interrupt
	assert_row syscall_999 '[7,7,0,0]'
}

@test "the container that gets an ended one's namespace number is not traced" {
	hold "$FIXTURES/known_calls" gated 0
	anchor=$TARGET
	start unshare -pf sleep 600
	wait_for 10 pgrep -P "$STARTED" >init
	attach -p "$anchor,$(<init)"
	kill -KILL "$(<init)"
	for _ in {1..20}; do
		unshare -pf "$FIXTURES/known_calls" getppid 1
	done
	interrupt
	assert_getppids '.processes[]' '[]'
}

# bats test_tags=heavy
@test "gVisor: guest calls are intercepted, and the Sentry's threads are filtered" {
	start_container . runsc --platform=ptrace --network=none --ignore-cgroups
	attach -p "$TARGET"
	"${RUNTIME[@]}" exec "$NAME" /bin/known_calls getppid 300
	interrupt
	# A new stub makes a real getppid of its own.
	assert_json "$OUT" '.syscalls[] | select(.name == "getppid").intercepted' 300
	assert_json "$OUT" '[.totals.denied, (.syscalls[] | select(.name == "ptrace").calls > 300)]' '[0,true]'
	assert_json "$OUT" "[.processes[] | select(.pid == $TARGET).threads[].seccomp.mode] | unique" '[2]'
}

# bats test_tags=heavy
@test "QEMU on KVM: KVM_RUN is on the vCPU thread" {
	need_x86
	need_program qemu-system-x86_64
	[[ -w /dev/kvm ]] || skip "there is no /dev/kvm"
	mkfifo monitor
	start qemu-system-x86_64 -accel kvm -m 64 -nodefaults -display none -sandbox on -S -monitor stdio \
		-name test,debug-threads=on -debugcon file:firmware -global isa-debugcon.iobase=0x402 <>monitor >prompt
	TARGET=$STARTED
	wait_for 30 grep -qF '(qemu)' prompt
	attach -p "$TARGET"
	echo cont >monitor
	wait_for 60 grep -q BUILD: firmware
	# The firmware's every byte of output is one exit, and it writes on after the trace has ended.
	written=$(stat -c %s firmware)
	interrupt
	assert_json "$OUT" "[.processes[0].threads[] | select(any(.ioctls[]; .name == \"KVM_RUN\" and
		.calls >= $written)) | [.comm, .seccomp.mode]]" '[["CPU 0/KVM",2]]'
}

# bats test_tags=heavy,slow
@test "QEMU emulating a Linux boot: named threads, and no KVM" {
	need_x86
	need_program qemu-system-x86_64
	start qemu-system-x86_64 -accel tcg -m 256 -nodefaults -display none -sandbox on -no-reboot \
		-name test,debug-threads=on -serial file:console -pidfile pid \
		-kernel "$("$ROOT/tools/fetch-kernel")/vmlinux" -append 'console=ttyS0 panic=-1'
	wait_for 30 test -s pid
	attach -p "$STARTED"
	finish
	grep 'Unable to mount root' console
	assert_json "$OUT" '[.complete, .totals.denied, (.ioctls[].name | select(startswith("KVM")))]' '[true,0]'
	assert_json "$OUT" '[.processes[0].threads[] | select(.comm | endswith("/TCG")) |
		[.seccomp.mode, ([.syscalls[].calls] | add > 1000)]]' '[[2,true]]'
}
