# tools/check-includes, on small trees of our own.
load ../lib/common

# source_file PATH INCLUDED
source_file() {
	mkdir -p "$BATS_TEST_TMPDIR/adapters" "$BATS_TEST_TMPDIR/user/${1%/*}"
	echo "#include \"$2\"" >"$BATS_TEST_TMPDIR/user/$1"
}

@test "a folder may include one above it, and not one below" {
	source_file report/a.c model/b.h
	"$ROOT/tools/check-includes" "$BATS_TEST_TMPDIR"
	source_file base/c.c host/d.h
	run -1 "$ROOT/tools/check-includes" "$BATS_TEST_TMPDIR"
	[[ $output == "user/base/c.c must not include host/" ]]
}

@test "a report may name no axis" {
	source_file report/a.c axes/surface/summary.h
	run -1 "$ROOT/tools/check-includes" "$BATS_TEST_TMPDIR"
}

@test "two folders may not include each other" {
	source_file upstream/a.c upstream/feeds/b.h
	source_file upstream/feeds/b.c upstream/a.h
	run -1 "$ROOT/tools/check-includes" "$BATS_TEST_TMPDIR"
	[[ $output == *loop* ]]
}
