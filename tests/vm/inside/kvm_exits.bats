#!/usr/bin/env bats
# Run by ../kvm.bats, on AMD-V.
# shellcheck disable=SC2016,SC2030,SC2031

load ../../lib/common
load ../../lib/trace
load ../../lib/kvm

@test "each exit of a known guest is counted, by vCPU, reason, handler and cause" {
	TRACE_FLAGS=--latency trace_fixture known_exits serial=100 pic=90 ioapic=80 mmio=70 disk=60 cpuid=50 msr=40 hypercall=30
	# Each vCPU ends with one more exit to the VMM.
	assert_json "$OUT" '[.kvm.exits[] | select(.reason | IN("io", "cpuid", "msr", "hypercall")) | [.reason, .count, .in_kernel]]' \
		'[["cpuid",50,50],["io",198,90],["msr",40,40],["hypercall",30,30]]'
	assert_json "$OUT" '.kvm.exits[] | select(.reason == "npf") | [.in_vmm, .in_kernel >= 140, .wall_ns > 0]' '[72,true,true]'
	assert_json "$OUT" "$(busiest_of_each devices) | .[:5]" \
		'[[0,"serial port",100],[1,"interrupt controller, PIC",90],[2,"interrupt controller, I/O APIC",80],[3,"0xe0000000",70],[4,"virtio-blk",60]]'
	assert_json "$OUT" '.kvm | [.hypercalls[], .msrs[] | [.number, .name, .count]]' \
		'[["0x1","VAPIC_POLL_IRQ",30],["0x1b","local APIC base",40]]'
	assert_json "$OUT" '[.kvm.instructions[] | select(.name == "mov").count] | add' 212
	assert_valid "$OUT"
}

@test "a guest that makes up addresses fills its own share, and the totals hold" {
	trace_fixture known_exits scatter=3000 mmio=7
	assert_json "$OUT" '[.complete, ([.kvm.devices[] | select(.bus == "mmio").count] | add), (.kvm.devices | length < 520)]' '[true,3007,true]'
	assert_json "$OUT" "$(busiest_of_each devices)" '[[0,"other",2490],[1,"0xe0000000",7]]'
}

@test "QEMU's exits are those that perf counts, reason by reason" {
	make_guest disk 50
	assert_exits_are_perfs "${QEMU[@]}"
	assert_json "$OUT" '[.kvm.devices[] | select(.name == "virtio-blk" and .count == 50).address]' '["0xfeb00e50"]'
}

@test "of five running VMs, each is named with its vCPU and what it hammers" {
	local name pids=() text
	for name in serial pic mmio disk cpuid; do
		make_guest $name 0
		start "${QEMU[@]}"
		pids+=("$STARTED")
		wait_for 30 grep -qs up$ $name.out
		kill -STOP "$STARTED"
	done
	attach -p "$(IFS=, && echo "${pids[*]}")" -d 4s
	kill -CONT "${pids[@]}"
	finish
	kill -STOP "${pids[@]}"
	text=$(sandgauge report "$OUT" | tr -s ' ')
	kill -KILL "${pids[@]}"
	set -- "${pids[@]}"
	for name in 'serial port (pio 0x3f8)' 'interrupt controller, PIC (pio 0x20)' 'mmio 0xe0000000' \
		'virtio-blk (mmio 0xfeb00e00)' cpuid; do
		assert_contains "$(grep -F "[$1] 0 (CPU 0/KVM)" <<<"$text")" "$name"
		shift
	done
}

# boots_are_quiet COUNT: unchanged boots pass both gates, and a hypercall fails them.
boots_are_quiet() {
	local boot
	make_guest cpuid 10
	sandgauge trace -o first.json -- "${QEMU[@]}"
	for ((boot = 0; boot < $1; boot++)); do
		sandgauge trace -o "$OUT" -- "${QEMU[@]}"
		sandgauge diff --fail-on kvm first.json "$OUT"
	done
	make_guest hypercall 10
	sandgauge trace -o "$OUT" -- "${QEMU[@]}"
	run -1 sandgauge diff --fail-on kvm first.json "$OUT"
	assert_contains "$output" hypercall:VAPIC_POLL_IRQ
	run -1 sandgauge watch --baseline first.json -o watch.jsonl --json -- "${QEMU[@]}"
	assert_equal "$(jq -r '.drift[] | select(.kind == "kvm").accept' watch.jsonl | sort | xargs)" \
		"kvm exit:hypercall kvm hypercall:VAPIC_POLL_IRQ"
}

@test "a new hypercall fails diff and watch, and an unchanged boot does not" {
	boots_are_quiet 1
}

# bats test_tags=release
@test "twenty unchanged boots raise no alarm" {
	boots_are_quiet 20
}
