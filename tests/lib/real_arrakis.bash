# arrakis's own server:  load common; load microvm; load real_vmm; load real_arrakis
# SANDGAUGE_ARRAKIS names a directory with arrakis-restserver, arrakis-guestinit and arrakis-cmdserver.
# The server deletes every tap device and edits the firewall, so it gets a network namespace.

# add_program FILE PLACE: with its libraries, to image/.
add_program() {
	install -D "$1" "image/$2"
	# shellcheck disable=SC2046 # a list of paths
	! ldd "$1" &>/dev/null || cp --parents $(ldd "$1" | grep -o '/[^ ]*') image
}

# The least that its two agents need, from Debian's packages. Its own image is Ubuntu with a desktop.
write_arrakis_guest() {
	local module
	mkdir -p image/{dev,proc,sys,tmp,usr/bin} guest/modules
	ln -s usr/bin image/bin
	add_program "$(command -v bash)" usr/bin/bash
	add_program "$(command -v busybox)" usr/bin/busybox
	chroot image /usr/bin/busybox --install -s /usr/bin
	cp "$SANDGAUGE_ARRAKIS"/arrakis-{guestinit,cmdserver} image/usr/bin/
	printf '%s\n' '#!/bin/sh' 'mount -t devtmpfs dev /dev; mount -t proc proc /proc; mount -t sysfs sys /sys' \
		'mount -t ext4 /dev/vdb /tmp' arrakis-guestinit 'exec arrakis-cmdserver' >image/init
	chmod 755 image/init
	mkfs.ext4 -q -d image rootfs.img 64M

	for module in failover net_failover virtio_net virtio_blk; do
		zstd -qdcf "$(find "$GUEST_KERNEL/lib/modules/" -name "$module.ko*")" >"guest/modules/$module"
	done
	# shellcheck disable=SC2016 # for the guest's shell
	write_guest 'for module in /modules/*; do /busybox insmod $module; done
		/busybox mount -t devtmpfs dev /dev
		/busybox mount -t ext4 -o ro /dev/vda /modules
		PATH=/bin exec /busybox switch_root /modules /init'
}

# Sets IN_ARRAKIS to the prefix that runs a command where the server is 127.0.0.1:7000.
start_arrakis() {
	[[ -d ${SANDGAUGE_ARRAKIS:-} ]] || skip "SANDGAUGE_ARRAKIS does not name its programs, which no distribution has"
	need_release SANDGAUGE_CLOUD_HYPERVISOR
	need_program iptables mkfs.ext4 ip
	write_arrakis_guest
	jq -n --arg vmm "$SANDGAUGE_CLOUD_HYPERVISOR" --arg kernel "$GUEST_KERNEL/vmlinux" --arg here "$PWD" \
		--arg state "$SANDGAUGE_RUN_DIR/state" '{hostservices: {restserver: {
		host: "127.0.0.1", port: "7000", state_dir: $state, chv_bin: $vmm, kernel: $kernel,
		rootfs: "\($here)/rootfs.img", initramfs: "\($here)/initramfs", stateful_size_in_mb: "64",
		bridge_name: "br0", bridge_ip: "10.20.1.1/24", bridge_subnet: "10.20.1.0/24", guest_mem_percentage: "30"}}}' >config.yaml
	# It wants a default route, which here leads nowhere.
	# shellcheck disable=SC2016 # for that shell
	start unshare --net sh -ec 'ip link set lo up; ip link add out up type dummy; ip address add 192.0.2.1/24 dev out
		ip route add default via 192.0.2.2; exec "$0" --config config.yaml' \
		"$SANDGAUGE_ARRAKIS/arrakis-restserver" </dev/null >server.log 2>&1
	IN_ARRAKIS=(nsenter --target "$STARTED" --net)
	wait_for 30 "${IN_ARRAKIS[@]}" curl -so /dev/null http://127.0.0.1:7000/v1/vms || fail "$(<server.log)"
}
