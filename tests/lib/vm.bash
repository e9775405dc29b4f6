# For bats files that boot the test VM:  load ../lib/common; load ../lib/vm

export INSIDE=$ROOT/tests/vm/inside
LIVE_VM=(--kvm --append syscall.x32=y --timeout 3600)

need_vm() {
	need_root
	need_program qemu-system-x86_64 modprobe cpio zstd xz
	[[ $(uname -m) == x86_64 ]] || skip "the test VM needs an x86-64 host"
}

# need_kernel SERIES: Debian 12 has 6.1 and 6.12, and other distributions need not.
need_kernel() {
	grep -qx VERSION_CODENAME=bookworm /etc/os-release ||
		"$ROOT/tools/fetch-kernel" --full --series "$1" >/dev/null ||
		skip "this distribution has no $1 kernel"
}

# vm_run [OPTION]... [--] COMMAND...: see tools/vm-run.
vm_run() {
	"$ROOT/tools/vm-run" --env "SANDGAUGE_PATIENCE=${SANDGAUGE_VM_PATIENCE:-20}" "$@" 3>&-
}

# vm_bats [OPTION]... -- [BATS OPTION]... FILE...: runs bats files in one boot of the VM, and shows
# each result as a comment.
vm_bats() {
	local options tap=$BATS_TEST_TMPDIR/vm.tap status=0 documents
	documents=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	options=(--share "$documents" --env "TO_VALIDATE=$documents")
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	# A bats within bats must not find the outer one's internals first.
	PATH=${PATH//"$BATS_LIBEXEC:"/} vm_run "${options[@]}" -- \
		bats --tap --timing --print-output-on-failure "$@" >"$tap" 2>&1 || status=$?
	sed -nE 's/^(not )?ok [0-9]+/#   in the VM: \1ok/p' "$tap" >&3
	if ! tap_is_whole_and_green "$tap" || ((status != 0)); then
		grep -v '^ok' "$tap" >&2
		fail "bats in the VM failed (status $status)" || return
	fi
	[[ -z $(ls "$documents") ]] || assert_valid "$documents"/*/*
}

# kernel_tests SERIES [OPTION]... -- [FILE]...: the live tests tagged `kernel`, and then these files.
kernel_tests() {
	local options=(--kernel "$1" "${LIVE_VM[@]}") files
	shift
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	mapfile -t files < <(grep -lE '^# bats .*tags=(.*,)?kernel' "$ROOT"/tests/live/*.bats)
	vm_bats "${options[@]}" -- --filter-tags kernel "${files[@]}" "${@:2}"
}

# other_live_tests SERIES: less those tagged `heavy`, which are too slow for emulation.
other_live_tests() {
	vm_bats --kernel "$1" "${LIVE_VM[@]}" -- --filter-tags '!kernel,!heavy' \
		"$ROOT"/tests/live/{trace,seccomp,audit}*.bats
}

# Every planned test reported, none failed, and not all were skipped.
tap_is_whole_and_green() {
	awk '/^1\.\.[0-9]+$/ { planned = substr($0, 4) + 0 }
		/^not ok / { failed++ }
		/^ok / { if (/ # skip/) skipped++; else passed++ }
		END { printf "#   in the VM: %d passed, %d failed, %d skipped, of %d\n",
				passed, failed, skipped, planned
			exit failed || !passed || passed + skipped != planned }' "$1" >&3
}
