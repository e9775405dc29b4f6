# bats file_tags=slow
load ../lib/common

@test "the unit tests that use MANY_ROUNDS pass all their rounds without the sanitizers" {
	local source sources
	use_plain_build
	cd "$ROOT"
	mapfile -t sources < <(grep -l MANY_ROUNDS tests/unit/*.c)
	((${#sources[@]} > 0))
	for source in "${sources[@]}"; do
		make -s SANITIZE= "build/${source%.c}"
		"build/${source%.c}"
	done
}
