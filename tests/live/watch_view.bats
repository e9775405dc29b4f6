#!/usr/bin/env bats
load ../lib/common
load ../lib/private_host

setup() {
	open_host
	need_program tmux
	launch busy "$FIXTURES/watched" name=zebra ticker=2 say=up wait filter getuid=3 ioctls=1 wait
	launch calm "$FIXTURES/watched" $'name=ant\e[2J\xff' say=up wait
	await_line busy up
	await_line calm up
	terminal -f /dev/null new-session -d -x 100 -y 30 'env PS1=prompt: bash --norc --noediting' 3>&-
	type_line 'stty -g >before'
}

teardown() {
	close_host
}

terminal() {
	inside env -u TMUX SHELL=/bin/sh tmux -S /run/tmux "$@"
}

type_line() {
	terminal send-keys -l "$1"
	terminal send-keys Enter
}

shows() {
	terminal capture-pane -p >screen
	grep -qE -- "$1" screen
}

await() {
	wait_for 60 shows "$1" || fail "$(<screen)"
}

row_is() {
	shows . && sed -n "$1p" screen | grep -q "$2"
}

modes_are() {
	[[ $(terminal display -p '#{alternate_on} #{cursor_flag} #{wrap_flag}') == "$1" ]]
}

open_view() {
	type_line "clear; sandgauge watch --interval 100ms -p $(pid_of busy),$(pid_of calm) $*"
	await '2 sandboxes'
	modes_are "1 0 0"
}

signal_view() {
	inside kill "-$1" "$(inside pgrep -x sandgauge)"
}

assert_restored() {
	wait_for 60 modes_are "0 1 1"
	await '^prompt:$'
	rm -f after
	type_line 'stty -g >after'
	wait_for 60 test -s after
	cmp before after
}

@test "it shows sandboxes, threads, calls, denials and drift, with names escaped" {
	open_view --learn 100ms
	await '^ *[0-9]+ zebra +[1-9][0-9,]* .* none +(getpgid|clock_nanosleep)'
	await '^(getpgid|clock_nanosleep) +[1-9]'
	await 'ant\\x1b\[2J\\xff'
	wait_for 60 eval '! shows learning'
	proceed busy
	await 'getuid +3$'
	await 'Z (new|denied) (syscall|ioctl) .* by thread'
	await 'zebra .* 3 +2 DRIFT'
	terminal send-keys q
	assert_restored
	await 'drift: denied syscall getuid'
	await '^Watched 2 sandboxes'
}

@test "it sorts and selects" {
	open_view
	wait_for 60 row_is 3 zebra
	terminal send-keys n
	wait_for 60 row_is 3 ant
	terminal send-keys r
	wait_for 60 row_is 3 zebra
	await 'by name, reversed'
	terminal send-keys Down Down
	await 'select \(ant'
	run ! shows getpgid
	terminal send-keys k
	await getpgid
}

@test "it survives any size" {
	local size
	open_view
	for size in '20 5' '1 1' '200 60' '60 12'; do
		terminal resize-window -x "${size% *}" -y "${size#* }"
		((${size#* } < 6)) || wait_for 60 row_is "${size#* }" 'q quit'
	done
	await '2 sandboxes'
}

@test "every way out gives the terminal back" {
	local ending
	type_line 'ASAN_OPTIONS+=:handle_segv=0'
	for ending in q C-c C-\\ TERM HUP SEGV ABRT; do
		open_view
		if [[ $ending == [A-Z][A-Z]* ]]; then signal_view "$ending"; else terminal send-keys "$ending"; fi
		assert_restored
	done
	open_view
	inside kill "$(pid_of busy)" "$(pid_of calm)"
	assert_restored
}

@test "one TERM ends it while the terminal takes no output" {
	local flow=(inside /usr/bin/python3 -IS -c 'import os, sys, termios
termios.tcflow(os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY), getattr(termios, sys.argv[2]))'
		"$(terminal display -p '#{pane_tty}')")
	open_view '; echo $? >status'
	"${flow[@]}" TCOOFF
	signal_view TERM
	wait_for 60 test -s status
	assert_equal "$(<status)" 3
	"${flow[@]}" TCOON
	type_line 'stty -g >after'
	wait_for 60 test -s after
	cmp before after
}

@test "Ctrl-Z gives it back, and fg takes it again" {
	open_view
	terminal send-keys C-z
	assert_restored
	type_line fg
	wait_for 60 modes_are "1 0 0"
	await '2 sandboxes'
	terminal send-keys q
	assert_restored
}
