# Tenant against tenant, on a made-up host.
# shellcheck disable=SC2016 # the scripts run there
load ../lib/common

setup() {
	need_root
	need_program runc runsc qemu-system-x86_64 busybox nft
	cd "$BATS_TEST_TMPDIR" || return
}

on_host() {
	"$ROOT/tests/lib/made-up-host" bash -ec "source $ROOT/tests/lib/tenants.bash; $1" 3>&-
}

# planted RUNC GVISOR QEMU: so many sound tenants of each engine, and five mistakes.
planted() {
	on_host "for i in \$(seq $1); do runc_tenant web-\$i; done
		for i in \$(seq $2); do gvisor_tenant job-\$i; done
		for i in \$(seq $3); do qemu_tenant vm-\$i; done"'
		mkdir -m 777 /srv/volume /srv/image
		runc_tenant spy "enter(\"pid\"; \"/proc/$(</srv/web-1/pid)/ns/pid\")"
		runc_tenant writer "mount(\"/srv/volume\"; \"rw\")"
		gvisor_tenant reader "mount(\"/srv/volume\"; \"ro\")"
		runc_tenant viewer-1 "mount(\"/srv/image\"; \"ro\")"
		runc_tenant viewer-2 "mount(\"/srv/image\"; \"ro\")"
		qemu_tenant disk-a /srv/one.img && ln /srv/one.img /srv/two.img && qemu_tenant disk-b /srv/two.img
		qemu_tenant twin-a /srv/a.img 1500 && qemu_tenant twin-b /srv/b.img 1500
		on_bridge left br0 198.51.100.2/24 && on_bridge right br0 198.51.100.3/24
		on_bridge apart br1 198.51.100.4/24
		for name in left right apart; do runc_tenant $name "enter(\"network\"; \"/run/netns/$name\")"; done
		sandgauge audit --all -o all.json
		reached all.json >reached
		sandgauge audit --all >screen'
	diff - reached <<'END'
disk-a file disk-b
disk-b file disk-a
left network right
reader file writer
right network left
spy namespace web-1
twin-a user twin-b
twin-b user twin-a
web-1 namespace spy
writer file reader
END
	assert_json all.json '.subjects | length' $(($1 + $2 + $3 + 12))
	assert_json all.json '[.subjects[] | select(.name | test("^(job|vm|viewer|apart)")).qualification.separation.verdict] | unique' '["qualifies"]'
	assert_fits_screen "$(<screen)"
	assert_equal "$(grep -c "shares its pid namespace" screen)" 1
}

@test "five planted mistakes are each named with both parties, and nothing else is" {
	planted 2 1 1
	assert_valid all.json
	sandgauge report all.json -o all.html
	assert_equal "$(grep -c "<h2>Who reaches whom" all.html) $(grep -c '<g class="heat2.*<title>the guest' all.html)" "1 10"
	printf '%s\n' 'require: {separation: qualifies}' >policy.yaml
	run -1 sandgauge report all.json --policy policy.yaml
	printf '%s\n' "together: [[disk-*], [left, right], [spy, web-1], [twin-*], [writer, reader]]" >>policy.yaml
	sandgauge report all.json --policy policy.yaml
	sed -i 's/\[left, right\]/[left, apart]/' policy.yaml
	run -1 sandgauge report all.json --policy policy.yaml
	echo "forbid: neighbours.*" >policy.yaml
	jq '.audits[0] | del(.axes.neighbours)' all.json >alone.json
	run -1 sandgauge report alone.json --policy policy.yaml
	assert_contains "$output" "not measured"
}

# bats test_tags=release
@test "the same among a hundred sandboxes" {
	planted 58 15 15
}

@test "a joined namespace is a caveat on access, and a hardened container can be entered" {
	on_host 'runc_tenant first
		runc_tenant second "enter(\"ipc\"; \"/proc/$(</srv/first/pid)/ns/ipc\")"
		runc_tenant sealed ".mounts[1].options += [\"ro\"]"
		for name in second sealed; do
			sandgauge audit --exec "runc exec $name" -p "$(</srv/$name/pid)" --axes boundary,neighbours -o $name.json
			ls -A "/proc/$(</srv/$name/pid)/root/dev" >>left
		done'
	assert_json second.json '.axes.boundary | [.tried_inside, (.findings[] | select(.severity != "low") | .id, .item)]' \
		'[true,"boundary.shared-namespace","ipc"]'
	assert_json sealed.json '[.axes.boundary.tried_inside, .axes[].verdict]' '[true,"pass","pass"]'
	assert_lacks "$(<left)" sandgauge
}

@test "a firewall between two tenants closes the network, as a packet confirms" {
	on_host 'on_bridge one br0 198.51.100.2/24 && on_bridge two br0 198.51.100.3/24
		for name in one two; do runc_tenant $name "enter(\"network\"; \"/run/netns/$name\")"; done
		ip netns exec two busybox httpd -p 8080 -h /srv/root
		for state in open shut; do
			runc exec one busybox nc -w 1 198.51.100.3 8080 </dev/null && echo "$state connects"
			sandgauge audit -p "$(</srv/one/pid)" --axes neighbours -o $state.json
			echo $state $(reached $state.json)
			nft "table bridge walls { chain between { type filter hook forward priority 0; policy drop; }; }"
		done >seen 2>/dev/null'
	assert_equal "$(<seen)" $'open connects\nopen one network two\nshut'
}

@test "--all refuses what would name or enter a sandbox, and an empty host is no pass" {
	run -2 sandgauge audit --all runc
	run -2 sandgauge audit --all --workload true
	run -3 on_host 'sandgauge audit --all'
	assert_contains "$output" "no sandbox runs here"
}

# bats test_tags=slow
@test "generated tenants: what one can do to another is told, and nothing else is high" {
	for seed in 1 2 3; do
		run -0 "$ROOT/tests/generated/neighbours" $seed 8 3>&-
		assert_equal "$output" ""
	done
}
