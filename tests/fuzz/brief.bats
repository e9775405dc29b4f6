# Each fuzzer on its seeds, which include every past find, and then on a fixed series of mutations.
load ../lib/common

# fuzz_each BUILD OPTIMIZATION FUZZER-OPTION...
fuzz_each() {
	local source name
	need_program clang
	make -s -C "$ROOT" -j"$(nproc)" fuzzers FUZZ_BUILD="$1" FUZZ_OPTIMIZATION="$2"
	for source in "$BATS_TEST_DIRNAME"/*.c; do
		name=$(basename "$source" .c)
		compgen -G "$BATS_TEST_DIRNAME/seeds/$name/*" >/dev/null || fail "$name has no seeds"
		mkdir "$BATS_TEST_TMPDIR/$name"
		run "$ROOT/$1/fuzzers/$name" -seed=1 -timeout=60 "${@:3}" \
			-artifact_prefix="$ROOT/$1/$name-" "$BATS_TEST_TMPDIR/$name" "$BATS_TEST_DIRNAME/seeds/$name"
		((status == 0)) || fail "$name: $(tail -n 60 <<<"$output")"
		echo "#   $name: ${lines[-1]}" >&3
	done
}

# An optimized build would take longer than all these runs.
@test "every fuzzer has seeds, and survives them and a brief run" {
	fuzz_each build/fuzz-brief -O0 -runs=20000 -max_total_time=2
}

# bats test_tags=release
@test "every fuzzer survives half a minute" {
	fuzz_each build/fuzz -O1 -max_total_time=30
}
