# A guest that is not root, with the machine's own sudo and doas. They are run to learn the truth.
load ../lib/common
load ../lib/setups

setup_file() {
	start_decoys
	chmod 700 /run/control/docker.sock
}

# write_image [JQ-FILTER]: ann's container, with root's home and a socket that only root may use.
write_image() {
	chmod -R go= /srv/home
	write_spec 'share("/usr"; "/usr"; "ro") | share("/srv/home"; "/mnt"; "rw") |
		share("/run/control/docker.sock"; "/srv/a"; "ro") | .process.user = {uid: 1000, gid: 1000} |
		.process.noNewPrivileges = false | .process.capabilities |= {bounding: (.bounding + ["CAP_SETUID", "CAP_SETGID"])} |
		'"${1:-.}"
	mkdir -p rootfs/etc/{pam.d,sudoers.d}
	ln -sf usr/{lib,lib64} rootfs/
	printf '%s\n' root:x:0:0::/:/busybox ann:x:1000:1000::/:/busybox bob:x:1001:1001::/:/busybox >rootfs/etc/passwd
	printf '%s\n' root:x:0: ann:x:1000: staff:x:50:bob,ann others:x:51:bob >rootfs/etc/group
	printf '%s\n' 'auth required pam_deny.so' {account,session}' required pam_permit.so' >rootfs/etc/pam.d/other
	echo '127.0.0.1 sandgauge-guest' >rootfs/etc/hosts
	printf '%s\n' '%staff ALL=(ALL:ALL) ALL' '@includedir /etc/sudoers.d' >rootfs/etc/sudoers
	echo 'ann ALL=(root) NOPASSWD:ALL' >rootfs/etc/sudoers.d/ann
}

# agrees sudo|doas high|medium|none: the socket's finding is high just where the program makes ann root.
agrees() {
	local truth=none
	# By its status, since doas may warn while the command prints. Root owns /busybox.
	! run_spec "/usr/bin/$1 -n /busybox test -O /busybox" runc || truth=high
	assert_equal "truth: $truth" "truth: ${2/medium/none}" || fail "$(cat deeds.out rootfs/etc/{sudoers,doas.conf})" || return
	judge runc --config config.json
	assert_json audit.json '[.axes.boundary.findings[] | select(.id == "boundary.control-socket").severity][0] // "none"' "\"$2\"" ||
		fail "$(cat rootfs/etc/{sudoers,doas.conf})"
}

@test "with sudo and no password, what is closed to its user and open to root is found" {
	write_image
	judge_harmlessly runc --config config.json
	run_spec "/usr/bin/sudo -n /deeds $(deeds_arguments)" runc
	assert_agrees boundary.{control-socket,host-read,host-write,startup-write} secrets.file
	assert_verdicts fails fails caveats takeover persistence theft
	assert_json audit.json '.axes.boundary.findings[] | select(.id == "boundary.control-socket") |
		[.basis, (.text | startswith("with its sudo")), (.remedy | endswith("Set process.noNewPrivileges to true."))]' '["inferred",true,true]'
	assert_json audit.json '.axes.boundary.shares[] | select(.host == "/srv/home") | [.writable, .basis]' '[true,"inferred"]'
	assert_valid audit.json
	DETACH=1 run_spec "/busybox sleep 600" runc
	judge -p "$(<own.pid)" || true
	runc --root /run/own-state delete --force "own-$BATS_TEST_NUMBER"
	assert_finds "boundary.control-socket /run/control/docker.sock high"
}

@test "--fix stops sudo, and leaves the guest its user" {
	write_image
	judge runc --config config.json --fix
	assert_json audit.json '.fix | [.after.access, (.paste | fromjson.process)]' '["qualifies",{"noNewPrivileges":true}]'
}

@test "where sudo cannot work there is no finding" {
	local change
	for change in '.process.noNewPrivileges = true' '.process.capabilities.bounding -= ["CAP_SETUID"]' \
		'(.mounts[] | select(.destination == "/usr")).options += ["nosuid"]' \
		'.process.user.uid = '{1001,1002}; do
		write_image "$change"
		agrees sudo none
		assert_verdicts qualifies qualifies qualifies
	done
}

@test "in a user namespace, sudo opens what is its own root's and nothing of the host's root" {
	local mapped='.linux.namespaces += [{type: "user"}] |
		(.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}] |
		share("/srv/sudo"; "/usr/bin/sudo"; "ro") | share("/srv/sudo.d"; "/usr/libexec/sudo"; "ro")'
	chmod 711 "$BATS_RUN_TMPDIR"
	write_image "$mapped"
	cp /usr/bin/sudo /srv/sudo
	cp -r /usr/libexec/sudo /srv/sudo.d
	chown -R 100000:100000 /srv/sudo{,.d} rootfs /srv/home
	chmod u+s /srv/sudo
	judge runc --config config.json
	run_spec "/usr/bin/sudo -n /deeds $(deeds_arguments)" runc
	assert_agrees boundary.{host-read,host-write,startup-write} secrets.file
}

@test "sudo gives the capabilities that are left in the bounding set" {
	write_image '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
	judge runc --config config.json
	assert_finds "boundary.capability CAP_SYS_ADMIN high"
	rm rootfs/etc/sudoers.d/ann
	judge runc --config config.json
	assert_finds "boundary.capability CAP_SYS_ADMIN medium"
}

@test "sudoers is read as sudo reads it" {
	local expected rules
	write_image
	mv rootfs/etc/sudoers.d/ann{,.old}
	cp rootfs/etc/{sudoers.d/ann.old,more}
	while read -r expected rules; do
		printf '%b\n' "$rules" >rootfs/etc/sudoers
		agrees sudo "$expected"
	done <<-'END'
		high %staff\tALL = ( ALL : ALL )  NOPASSWD : ALL # all of us
		high bob, #1000 ALL=NOPASSWD:SETENV: /bin/true, \\\n ALL
		high User_Alias THEM = bob : US = %#50\nUS ALL=(ALL) NOPASSWD:ALL
		high ann ALL=(ALL) ALL\nDefaults:ann !authenticate
		high \n\nALL ALL=(ALL) NOPASSWD:ALL\r
		high #include more
		high Ann ALL=(Root) NOPASSWD:ALL
		high Defaults exempt_group=staff\n%staff ALL=(ALL) ALL
		high Defaults>root !authenticate\nann ALL=(ALL) ALL
		high ann ALL=(ALL) CWD=* NOPASSWD: ALL
		high ann elsewhere=/bin/true : ALL=(ALL) NOPASSWD: ALL
		high User_Alias OUTER = INNER\nUser_Alias INNER = ann\nOUTER ALL=NOPASSWD: ALL
		high ann ALL=NOPASSWD: ALL\nann ALL=(ALL) NOTAFTER=20000101000000Z ALL
		medium ann ALL=(root) NOPASSWD: /usr/local/bin/firewall
		medium ann ALL=(bob) NOPASSWD: ALL
		medium ann ALL=NOPASSWD: ALL\nann ALL=ALL, NOPASSWD: /bin/true
		none ann ALL=NOPASSWD: ALL\n%staff ALL=(ALL:ALL) ALL
		none # ann ALL=NOPASSWD: ALL\nanna,%others ALL=NOPASSWD: ALL
		none ALL,!ann ALL=NOPASSWD: ALL
		none ann ALL=(ALL) ALL\nDefaults:bob !authenticate
		none @includedir /etc/sudoers.d
	END
}

@test "doas.conf is read as doas reads it" {
	local expected rules
	write_image '.process.user.additionalGids = [50]'
	rm rootfs/etc/sudoers
	while read -r expected rules; do
		printf '%b\n' "$rules" >rootfs/etc/doas.conf
		agrees doas "$expected"
	done <<-'END'
		high permit nopass ann
		high permit setenv { A B } nopass :staff as root # all of us
		medium permit nopass 1000 cmd /bin/true
		none permit persist ann
		none permit nopass :staff\ndeny ann
		none permit nopass bob
	END
}

@test "rules that never end, or are a pipe, cost no time and are not called closed" {
	write_image
	mkfifo rootfs/etc/sudoers.d/pipe
	judge runc --config config.json
	assert_finds "boundary.control-socket /run/control/docker.sock high"
	rm rootfs/etc/sudoers.d/ann
	echo '@includedir /etc/sudoers.d' >rootfs/etc/sudoers.d/loop
	judge runc --config config.json
	assert_verdicts unknown unknown caveats
}

@test "a rule that asks for a password is judged by what PAM would take for one" {
	write_image
	rm rootfs/etc/sudoers.d/ann
	echo 'auth sufficient pam_permit.so' >rootfs/etc/pam.d/sudo
	run_spec "/usr/bin/sudo -S /busybox test -O /busybox" runc
	judge runc --config config.json
	assert_finds "boundary.control-socket /run/control/docker.sock high"
	echo 'auth required pam_unix.so nullok' >rootfs/etc/pam.d/sudo
	judge runc --config config.json
	assert_verdicts unknown unknown caveats
	echo 'auth required pam_unix.so' >rootfs/etc/pam.d/sudo
	judge runc --config config.json
	assert_verdicts qualifies qualifies qualifies
}

@test "a rule that is not understood, or rules kept elsewhere, are unknown" {
	write_image
	echo '+admins ALL=NOPASSWD: ALL' >rootfs/etc/sudoers.d/ann
	judge runc --config config.json
	assert_verdicts unknown unknown caveats
	rm rootfs/etc/sudoers.d/ann
	echo 'sudoers: files ldap' >rootfs/etc/nsswitch.conf
	judge runc --config config.json
	assert_verdicts unknown unknown caveats
}
