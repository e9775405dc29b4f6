# For the tests of `report` and `diff`. Load it after common.

# An audit that qualifies on every question.
CLEAN=$SAMPLES/report/clean.json
# Markup, a pipe, quotes and a terminal escape. It fits in a thread's name.
HOSTILE=$'<b>|"\e[1m*x*`&'

# edited NAME FILTER: writes the clean audit, through a jq filter, to NAME.json.
edited() {
	jq "$2" "$CLEAN" >"$1.json"
}

# Writes the clean audit's parts to trace.json and seccomp.json.
split_clean() {
	edited trace .axes.surface.workloads.light
	edited seccomp .axes.surface.seccomp
}

# hostile FILE NAME: the document with $HOSTILE in every string that it can stand in.
hostile() {
	jq --arg text "$HOSTILE" '
		walk(if type == "object" then
			with_entries(if (.key | IN("name", "comm", "id", "version", "kernel", "reason",
					"detail", "family", "headline", "text", "evidence", "because",
					"message", "when", "caveat")) and (.value | type) == "string"
				then .value = $text + .value[:12] else . end)
		else . end)' "$1" >"$2.json"
}

# many_threads COUNT NAME: a trace of that many threads, of 40 names, with ten syscalls each.
many_threads() {
	/usr/bin/python3 "$ROOT/tests/lib/many_threads.py" "$1" >"$2.json"
}

# assert_hostile_is_text FILE: a reader sees $HOSTILE as it was, with the escape spelled out.
assert_hostile_is_text() {
	local text
	case $1 in
	*.txt) text=$(<"$1") ;;
	*) text=$(/usr/bin/python3 "$ROOT/tests/lib/rendered_text.py" "$1") || return ;;
	esac
	assert_lacks "$(<"$1")" $'\e'
	assert_contains "$text" "${HOSTILE/$'\e'/\\x1b}"
	# Every copy is whole: none lost its tag, its pipe or its stars to the format.
	assert_equal "$(grep -o -F '<b>|"' <<<"$text" | wc -l)" "$(grep -o -F '[1m*x*' <<<"$text" | wc -l)"
}
