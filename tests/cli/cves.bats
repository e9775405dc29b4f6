load ../lib/common
load ../lib/upstream

EXPOSED='[.engines[0].advisories[] | select(.affected != false) | .id]'

@test "the rollup of 2026-05-20 is the paper's" {
	answer cves --as-of 2026-05-20
	assert_valid out.json
	expect '[.engines[:7][] | [.engine, .count, .signal]]' \
		'[["runc",4,"counted"],["crun",2,"partial"],["gvisor",3,"counted"],["firecracker",2,"counted"],["cloud-hypervisor",2,"counted"],["libkrun",0,"no-signal"],["qemu",null,"not-collected"]]'
	expect '[.engines[] | select(.rank) | .classes | with_entries(select(.value > 0))]' \
		'[{"Escape":4},{"HostLeak":2,"InternalEsc":1},{"Escape":2},{"Escape":1,"HostLeak":1}]'
	expect '.engines[4].advisories[] | select(.id == "CVE-2026-27211") | [.disclosed, .fixed_in, (.cvss | .score, .source, [.disagreement[].score + 0])]' \
		'["2026-02-20",["50.1","51.0"],9.1,"cve.org",[10,7.2]]'
	expect '.engines[0] | [.patterns[0].in_window, .host_kernel.inherits]' '[4,"full"]'
}

@test "the window moves with --as-of and --months, and holds both its ends" {
	answer cves --engine Cloud_Hypervisor --as-of 2026-05-13
	expect '[.engines[0].advisories[].id]' '["CVE-2026-27211","CVE-2023-30612"]'
	answer cves --engine runc --as-of 2026-05-05 --months 6
	expect '.engines[0].count' 3
	answer cves --engine runc --as-of 2026-05-06 --months 6
	expect '.engines[0] | [.count, .signal]' '[0,"no-signal"]'
}

@test "runc 1.2.6 is exposed to the three of November 2025, and 1.2.8 and 1.3.3 are not" {
	answer cves --engine runc --version V1.2.6
	expect "$EXPOSED" '["CVE-2025-31133","CVE-2025-52565","CVE-2025-52881"]'
	expect '.engines[0] | [.advisories[0].fix, .installed.exposed_escape, .installed.upgrade_to]' '["1.2.8",3,"1.2.8"]'
	for version in 1.2.8 1.3.3; do
		answer cves --engine runc --version $version
		expect "$EXPOSED" '[]'
	done
	answer cves --engine runc --version 1.3.3 --as-of 2026-06-13
	expect "$EXPOSED" '["CVE-2026-41579"]'
}

@test "exposure has no age limit" {
	answer cves --engine runc --version 1.1.11
	expect '.engines[0].advisories[] | select(.id == "CVE-2024-21626") | [.in_window, .affected]' '[false,true]'
	answer cves --engine runsc --version 0.0~20221219.0
	expect "$EXPOSED" '["CVE-2025-2713","CVE-2024-10026","CVE-2024-10603","CVE-2023-7258"]'
}

@test "--fail-on is a gate that what is unknown does not pass" {
	run -1 sandgauge cves --engine runc --version 1.2.6 --fail-on Escape
	assert_contains "$output" 'CVE-2025-31133 (Escape)'
	run -0 sandgauge cves --engine runc --version 1.2.8 --fail-on escape
	run -0 sandgauge cves --engine gvisor --fail-on Escape
	run -1 sandgauge cves --engine gvisor --fail-on Escape,HostLeak
	run -1 sandgauge cves --engine qemu --version 9.0.0 --fail-on Escape
	run -1 sandgauge cves --engine firecracker --version v1.14.1_458ca91 --fail-on Escape
	run -1 sandgauge cves --engine libkrun --version 0.1.32 --fail-on Escape
	run -1 sandgauge cves --from "$RECORDS/advisories" --engine runc --version 7.1.3 --fail-on HostDoS -o out.json
	assert_contains "$output" 'CVE-2025-990001 (unclassified)'
	expect '.engines[0].installed.exposed' 1
}

@test "old facts, partial ones and none at all are said to be so" {
	run -0 sandgauge cves --engine firecracker --version 1.16.1 --as-of 2026-06-20 --fail-on any
	assert_contains "$output" 'passed for firecracker, but: stale facts, last surveyed on 2026-05-20'
	run -0 sandgauge cves --engine firecracker --as-of 2026-06-19
	assert_lacks "$output" stale
	run -0 sandgauge cves --engine crun
	assert_contains "$output" 'partial record, without CVE-2026-88264'
	run -0 sandgauge cves --engine QEMU --version 7.2.0
	assert_contains "$output" 'not collected'
	assert_lacks "$output" ' 0 '
	answer cves --engine firecracker --version v1.14.1_458ca91
	assert_valid out.json
	expect '.engines[0] | [.installed.exposed, ([.advisories[].affected] | unique)]' '[null,[null]]'
}

@test "four formats merge into one advisory, and what is withdrawn, rejected or another's is left out" {
	answer cves --from "$RECORDS/advisories" --from "$RECORDS/releases" --engine runc --version 7.2.1
	assert_valid out.json
	expect '[.engines[0].advisories[] | [.id, .in_window, .affected, .fixed_in]]' \
		'[["CVE-2025-990001",true,true,["7.1.4","7.2.2"]],["GHSA-test-0002-bbbb",false,false,["7.0.1"]]]'
	expect '.engines[0].advisories[0] | [.aliases, .disclosed, .class, .sources, .cvss.score, [.cvss.disagreement[].score + 0]]' \
		'[["GHSA-test-0001-aaaa","GO-2025-9901"],"2025-06-02","unclassified",["cve.org","nvd","github","osv"],8.4,[9.8,7]]'
}

@test "a placeholder date is no date" {
	answer cves --from "$RECORDS/advisories/osv.json"
	expect '.engines[] | [.engine, .count, .undated, .signal, .advisories[0].in_window]' '["runc",0,1,"partial",null]'
	run -1 sandgauge cves --from "$RECORDS/advisories/osv.json" --fail-on Escape
}

@test "a distribution's backport counts only on the word of its changelog or its records" {
	local from=(--engine runc --from "$RECORDS/advisories" --from "$RECORDS/distributions.json")
	local first='.engines[0] | [.installed.basis, .advisories[0].affected]'
	answer cves "${from[@]}" --version 7.1.3+ds1-1+deb12u2
	expect "$first" '["upstream version",true]'
	answer cves "${from[@]}" --version 7.1.3+ds1-1+deb12u2+b1 --changelog "$RECORDS/changelog.Debian"
	expect "$first" '["changelog",false]'
	answer cves "${from[@]}" --version 7.1.3+ds1-1 --changelog "$RECORDS/changelog.Debian"
	expect "$first" '["changelog",true]'
	refused 'no entry for 7.1.3-9' cves "${from[@]}" --version 7.1.3-9 --changelog "$RECORDS/changelog.Debian"
	answer cves "${from[@]}" --version 7.1.3+ds1-2+deb13u1
	expect "$first" '["distribution records",false]'
	answer cves "${from[@]}" --version 7.1.3+ds1-2 --distro debian:13
	expect "$first" '["upstream version",true]'
	for id in CVE-2025-990005 CVE-2025-990006; do
		sed "s/CVE-2025-990001/$id/" "$RECORDS/advisories/cve-ranges.json" >other.json
		answer cves --from other.json --version 7.1.3+ds1-1+deb12u2 --changelog "$RECORDS/changelog.Debian"
		expect "$first" '["changelog",true]'
	done
}

@test "files are read as people save them" {
	local file plain save
	mkdir 'dépôt 1'
	for file in "$RECORDS"/{advisories/*,releases/*} "$SAMPLES/formats/store-1.jsonl"; do
		plain=$(sandgauge cadence --engine runc --from "$file" --json)
		for save in "sed 1s/^/\xef\xbb\xbf/" "sed s/\$/\r/" "iconv -t UTF-16" gzip; do
			$save <"$file" >'dépôt 1/saved as'
			assert_equal "$(sandgauge cadence --engine runc --from 'dépôt 1/saved as' --json)" "$plain"
		done
	done
	for file in "$RECORDS"/advisories/*.json; do
		jq -S 'walk(if type == "object" then .x_unknown = 1 else . end)' "$file" >reordered.json
		assert_equal "$(sandgauge cves --from reordered.json --json)" "$(sandgauge cves --from "$file" --json)"
	done
}

@test "bad usage names what would work" {
	refused 'the engines are runc, crun' cves --engine docker
	refused 'ambiguous; write YYYY-MM-DD' cves --as-of 03/04/2026
	refused '--version needs --engine' cves --version 1.2.3
	refused 'write it like release-20240325.0' cves --engine gvisor --version 1.2.3
	refused 'the classes are Escape' cves --fail-on Critical
	refused 'nowhere.jsonl' cves --store nowhere.jsonl
}

@test "the built-in facts are what the importer makes of the published records" {
	need_shared_data
	"$ROOT/tools/make-upstream-facts" "$SHARED_DATA/advisories" "$SHARED_DATA/releases" facts.jsonl
	cmp facts.jsonl "$ROOT/data/upstream/facts.jsonl"
}

@test "of the published records, the withdrawn one, the decoy and other products' are not counted" {
	need_shared_data
	answer cves --from "$SHARED_DATA/advisories" --as-of 2026-08-22
	expect '[.engines[].advisories[] | .id, .aliases[] | select(test("2024-3154|27612|2025-3543|2026-543"))]' '[]'
	expect '[.engines[] | .advisories | length]' '[17,2,7,5,3]'
	expect '.engines[4].advisories[] | select(.id == "CVE-2026-27211") | .cvss.score' 9.1
}
