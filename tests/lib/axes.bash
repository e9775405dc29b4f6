# For the tests of the surface and leakage axes:  load ../lib/common; load ../lib/axes

setup() {
	need_root
}

teardown() {
	end_started
}

# measured NAME ARGUMENT...: sets $AUDIT to the document, which is only for reading. The audit runs
# once for all the files of a tools/test that ask with the same arguments.
measured() {
	local sum
	sum=$(cksum <<<"$*")
	AUDIT=${SANDGAUGE_TEST_SHARED:-$BATS_RUN_TMPDIR}/$1-${sum% *}.json
	{
		flock 8
		[[ -e $AUDIT ]] || sandgauge audit "${@:2}" --axes surface,leakage -o "$AUDIT" 8>&-
	} 8>"$AUDIT.lock"
}

# behind PREFIX [ARGUMENT...]: audits this machine as seen through a prefix, into $AUDIT.
behind() {
	AUDIT=$BATS_TEST_TMPDIR/audit.json
	start sleep 600
	sandgauge audit --exec "$1" -p "$STARTED" --axes surface,leakage --iterations 3 \
		-o "$AUDIT" "${@:2}"
}

need_runc() {
	need_root
	need_program runc
}

need_gvisor() {
	need_root
	need_program runsc
}

need_qemu() {
	need_root
	need_program "qemu-system-$(uname -m)"
	[[ -z ${SANDGAUGE_TEST_VM:-} ]] || skip "an emulator within an emulator is too slow"
	"$ROOT/tools/fetch-kernel" >/dev/null || unavailable "no guest kernel could be fetched"
}

# assert_primitive ID 'RESULT BLOCKED_BY LANDS_IN'
assert_primitive() {
	assert_json "$AUDIT" ".axes.surface.primitives[] | select(.id == \"$1\") |"'
		"\(.result) \(.blocked_by) \(.lands_in)"' "\"$2\""
}

# assert_facts RESULT ID...
assert_facts() {
	local id
	for id in "${@:2}"; do
		assert_json "$AUDIT" ".axes.leakage | (.probes + .extra)[] | select(.id == \"$id\").result" "\"$1\""
	done
}

# fact ID KEY
fact() {
	jq -r --arg id "$1" --arg key "$2" \
		'.axes.leakage | (.probes + .extra)[] | select(.id == $id)[$key]' "$AUDIT"
}
