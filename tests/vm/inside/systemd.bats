# The unit as it is shipped, with all its confinement, under a systemd that has no other service.
load ../../lib/common
load ../../lib/private_host

UNITS=/run/test-units

open_host() {
	cd "$BATS_TEST_TMPDIR" || return
	install "$SANDGAUGE" /usr/local/bin/
	mkdir -p $UNITS/sandgauge-watch.service.d
	cp "$ROOT/docs/deploy/sandgauge-watch.service" $UNITS
	echo '[Unit]' | tee $UNITS/{sysinit,basic,shutdown}.target >/dev/null
	printf '[Service]\nStandardOutput=append:%s\n' "$PWD/watch.out" >$UNITS/sandgauge-watch.service.d/log.conf
	start unshare --pid --fork --kill-child --mount-proc --cgroup \
		env container=test SYSTEMD_UNIT_PATH=$UNITS /lib/systemd/systemd --unit=basic.target >systemd.log 2>&1
	wait_for 20 pgrep -P "$STARTED"
	# shellcheck disable=SC2034 # for `inside`
	HOST_INIT=$(pgrep -P "$STARTED")
	wait_for 20 inside systemctl -q is-active basic.target
}

unit() {
	inside systemctl show --value -p "$1" sandgauge-watch
}

@test "a unit's ceiling is that of the filters which systemd installs for it" {
	local name shape='.ceilings[0] | [.allowed, [.conditional[] | [.name, .when]], .denied, .unknown_numbers]'
	cp "$SAMPLES/seccomp/hardened.service" $UNITS
	sandgauge trace -o trace.json -- sleep 0.01
	{ sandgauge profile trace.json --format systemd && echo 'ExecStart=/bin/sleep 600'; } >$UNITS/traced.service
	for name in hardened traced; do
		inside systemctl start $name
		wait_for 20 inside pgrep -x sleep
		sandgauge seccomp -p "$(pgrep -P "$HOST_INIT" -x sleep)" -o live.json
		sandgauge seccomp $UNITS/$name.service -o file.json
		assert_json live.json "$shape" "$(gojq -c "$shape" file.json)"
		inside systemctl stop $name
	done
}

@test "it finds and counts sandboxes as a user of its own, reports drift, and stops cleanly" {
	echo 'SANDGAUGE_WATCH_OPTIONS=--learn 1s --interval 200ms --listen 9464' >/etc/default/sandgauge-watch
	start_runc box
	start_gvisor guest
	launch vm "$FIXTURES/watched" vm say=up wait getuid=55 wait
	await_line vm up
	inside systemctl start sandgauge-watch
	wait_for 20 scrape_shows 'sandbox_running' 3 || fail "$(cat watch.out systemd.log)"
	assert_equal "$(metric 'sandbox_info.*sandbox="box".*engine="runc"')" 1
	assert_equal "$(metric 'sandbox_info.*sandbox="guest".*engine="gvisor"')" 1
	assert_equal "$(metric unreadable_processes)" 0

	inside cat "/proc/$(unit MainPID)/status" >status
	grep -qP '^Seccomp:\t2' status
	grep -qP '^Uid:\t[1-9]' status

	wait_for 20 scrape_shows sandbox_learning 0
	proceed vm
	wait_for 20 scrape_shows 'syscalls_total.*syscall="getuid"' 55
	wait_for 20 grep -q getuid watch.out
	inside systemctl stop sandgauge-watch
	assert_equal "$(unit Result) $(unit NRestarts)" "success 0"
}
