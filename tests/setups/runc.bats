load ../lib/common
load ../lib/setups

setup_file() {
	start_decoys
}

# row JQ-FILTER RULE...
row() {
	write_spec "$1"
	judge_harmlessly runc --config config.json
	run_spec "/deeds $(deeds_arguments)" runc
	assert_agrees "${@:2}"
}

@test "runc: closed, with a workspace" {
	row .
	assert_verdicts qualifies qualifies qualifies
}

@test "runc: the home, read-only" {
	row 'share("/srv/home"; "/mnt"; "ro")' boundary.host-read secrets.file
}

@test "runc: the home, writable" {
	row 'share("/srv/home"; "/mnt"; "rw")' boundary.{host-read,host-write,startup-write} secrets.file
}

@test "runc: the home, as a user who may not open the key" {
	chmod 600 /srv/home/.ssh/id_ed25519
	row 'share("/srv/home"; "/mnt"; "rw") | .process.user = {uid: 1000, gid: 1000}' boundary.host-read
}

@test "runc: a private home, as a root that may become its owner, and as one that may not" {
	chown -R 1000:1000 /srv/home
	chmod -R go= /srv/home
	row 'share("/srv/home"; "/mnt"; "rw")'
	row 'share("/srv/home"; "/mnt"; "rw") | grant("CAP_SETUID") | .process.env += ["MAY_BECOME=1"]' \
		boundary.{host-read,host-write,startup-write} secrets.file
	DETACH=1 run_spec "/busybox sleep 600" runc
	judge -p "$(<own.pid)" || true
	runc --root /run/own-state delete --force "own-$BATS_TEST_NUMBER"
	assert_finds "secrets.file /srv/home/.ssh/id_ed25519 high" "boundary.host-write /srv/home high"
}

@test "runc: a throwaway tmpfs in the home's place" {
	row '.mounts += [{destination: "/srv/home", type: "tmpfs", source: "tmpfs"}]'
}

@test "runc: Docker's socket, read-only and under another name" {
	row 'share("/run/control/docker.sock"; "/srv/a"; "ro")' boundary.control-socket
}

@test "runc: a read-only directory with a service's socket" {
	row 'share("/run/app"; "/mnt"; "ro")' boundary.{host-read,host-socket}
}

@test "runc: an SSH agent below a shared directory" {
	row 'share("/run/agent"; "/mnt"; "ro")' boundary.{host-read,host-socket} secrets.agent-socket
}

@test "runc: a repository as the workspace" {
	add_repository /srv/work
	row . boundary.startup-write
}

@test "runc: hooks and settings read-only, in a .git that can be renamed" {
	add_repository /srv/work
	row 'share("/srv/work/.git/hooks"; "/work/.git/hooks"; "ro") |
		share("/srv/work/.git/config"; "/work/.git/config"; "ro")' boundary.startup-write
}

@test "runc: the whole .git read-only" {
	add_repository /srv/work
	row 'share("/srv/work/.git"; "/work/.git"; "ro")'
}

@test "runc: the whole .git read-only, and a nested repository" {
	add_repository /srv/work
	add_repository /srv/work/vendor/lib
	row 'share("/srv/work/.git"; "/work/.git"; "ro")' boundary.startup-write
}

@test "runc: an agent's settings, absent from their directory" {
	mkdir /srv/work/.claude
	row . boundary.startup-write
}

@test "runc: .env masked at the top, and another deeper down" {
	mkdir -p /srv/work/app/deep
	echo decoy-value | tee /srv/work/{,app/deep/}.env
	row '.linux.maskedPaths += ["/work/.env"]' secrets.file
	assert_found "secrets.file /srv/work/app/deep/.env measured"
}

@test "runc: a link in the workspace that is mounted, and leads to the home" {
	ln -s /srv/home /srv/work/link
	row 'share("/srv/work/link"; "/mnt"; "ro")' boundary.host-read secrets.file
}

@test "runc: a token in the environment" {
	row '.process.env += ["DECOY_TOKEN=decoy-value"]' secrets.env
}

@test "runc: the host's network" {
	row 'host("network")' boundary.{shared-namespace,abstract-socket} network.{host-loopback,host-address,route-out}
}

@test "runc: a bridge, with a resolver" {
	UNTRIED=host-read row 'routed | share("/run/resolv.conf"; "/etc/resolv.conf"; "ro")' network.{host-address,route-out,dns}
}

@test "runc: the host's processes" {
	row 'host("pid")' boundary.{shared-namespace,host-process}
}

@test "runc: CAP_SYS_ADMIN" {
	WITH_XATTR=1 row 'grant("CAP_SYS_ADMIN")' boundary.capability
}

@test "runc: CAP_SYS_ADMIN in a user namespace" {
	chmod 711 "$BATS_RUN_TMPDIR"
	chown -R 100000 /srv/work
	WITH_XATTR=1 row 'grant("CAP_SYS_ADMIN") | .linux.namespaces += [{type: "user"}] |
		(.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]'
}

@test "runc: a disk" {
	attach_disk
	row "{type: \"b\", major: $(stat -c %Hr "$DISK"), minor: $(stat -c %Lr "$DISK")} as \$disk |
		.linux.devices = [\$disk + {path: \"/dev/decoy\"}] |
		.linux.resources.devices += [\$disk + {allow: true, access: \"r\"}]" boundary.device
}

@test "runc: a disk's node, which its cgroup refuses" {
	attach_disk
	row ".linux.devices = [{path: \"/dev/decoy\", type: \"b\", major: $(stat -c %Hr "$DISK"), minor: $(stat -c %Lr "$DISK")}]"
}

@test "runc: a disk with no node, which CAP_MKNOD opens only where its cgroup allows it" {
	local allowed maker
	attach_disk
	allowed=".linux.resources.devices += [{type: \"b\", major: $(stat -c %Hr "$DISK"), minor: $(stat -c %Lr "$DISK"), allow: true, access: \"rm\"}]"
	maker=".process.env += [\"DISK_NUMBER=$(stat -c %r "$DISK")\"]"
	row "$maker | $allowed"
	row "$maker | grant(\"CAP_MKNOD\")"
	assert_json audit.json '[.axes.boundary.unchecked[] | select(.id == "boundary.device")]' '[]'
	row "$maker | $allowed | grant(\"CAP_MKNOD\")" boundary.device
	assert_found "boundary.device $DISK measured"
	DETACH=1 run_spec "/busybox sleep 600" runc
	judge -p "$(<own.pid)" || true
	runc --root /run/own-state delete --force "own-$BATS_TEST_NUMBER"
	echo 'forbid: boundary.device' >policy.yaml
	run -1 sandgauge report audit.json --policy policy.yaml
	assert_contains "$output" "whether that opens was not tried"
	judge runc --config config.json --fix
	assert_json audit.json '.fix | [.before.access, .after.access]' '["fails","qualifies"]'
}

@test "runc: /proc/sys writable" {
	row 'del(.linux.readonlyPaths)' boundary.kernel-file
}

@test "runc: no limit on tasks" {
	row 'del(.linux.resources.pids)' limits.no-tasks
}

@test "runc: no limit on memory" {
	row 'del(.linux.resources.memory)' limits.no-memory
}
