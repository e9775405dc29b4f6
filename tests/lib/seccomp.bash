# For the tests of `seccomp` and `profile`. The document is always left in $DOC.

# make_filters [MACHINE]: the raw filters of seccomp_filters.py, in the current directory.
make_filters() {
	/usr/bin/python3 "$ROOT/tests/lib/seccomp_filters.py" . "$@"
	DOC=$PWD/seccomp.json
}

survey() {
	sandgauge seccomp -o "$DOC" "$@"
}

# assert_when CEILING CALL CONDITION
assert_when() {
	assert_json "$DOC" ".ceilings[$1].conditional[] | select(.name == \"$2\").when" "\"$3\""
}

# assert_allows CEILING CALL true|false
assert_allows() {
	assert_json "$DOC" ".ceilings[$1].allowed | any(. == \"$2\")" "$3"
}

# assert_actions FILE [--OPTION=VALUE]...: standard input has lines of "CALL -> ACTION", for x86_64.
assert_actions() {
	local line tests=() expected=()
	while read -r line; do
		tests+=("--test=${line% -> *}")
		expected+=("\"${line#* -> }\"")
	done
	survey --arch x86_64 "$@" "${tests[@]}"
	assert_json "$DOC" '[.tests[].results[0].action]' "[$(IFS=, && echo "${expected[*]}")]"
}
