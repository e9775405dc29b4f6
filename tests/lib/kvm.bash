# For the tests of what a guest asks of KVM. Load it after common and trace.

# make_guest NAME ROUNDS: NAME.elf, which does the load NAME so often. 0 is for ever. $QEMU boots it.
make_guest() {
	as --32 --defsym "${1^^}=1" --defsym "ROUNDS=$2" --defsym VIRTIO=0xfeb00e00 -o "$1.o" "$SAMPLES/kvm_load.s"
	ld -m elf_i386 -Ttext=0x100000 -z noexecstack -o "$1.elf" "$1.o"
	truncate -s 1M "$1.img"
	# shellcheck disable=SC2034,SC2054
	QEMU=(qemu-system-x86_64 -name "$1,debug-threads=on" -M microvm,acpi=off,pic=on -accel kvm -m 16
		-nodefaults -no-reboot -display none -serial "file:$1.out" -kernel "$1.elf"
		-global virtio-mmio.force-legacy=false
		-drive "id=disk,file=$1.img,format=raw,if=none" -device virtio-blk-device,drive=disk)
}

# The same for Firecracker and Cloud Hypervisor. The address is that of Firecracker's first device.
make_pvh_guest() {
	as --64 --defsym "${1^^}=1" --defsym "ROUNDS=$2" --defsym VIRTIO=0xc0001000 --defsym PVH=1 -o "$1.o" "$SAMPLES/kvm_load.s"
	ld -Ttext-segment=0x200000 -z noexecstack -o "$1.elf" "$1.o"
	truncate -s 1M "$1.img"
}

# assert_exits_are_perfs COMMAND...: both count one run of it, in all and for three reasons. Ours goes to $OUT.
assert_exits_are_perfs() {
	need_program perf
	mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
	local reason events=()
	for reason in 0x7b 0x400 0x72; do
		events+=(-e kvm:kvm_exit --filter "exit_reason == $reason")
	done
	sandgauge trace -o "$OUT" -- perf stat -x, -o counts -e kvm:kvm_exit "${events[@]}" -e kvm:kvm_pio -- "$@" </dev/null >serial
	# shellcheck disable=SC2016
	assert_json "$OUT" '.kvm | [([.exits[].count] | add), (("io", "npf", "cpuid") as $name | [.exits[] | select(.reason == $name).count] | add // 0),
		([.devices[] | select(.bus == "pio").count] | add)]' "[$(grep -oE '^[0-9]+' counts | paste -sd,)]"
}

# Of each vCPU in $OUT: its number, and its busiest row in this list as [name, count].
busiest_of_each() {
	echo "[.processes[].threads[] | select(.kvm) | [.vcpu, (.kvm.$1 | max_by(.count) | .name // .reason // .address, .count)]] | sort"
}
