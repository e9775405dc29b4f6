# Firecracker and Cloud Hypervisor themselves:  load common; load microvm; load real_vmm
# No distribution has them, so their paths come from the environment:
#   SANDGAUGE_FIRECRACKER        the program, with its release's jailer, seccompiler-bin and
#                                seccomp-filter file beside it, named as in the release's archive
#   SANDGAUGE_CLOUD_HYPERVISOR   the program

KERNEL_ARGUMENTS='console=ttyS0 quiet cryptomgr.notests i8042.noaux i8042.nomux i8042.dumbkbd'

# need_release VARIABLE
need_release() {
	[[ -x ${!1:-} ]] || skip "$1 does not name the program, which no distribution has"
	[[ -w /dev/kvm ]] || skip "this machine has no /dev/kvm"
}

# beside_firecracker NAME: jailer gives .../jailer-v1.14.1-x86_64.
beside_firecracker() {
	local name=${SANDGAUGE_FIRECRACKER##*/}
	echo "${SANDGAUGE_FIRECRACKER%/*}/$1${name#firecracker}"
}

# write_guest COMMANDS: a guest that prints "up", and then runs those in busybox's shell.
write_guest() {
	mkdir -p guest/dev
	cp "$(command -v busybox)" guest/
	[[ -e guest/dev/console ]] || mknod guest/dev/console c 5 1
	printf '%s\n' '#!/busybox sh' 'echo up' "$1" >guest/init
	chmod 755 guest/init
	(cd guest && find . | cpio --quiet -o -H newc) >initramfs
}

# Each sets VMM to the command that boots that guest, with its serial port on standard output.
use_firecracker() {
	need_release SANDGAUGE_FIRECRACKER
	jq -n --arg kernel "$GUEST_KERNEL/vmlinux" --arg arguments "$KERNEL_ARGUMENTS reboot=k" \
		'{drives: [], "machine-config": {vcpu_count: 1, mem_size_mib: 256}, "boot-source":
		{kernel_image_path: $kernel, initrd_path: "initramfs", boot_args: $arguments}}' >vm.json
	VMM=("$SANDGAUGE_FIRECRACKER" --id box --api-sock box --config-file vm.json)
}

use_cloud_hypervisor() {
	need_release SANDGAUGE_CLOUD_HYPERVISOR
	VMM=("$SANDGAUGE_CLOUD_HYPERVISOR" --api-socket box --kernel "$GUEST_KERNEL/vmlinux"
		--initramfs initramfs --cmdline "$KERNEL_ARGUMENTS" --memory size=256M --serial tty --console off)
}

# Starts $VMM as $STARTED, with a guest that goes on printing, and returns once that is up.
boot() {
	write_guest 'while /busybox sleep 0.2; do echo tick; done'
	start "${VMM[@]}" </dev/null >serial 2>&1
	wait_for 60 guest_is_up_or_gone
	grep -q '^up' serial || fail "$(<serial)"
}

guest_is_up_or_gone() {
	sleep 0.5
	grep -q '^up' serial || [[ ! -d /proc/$STARTED ]]
}

# assert_counts_are_straces LAST-COMMAND: both count one whole run of $VMM, which goes to run.json.
# strace leaves out the calls that never return, and the few that its own child makes before the exec.
assert_counts_are_straces() {
	write_guest "/busybox $1 -f"
	sandgauge trace -o run.json -- strace -f -c -o strace.txt "${VMM[@]}" </dev/null >serial
	grep -q '^up' serial || fail "$(<serial)"
	keep run.json strace.txt
	awk '$1 ~ /^[0-9.]+$/ && $NF != "total" { printf "{\"%s\": %d}\n", $NF, $4 }' strace.txt >theirs.json
	assert_equal "$(jq -c --slurpfile theirs theirs.json '($theirs | add) as $theirs |
		[.processes[] | select(.comm != "strace")] | ([.[].threads[]] | length) as $threads |
		([.[].syscalls[] | {(.name): .calls}] | add) as $ours |
		[$theirs + $ours | keys[] | ($ours[.] // 0) - ($theirs[.] // 0)] |
		[length > 20, min >= 0, add <= $threads + 8]' run.json)" '[true,true,true]'
}

# Leaves copies in $SANDGAUGE_KEEP, if that is set. tests/samples/engines is renewed from them.
keep() {
	local file
	for file in ${SANDGAUGE_KEEP:+"$@"}; do
		cp "$file" "$SANDGAUGE_KEEP/${BATS_TEST_NAME#test_}.$file"
	done
}
