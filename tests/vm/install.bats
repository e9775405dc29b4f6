#!/usr/bin/env bats
# From a fresh clone, which is then deleted. The package is installed in the VM, which forgets it.

load ../lib/common
load ../lib/vm

setup_file() {
	local clone=$BATS_FILE_TMPDIR/clone
	git clone -q "$ROOT" "$clone" || skip "this is no git checkout"
	make -s -C "$clone" -j"$(nproc)" install deb PREFIX="$BATS_FILE_TMPDIR/pre fix" >/dev/null
	make -s -C "$clone" install DESTDIR="$BATS_FILE_TMPDIR/undone"
	make -s -C "$clone" uninstall DESTDIR="$BATS_FILE_TMPDIR/undone"
	mv "$clone"/build/sandgauge_*.deb "$BATS_FILE_TMPDIR/sandgauge.deb"
	rm -rf "$clone"
}

@test "make install gives a sandgauge that audits, and make uninstall leaves no file" {
	need_root
	need_program runc
	cd "$BATS_FILE_TMPDIR/pre fix"
	bin/sandgauge audit runc -o "$BATS_TEST_TMPDIR/audit.json"
	assert_json "$BATS_TEST_TMPDIR/audit.json" '[.axes[].measured] | [length, all]' '[6,true]'
	ls share/{man/man1/sandgauge.1,bash-completion/completions/sandgauge,zsh/site-functions/_sandgauge} \
		share/doc/sandgauge/docs/{tracing.md,schemas/audit.schema.json} lib/systemd/system/sandgauge-watch.service
	assert_equal "$(find "$BATS_FILE_TMPDIR/undone" ! -type d)" ""
}

@test "the Debian package installs, audits and goes again" {
	need_vm
	need_program runc
	for library in libbpf1 libcurl4 libmicrohttpd12; do
		assert_contains "$(dpkg-deb --field "$BATS_FILE_TMPDIR/sandgauge.deb" Depends)" $library
	done
	assert_contains "$(dpkg-deb --contents "$BATS_FILE_TMPDIR/sandgauge.deb")" man1/sandgauge.1.gz
	cd "$BATS_FILE_TMPDIR"
	vm_run --share . -- bash -ec 'dpkg --no-triggers --install sandgauge.deb
		/usr/bin/sandgauge audit runc --iterations 5 --timeout 10m -o audit.json
		dpkg --no-triggers --purge sandgauge
		test ! -e /usr/bin/sandgauge'
	assert_json audit.json '[.axes[].measured] | [length, all]' '[6,true]'
}
