# What strace users rely on, checked against strace itself.
load ../lib/common
load ../lib/trace

# Prints "name calls errors" from a default summary. strace leaves out calls that never return.
rows() {
	awk '$1 ~ /^[0-9.]+$/ && $NF !~ /^(total|exit|exit_group)$/ { print $NF, $4, (NF == 6 ? $5 : 0) }' "$1" | sort
}

# same_as_strace OPTION... -- COMMAND...
same_as_strace() {
	setarch -R strace -f -c -o theirs "$@" >/dev/null
	setarch -R sandgauge trace -f -c -o ours "$@" >/dev/null
	[[ -n $(rows theirs) ]]
	diff <(rows theirs) <(rows ours)
}

@test "real programs give strace's counts" {
	need_program strace
	same_as_strace -- ls -lR "$ROOT/user"
	same_as_strace -- tar -cf archive.tar -C "$ROOT" bpf
	same_as_strace -- "$FIXTURES/known_tasks" children-in-turn 20
	same_as_strace -- /usr/bin/python3 -ISc 'import json, os; os.listdir("/")'
}

@test "-e selects what it selects in strace" {
	need_program strace
	for set in trace=%file trace=%memory,%process '!mmap,close' trace=/^mm,read desc \
		'trace=?nonesuch,%%stat' trace=openat@64; do
		same_as_strace -e "$set" -- ls -l /
	done
	TRACE_FLAGS='-e trace=getppid' trace_fixture known_calls getppid 3
	assert_json "$OUT" '[.selection, .totals.calls]' '["getppid",3]'
}

@test "the table is strace's to the byte where no time is shown" {
	need_program strace
	need_i386
	for columns in calls,errors,name name,count errors; do
		options=(-c -U "$columns" -S name -e '!exit_group')
		strace "${options[@]}" -o theirs "$FIXTURES/known_calls" other-abis 3
		sandgauge trace "${options[@]}" -o ours "$FIXTURES/known_calls" other-abis 3
		diff theirs ours
	done
}

@test "the timed columns have strace's headings and shape" {
	need_program strace
	for columns in time-percent,total-time,avg-time,calls,errors,name min-time,max-time; do
		strace -c -w -U "$columns" -e nanosleep -o theirs "$FIXTURES/known_calls" sleeps 1
		sandgauge trace -c -w -U "$columns" -e nanosleep -o ours "$FIXTURES/known_calls" sleeps 1
		diff <(head -2 theirs; awk '{ print length }' theirs) <(head -2 ours; awk '{ print length }' ours)
	done
}

@test "-S orders the rows" {
	run -0 sandgauge trace -c -S calls -- "$FIXTURES/known_calls" getppid 99
	assert_contains "${lines[2]}" " 99           getppid"
	run -0 sandgauge trace -c -S errors -- "$FIXTURES/known_calls" unknown-numbers
	assert_contains "${lines[2]}" syscall_999
	run -0 sandgauge trace -c -- "$FIXTURES/known_calls" sleeps 5
	assert_contains "$output" nanosleep
	awk '$1 ~ /^[0-9.]+$/ && $NF != "total" { print $2 }' <<<"$output" | sort -c -r -n
}
