# Each clang writes different BPF, and the oldest kernel's verifier is the hardest to please.
load ../lib/common
load ../lib/vm

setup() {
	need_vm
	need_kernel 6.1
	need_program clang-14 clang-19
}

# with_bpf_of CLANG: the plain build, with only its BPF compiled again, in $BATS_TEST_TMPDIR/CLANG.
with_bpf_of() {
	local build=$BATS_TEST_TMPDIR/$1 object
	mkdir "$build"
	cp -a "$SANDGAUGE_BUILD"/{obj,probes} "$build"
	make -s -C "$ROOT" WERROR=1 BUILD="$build" CLANG="$1"
	for object in "$build"/bpf/*.bpf.o; do
		grep -qa "clang version ${1#clang-}\." "${object%.bpf.o}.full.o"
		holds "$build/sandgauge" "$object"
	done
	"$build/sandgauge" doctor
}

# holds FILE PART
holds() {
	/usr/bin/python3 -c 'import sys
whole, part = (open(name, "rb").read() for name in sys.argv[1:])
sys.exit(part not in whole)' "$@"
}

@test "Linux 6.1 passes the kernel tests, and loads the BPF of clang 14 and of clang 19" {
	with_bpf_of clang-14
	with_bpf_of clang-19
	kernel_tests 6.1 --env "BUILDS=$BATS_TEST_TMPDIR" -- "$INSIDE/compilers.bats"
}

# bats test_tags=release
@test "Linux 6.1 passes the other tracer, seccomp and audit tests" {
	other_live_tests 6.1
}

# bats test_tags=release
@test "clang 14 and clang 19 each compile the whole program without a warning" {
	for clang in clang-14 clang-19; do
		make -s -C "$ROOT" -j"$(nproc)" WERROR=1 BUILD="build/by-$clang" CC="$clang" CLANG="$clang" CFLAGS=-O2
		assert_contains "$(readelf -p .comment "$ROOT/build/by-$clang/sandgauge")" "clang version ${clang#clang-}."
		"$ROOT/build/by-$clang/sandgauge" doctor
	done
}
