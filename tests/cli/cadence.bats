load ../lib/common
load ../lib/upstream

# verdict EXPECTED ENGINE VERSION [ARG]...
verdict() {
	answer cadence --engine "$2" --version "$3" "${@:4}"
	expect .pin.verdict "$1"
}

pin() {
	put product/"$1" '# cloud-hypervisor v30.0 was the first' 'kernel = "6.1.102"' \
		"url = \"cloud-hypervisor/releases/download/$2/static\"" 'one = 1' 'two = 2'
}

from_git() {
	answer cadence --engine cloud-hypervisor --repo product --pin-file "$@"
}

@test "Cloud Hypervisor v44.0, pinned since 2025-02-04, is frozen on 2026-05-21" {
	verdict '"frozen"' cloud-hypervisor v44.0 --pinned-since 2025-02-04 --as-of 2026-05-21
	assert_valid out.json
	expect '.pin | [.days, .releases_behind, [.exposed[] | [.id, .days]]]' \
		'[471,12,[["CVE-2026-27211",90],["CVE-2026-45782",7]]]'
	run -0 sandgauge cadence --engine cloud-hypervisor --version v44.0 --pinned-since 2025-02-04
	assert_contains "$output" 'is frozen on 2026-05-21: 471 days old, with 12 newer releases out'
}

@test "upstream's lag comes with its disclosure model" {
	answer cadence
	assert_valid out.json
	expect '[.pin, .engines[:7][].model]' \
		'[null,"coordinated","coordinated","silent-fix-first","coordinated","coordinated","n/a","n/a"]'
	expect '.engines[2].lag_days' '{"n":4,"p50":-421,"p95":-161,"min":-442,"max":-161}'
	expect '.engines[0].advisories[] | select(.id == "CVE-2023-27561") | .lag_days' 26
	expect '.engines[5].lag_days.p50' null
}

@test "late fixes are uncoordinated, and no majority is mixed" {
	put runc.tsv 'v7.0.1 2023-06-01' 'v7.1.4 2025-08-01'
	answer cadence --from runc.tsv --from "$RECORDS/advisories/github.json"
	expect '.engines[0] | [.model, .lag_days.min, .lag_days.max]' '["uncoordinated",60,142]'
	put runc.tsv 'v7.0.1 2023-01-10' 'v7.1.4 2025-08-01'
	answer cadence --from runc.tsv --from "$RECORDS/advisories/github.json"
	expect '.engines[0].model' '"mixed"'
}

@test "each verdict begins on its own day" {
	verdict '"current"' libkrun 1.14.0 --pinned-since 2026-01-21
	verdict '"moderate"' libkrun 1.14.0 --pinned-since 2026-01-20
	verdict '"moderate"' libkrun 1.11.0 --pinned-since 2025-05-21
	verdict '"frozen"' libkrun 1.11.0 --pinned-since 2025-05-20
	verdict '"moderate"' libkrun 1.19.0 --pinned-since 2026-06-10 --as-of 2028-01-01
	expect .pin.stale true
	verdict '"current"' runc 1.3.2 --as-of 2025-11-04
	expect '.pin | [.since_source, .days]' '["release",32]'
	verdict '"moderate"' runc 1.3.2 --pinned-since 2026-02-01 --as-of 2026-02-03
	verdict '"frozen"' runc 1.3.2 --pinned-since 2026-02-01 --as-of 2026-02-04
}

@test "a version that is unknown, a fork's or declined is never current" {
	verdict '"opaque"' firecracker unknown
	verdict '"opaque"' libkrun 0.1.32 --pinned-since 2026-05-01
	expect .pin.releases_behind null
	verdict '"opaque"' runc 1.7.20
	verdict null lxc 5.0.2 --pinned-since 2026-05-01
	assert_valid out.json
	verdict '"frozen"' runc 1.1.12-0ubuntu3 --distro ubuntu:24.04
	verdict '"moderate"' runc 1.3.3-0ubuntu1~24.04.2
	verdict '"frozen"' runc 1.1.12-0ubuntu2~22.04.1
	verdict '"frozen"' runc 1.1.12
	verdict "\"won't-fix\"" runc 7.1.3+ds1-1+deb11u1 --from "$RECORDS/advisories" --from "$RECORDS/distributions.json"
	refused 'is after the day asked about' cadence --engine runc --version 1.2.8 --pinned-since 2026-06-01
}

@test "neither a low rating nor a library's package is a refusal to fix the program" {
	local from=(--from "$RECORDS/advisories" --from other.json)
	sed s/end-of-life/unimportant/ "$RECORDS/distributions.json" >other.json
	verdict '"frozen"' runc 7.1.3+ds1-1+deb11u1 "${from[@]}"
	sed 's/"urgency"/"binaries": [{"binary_name": "golang-github-opencontainers-runc-dev"}], &/' \
		"$RECORDS/distributions.json" >other.json
	verdict '"frozen"' runc 7.1.3+ds1-1+deb11u1 "${from[@]}"
}

@test "a pin is followed through edits, renames and a move away and back" {
	new_repository product
	pin install.py v43.0 && commit product 2024-12-20
	pin install.py v44.0 && commit product 2025-02-04
	mkdir product/setup && git -C product mv install.py 'setup/é 1.py' && commit product 2025-02-12
	git -C product mv setup docs && commit product 2025-03-05
	echo 'three = 3' >>'product/docs/é 1.py' && commit product 2025-03-06
	git -C product mv docs setup && commit product 2025-03-23
	from_git './setup/é 1.py'
	assert_valid out.json
	expect '.pin | [.verdict, .version, .days, .since_source, [.history[].version]]' \
		'["frozen","v44.0",471,"git",["v43.0","v44.0"]]'
	from_git 'setup/é 1.py' --as-of 2025-01-01
	expect '.pin | [.version, .days]' '["v43.0",12]'
}

@test "a reverted bump does not make a pin young, and a merge dates a branch's bump" {
	new_repository product
	pin pin.py v44.0 && commit product 2025-02-04
	pin pin.py v51.0 && commit product 2026-04-20
	pin pin.py v44.0 && commit product 2026-04-22
	from_git pin.py
	expect '.pin | [.version, .since, [.history[].revert]]' '["v44.0","2025-02-04",[false,false,true]]'
	from_git pin.py --as-of 2026-04-21
	expect '.pin | [.version, .days]' '["v51.0",1]'
	git -C product checkout -q -b bump
	pin pin.py v52.0 && commit product 2026-05-15
	git -C product checkout -q main
	git -C product merge -q --no-ff --no-commit bump && commit product 2026-05-19
	from_git pin.py
	expect '.pin | [.verdict, .since]' '["current","2026-05-19"]'
	from_git pin.py --ref bump
	expect .pin.since '"2026-05-15"'
}

@test "--pattern picks the pin, through a constant too" {
	new_repository product
	put product/flags.go 'Old = "v44.0"' 'New = "v52.0"' 'Default = New'
	commit product 2026-05-15
	refused 'several versions (v44.0, v52.0)' cadence --engine cloud-hypervisor --repo product --pin-file flags.go
	from_git flags.go --pattern 'Default = (\w+)'
	expect .pin.version '"v52.0"'
	from_git flags.go --pattern 'Old = "v([\d.]+)"'
	expect .pin.version '"44.0"'
	refused 'matches nothing' cadence --engine runc --repo product --pin-file flags.go --pattern absent
	refused 'not an extended regular' cadence --engine runc --repo product --pin-file flags.go --pattern '('
	refused 'has the file other.go' cadence --engine runc --repo product --pin-file other.go
	mkdir product/inner
	refused 'not a git repository' cadence --engine runc --repo product/inner --pin-file flags.go
	git -C product rm -q flags.go && commit product 2026-05-16
	refused 'was deleted' cadence --engine runc --repo product --pin-file flags.go
}

@test "a shallow clone does not make a pin young" {
	new_repository whole
	put whole/pin v44.0 && commit whole 2025-02-04
	commit whole 2026-05-20
	git clone -q --depth 1 "file://$PWD/whole" product
	from_git pin
	expect '.pin | [.verdict, .since_source]' '["frozen","release"]'
}

@test "nothing that the repository configures is run" {
	new_repository product
	pin old.py v44.0 && commit product 2025-02-04
	git -C product mv old.py pin.py && echo >>product/pin.py && commit product 2025-03-01
	local blob
	blob=$(git -C product rev-parse HEAD:pin.py)
	booby_trap product
	GIT_DIR=/nonexistent from_git pin.py
	expect .pin.days 471
	# A partial clone would fetch a missing file through the program that its remote names.
	rm -f "product/.git/objects/${blob:0:2}/${blob:2}"
	git -C product config core.repositoryFormatVersion 1
	git -C product config extensions.partialClone origin
	git -C product config remote.origin.url "$PWD/product"
	git -C product config remote.origin.uploadpack "$PWD/trap"
	git -C product config protocol.allow always
	run -2 from_git pin.py
	[[ ! -e ran ]]
	# The traps do work.
	run git -C product status
	[[ -e ran ]]
}
