#!/bin/bash
# What the kernel axis adds to an audit: the median of the differences between runs that alternate.
set -euo pipefail
sandgauge=${SANDGAUGE_BUILD:?}/sandgauge
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# seconds ADAPTER AXES: without the sandbox's start, which varies by more than the axis takes.
seconds() {
	local began=$EPOCHREALTIME
	"$sandgauge" audit "$1" --axes "$2" --iterations 1 -o "$scratch/audit.json" 2>"$scratch/error" || return
	jq "$EPOCHREALTIME - $began - .timing.start_s" "$scratch/audit.json"
}

# measure ADAPTER RUNS: prints the seconds without the axis, with it, and their difference.
measure() {
	local run without with
	for ((run = 0; run < $2; run++)); do
		without=$(seconds "$1" surface) && with=$(seconds "$1" surface,kernel) || return
		jq -e '.axes.kernel.cisa.in_reach' "$scratch/audit.json" >/dev/null || return
		awk "BEGIN { print $without, $with, $with - $without }"
	done >"$scratch/runs"
	sort -g -k3 "$scratch/runs" | sed -n "$((($2 + 1) / 2))p"
}

echo '### What the kernel axis adds to an audit'
echo
echo '| audit | surface alone (s) | with kernel (s) | added (s) | target |'
echo '|---|--:|--:|--:|---|'
for row in runc:5 none:5 gvisor:3 qemu:3; do
	adapter=${row%:*}
	if figures=$(measure "$adapter" "${row#*:}"); then
		awk -v adapter="$adapter" '{ printf "| %s | %.2f | %.2f | %.2f | at most 0.3: %s |\n",
			adapter, $1, $2, $3, $3 <= 0.3 ? "met" : "MISSED" }' <<<"$figures"
	else
		echo "| $adapter | not run: $(head -1 "$scratch/error") | | | |"
	fi
done
echo
