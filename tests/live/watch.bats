#!/usr/bin/env bats
load ../lib/common
load ../lib/private_host

# start_target STEP...: it is past its start-up on return.
start_target() {
	launch target "$FIXTURES/watched" say=up "$@"
	await_line target up
}

assert_valid_lines() {
	{ head -n 3 watch.out && tail -n 3 watch.out && grep '"drift":\[{' watch.out | head -n 3; } >lines.jsonl
	assert_valid lines.jsonl
}

status_of() {
	inside grep "^$2:" "/proc/$1/status" | awk '{ print $2 }'
}

@test "ten million calls at a 10 ms interval sum exactly" {
	start_target wait getppid=10000000
	start_watch --json --interval 10ms -p "$(pid_of target)"
	proceed target
	assert_ends watch 0
	assert_watch "$(calls getppid)" 10000000
	assert_watch '[.[].processes[].threads[].syscalls[] | select(.name == "getppid").calls] | add' 10000000
	assert_watch '([.[].sandboxes[].calls] | add) == ([.[].totals.calls] | add)' true
	assert_watch '[length > 10, all(.complete), all(.drift == null), .[-1].sandboxes[0].ended]' '[true,true,true,true]'
	assert_valid_lines
}

# bats test_tags=slow
@test "100,000 children leave exact totals and flat memory" {
	local user kernel
	use_plain_build # ASan holds on to freed memory
	start_target wait children=20000 say=warm wait children=80000 say=done wait
	start_watch --listen 9464 --interval 100ms -p "$(pid_of target)"
	proceed target
	await_line target warm
	wait_for 60 scrape_shows 'syscall_errors_total.*"fchdir"' 20000
	user=$(status_of "$(pid_of watch)" RssAnon) kernel=$(map_kilobytes)
	proceed target
	await_line target "done"
	wait_for 60 scrape_shows 'syscall_errors_total.*"fchdir"' 100000
	assert_equal "$(metric 'syscalls_total.*"exit_group"')" 100000
	assert_equal "$(metric lost_)" 0
	assert_equal "$(metric 'sandbox_threads')" 1
	echo "user $user -> $(status_of "$(pid_of watch)" RssAnon) KiB, kernel $kernel -> $(map_kilobytes) KiB"
	# A leak of 32 bytes a child would show.
	(($(status_of "$(pid_of watch)" RssAnon) - user < 2048))
	(($(map_kilobytes) - kernel < 2048))
}

map_kilobytes() {
	inside grep -rh ^memlock: "/proc/$(pid_of watch)/fdinfo" | awk '{ sum += $2 } END { printf "%d", sum / 1024 }'
}

@test "--all picks sandboxes up as they start, and drops them as they end" {
	local programs
	start_qemu early -S
	start_watch --json --all --interval 50ms
	programs=$(programs_of_watch)
	start_runc "sg-all-$$"
	start_gvisor box
	wait_for 60 watch_shows '[.[].sandboxes[] | select(.began).engine] | sort' '["gvisor","qemu","runc"]'
	assert_equal "$(programs_of_watch)" "$programs"
	inside runc exec "sg-all-$$" /bin/watched getppid=1234
	inside runc kill "sg-all-$$" KILL
	wait_for 60 watch_shows '[.[].sandboxes[] | select(.ended).name]' "[\"sg-all-$$\"]"
	stop_watch
	assert_watch '[.[].processes[] | select(.comm == "watched").syscalls[] | select(.name == "getppid").calls] | add >= 1234' true
	assert_watch '[.[].sandboxes[] | select(.began)] | length' 3
	assert_watch "[.[].sandboxes[] | select(.name == \"box\").pids[]] | any(. == $(inside pgrep -f ^runsc-gofer))" true
	assert_valid_lines
}

programs_of_watch() {
	inside grep -rh ^prog_id "/proc/$(pid_of watch)/fdinfo" | sort -u | wc -l
}

@test "a flood of threads and ioctl numbers costs the neighbour no count" {
	start_sandbox flood wait threads=600 ioctls=50000 say=done wait
	start_sandbox quiet wait ioctls=20 threads=20 getppid=500000 say=done wait
	start_watch --all --listen 9464 --interval 50ms --max-threads 100
	wait_for 60 scrape_shows sandbox_running 2
	proceed flood
	await_line flood "done"
	proceed quiet
	await_line quiet "done"
	wait_for 60 scrape_shows 'syscalls_total.*"getppid"' 500000
	assert_equal "$(metric "sandbox_lost_total.*pid=\"$(child_of quiet)\"")" 0
	assert_equal "$(metric "sandbox_threads.*pid=\"$(child_of quiet)\"")" 21
	assert_equal "$(grep -c "^sandgauge_ioctls_total.*pid=\"$(child_of quiet)\".* 1$" metrics)" 20
	(($(metric "sandbox_lost_total.*pid=\"$(child_of flood)\"") > 40000))
	assert_equal "$(grep -c "^sandgauge_ioctls_total.*pid=\"$(child_of flood)\"" metrics)" 33
}

@test "against a baseline each novelty is reported once, with its thread, and the run exits 1" {
	inside sandgauge trace -o base.json -- "$FIXTURES/watched" say=up name=x getppid=1 wait </dev/null
	start_target wait name=worker getppid=5 getuid=2 ioctls=1 filter getuid=3 say=first wait getuid=1 ioctls=1
	start_watch --json --interval 20ms --baseline base.json -p "$(pid_of target)"
	proceed target
	wait_for 60 watch_shows "$(calls getuid)" 5
	proceed target
	assert_ends watch 1
	assert_watch '[.[].drift[] | select(.kind != "argument") | [.kind, .request // .name]] | sort' \
		'[["denial","getuid"],["filter",null],["ioctl","0x7e570001"],["syscall","getuid"],["syscall","ioctl"]]'
	assert_watch '[.[].drift[] | [.tid, .comm]] | unique' "[[$(pid_of target),\"worker\"]]"
	assert_valid_lines
}

@test "the run that made the baseline is no drift, filter and all" {
	inside sandgauge trace -o base.json -- "$FIXTURES/watched" filter ioctls=3
	run -0 inside sandgauge watch --baseline base.json -- "$FIXTURES/watched" filter ioctls=3
	assert_contains "${lines[-1]}" "no drift"
	run -1 inside sandgauge watch --baseline base.json -- "$FIXTURES/watched" filter filter ioctls=3
	assert_contains "$output" "drift: seccomp filter added, now 2 by thread"
	run -1 inside sandgauge watch --baseline base.json --max-keys 2 -- "$FIXTURES/watched" ioctls=3
	assert_contains "$output" "drift: 1 count lost"
}

@test "a denial that the baseline had is no drift, and raises no alert" {
	inside sandgauge trace -o base.json -- "$FIXTURES/watched" filter getuid=1
	run -0 inside sandgauge watch --baseline base.json --textfile out.prom -- "$FIXTURES/watched" filter getuid=3
	assert_equal "$(grep -o '^sandgauge_[a-z]*_denials_total{syscall="getuid"' out.prom)" 'sandgauge_syscall_denials_total{syscall="getuid"'
	run -1 inside sandgauge watch --baseline base.json -- "$FIXTURES/watched" getuid=1
	assert_contains "$output" "drift: new syscall getuid"
}

@test "new io_uring operations and arguments are drift, by the lines that diff gives and takes" {
	local steps=("$FIXTURES/watched" uring=3 socket=2)
	inside sandgauge trace -o base.json -- "$FIXTURES/watched" uring=0 socket=1
	inside sandgauge trace -o new.json -- "${steps[@]}"
	run -1 sandgauge diff base.json new.json -o diff.json
	run -1 inside sandgauge watch --baseline base.json -o watch.out --json -- "${steps[@]}"
	assert_watch '[.[].drift[] | [.kind, .accept]] | sort' \
		'[["argument","syscall socket(AF_INET,SOCK_DGRAM,0)"],["io_uring","syscall io_uring:IORING_OP_FSYNC"]]'
	jq -r '.drift[].accept' watch.out >accepted.txt
	sandgauge diff base.json new.json --accept accepted.txt
	inside sandgauge watch --json --baseline base.json --accept diff.json -- "${steps[@]}" >watch.out
	assert_watch '[([.[].drift[]] | length), ([.[].accepted[]] | length)]' '[0,2]'
	assert_valid_lines
}

@test "accepting a denial does not accept the call, and an old baseline says nothing of arguments" {
	inside sandgauge trace --json -- "$FIXTURES/watched" name=x socket=1 |
		jq 'del(.. | .arguments?)' >base.json
	printf '\xef\xbb\xbfSyscall denied:getuid # reviewed\r\n\r\nlayer added-filter\r\n' >accepted.txt
	run -0 inside sandgauge watch --baseline base.json --accept accepted.txt -- "$FIXTURES/watched" filter socket=2 getuid=1
	assert_contains "$output" "accepted: denied syscall getuid"
	assert_contains "$output" "no baseline for drift of the kind 'argument'"
	run -1 inside sandgauge watch --baseline base.json --accept accepted.txt -- "$FIXTURES/watched" getuid=1
	run -2 inside sandgauge watch --accept accepted.txt -- true
	assert_contains "$output" "--accept needs --baseline"
}

@test "--learn takes the first calls for normal, and a stopped service exits 0" {
	start_target ticker=5 wait getuid=1 wait
	start_watch --json --interval 50ms --learn 1s -p "$(pid_of target)"
	wait_for 60 watch_shows '.[-1].sandboxes[0].learning' false
	proceed target
	wait_for 60 watch_shows '[.[].drift[].name] | any(. == "getuid")' true
	stop_watch
	assert_watch '[.[].drift[].name] - ["read"]' '["getuid"]'
}

@test "a run that ends while it still learns does not say that there was no drift" {
	run -0 inside sandgauge watch --learn 1h -- true
	assert_contains "${lines[-1]}" "drift unknown"
}

@test "a command's own status is passed on" {
	run -7 inside sandgauge watch -- sh -c 'exit 7'
	assert_contains "${lines[-1]}" "Watched 1 sandbox"
}

@test "INT, TERM and HUP each give the last interval" {
	local signal
	start_target wait getppid=7 say=INT wait getppid=7 say=TERM wait getppid=7 say=HUP wait
	for signal in INT TERM HUP; do
		start_watch --json --interval 1h -p "$(pid_of target)"
		proceed target
		await_line target "$signal"
		stop_watch "$signal"
		assert_watch "$(calls getppid)" 7
	done
}

@test "a reader that leaves, or a full disk, is an error" {
	start_target wait
	run -3 inside bash -c "set -o pipefail; sandgauge watch --json --interval 10ms -p $(pid_of target) | head -n 1"
	assert_contains "$output" "Broken pipe"
	run -3 inside bash -c "sandgauge watch -d 10ms -p $(pid_of target) >/dev/full"
	assert_contains "$output" "No space left"
}

@test "a blocked output stalls neither the counting nor the metrics, and still adds up" {
	start_target wait children=30000 getppid=4321 say=done wait
	mkfifo pipe
	launch holder bash -c 'exec sleep infinity <pipe'
	start_watch --json --interval 10ms --listen 9464 -p "$(pid_of target)" -o pipe
	proceed target
	wait_for 240 scrape_shows 'syscalls_total.*"getppid"' 4321
	proceed target
	cat pipe >all
	assert_ends watch 0
	mv all watch.out
	assert_watch "[($(calls fchdir)), ($(calls getppid)), all(.complete), any(.intervals > 1)]" '[30000,4321,true,true]'
	assert_valid_lines
}

@test "TERM ends a watch whose reader is stalled, whether or not the watch is over" {
	local ending
	start_target ticker=1 wait
	mkfifo pipe
	launch holder bash -c 'exec sleep infinity <>pipe'
	# A pipe that nobody holds open forgets what was written to it.
	wait_for 60 inside test "/proc/$(pid_of holder)/fd/0" -ef pipe
	dd if=/dev/zero of=pipe bs=4096 oflag=nonblock conv=nocreat 8<>pipe 2>/dev/null || true
	start_watch --json --interval 10ms --textfile out.prom -p "$(pid_of target)" -o pipe
	launch over bash -c "exec sandgauge watch -d 10ms --textfile over.prom -p $(pid_of target) &>pipe"
	wait_for 60 test -s over.prom
	for ending in watch over; do
		inside kill -TERM "$(pid_of $ending)"
	done
	assert_ends watch 3
	assert_ends over 3
	assert_contains "$(<watch.err)" "the reader is stalled"
	grep -q ^sandgauge_syscalls_total out.prom
}

@test "-o is written where only root's capabilities reach" {
	mkdir -m 700 theirs
	chown 65534 theirs
	inside sandgauge watch -o theirs/out.json --textfile theirs/out.prom -- "$FIXTURES/watched" getppid=3
	assert_json theirs/out.json '.syscalls[] | select(.name == "getppid").calls' 3
	grep -q '"getppid".* 3$' theirs/out.prom
	assert_equal "$(echo theirs/*)" "theirs/out.json theirs/out.prom"
}

@test "each thread keeps only the capabilities that it needs, and a command keeps its own" {
	local tid found=""
	start_watch --all --listen 9464 --textfile out.prom
	for tid in $(inside ls "/proc/$(pid_of watch)/task"); do
		found+="$(status_of "$tid" Name)=$(status_of "$tid" CapPrm | sed 's/^0*//') "
		assert_equal "$(status_of "$tid" CapBnd)/$(status_of "$tid" NoNewPrivs)" 0000000000000000/1
	done
	assert_equal "$(xargs -n 1 <<<"$found" | sort | xargs)" "finder=80004 metrics= output= sandgauge=8000000000 textfile="
	run -0 inside sandgauge watch -o /dev/null -- grep -E 'CapEff|NoNewPrivs' /proc/self/status
	assert_equal "$output" "$(grep -E 'CapEff|NoNewPrivs' /proc/self/status)"
}

@test "KVM exits are counted by reason" {
	need_kvm
	start_qemu vm -accel kvm -S
	start_watch --json --interval 50ms -p "$(pid_of vm)"
	echo cont 1<>vm.in
	wait_for 120 watch_shows '[.[].kvm_exits[] | select(.name == "KVM_EXIT_IO").count] | add > 10' true
	stop_watch
	assert_watch '.[0].sandboxes[0] | [.engine, .name]' '["qemu","vm"]'
}

@test "--calls-only shows nothing as zero that it did not measure" {
	inside sandgauge watch --calls-only --json --textfile out.prom -- "$FIXTURES/watched" filter getuid=2 >watch.out
	assert_watch '.[-1].sandboxes[0] | [.errors, .denied]' '[null,null]'
	assert_lacks "$(<out.prom)" denials
	assert_valid_lines
}

@test "a baseline is read as people save it" {
	local file
	inside sandgauge trace -o base.json -- "$FIXTURES/watched" getppid=1
	{ printf '\xef\xbb\xbf' && cat base.json; } >bom.json
	sed 's/$/\r/' base.json >crlf.json
	iconv -t UTF-16 base.json >utf16.json
	gzip -c base.json >base.json.gz
	jq -S '.unknown = [1]' base.json >"ma référence.json"
	for file in bom.json crlf.json utf16.json base.json.gz "ma référence.json"; do
		run -1 inside sandgauge watch --json --baseline "$file" -- "$FIXTURES/watched" getppid=1 getuid=1
		assert_equal "$(jq -cs '[.[].drift[].name]' <<<"$output")" '["getuid"]'
	done
}
