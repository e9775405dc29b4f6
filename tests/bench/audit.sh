#!/bin/bash
# How long a default audit takes, and how much of that is sandgauge's own: all but the sandbox's
# start, its traced workloads and its stop. Each row is the run with the median wall time.
set -euo pipefail
sandgauge=${SANDGAUGE_BUILD:?}/sandgauge
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# measure ADAPTER RUNS: prints wall, start, workloads, stop and own seconds.
measure() {
	local run began ended
	: >"$scratch/runs"
	for ((run = 0; run < $2; run++)); do
		began=$(date +%s.%N)
		"$(dirname "$0")/../lib/made-up-host" "$sandgauge" audit "$1" -o "$scratch/audit.json" 2>"$scratch/error" || return
		ended=$(date +%s.%N)
		jq -er "($ended - $began) as \$wall | ([.axes.surface.workloads | del(.startup)[] | .duration_s] | add) as \$work |
			.timing | [\$wall, .start_s, \$work + 0, .stop_s, \$wall - .start_s - \$work - .stop_s] | @tsv" \
			"$scratch/audit.json" >>"$scratch/runs" 2>"$scratch/error" || return
	done
	sort -n "$scratch/runs" | sed -n "$((($2 + 1) / 2))p"
}

echo "| audit | whole (s) | target | start | workloads | stop | our share (s) | target |"
echo "|---|---:|---|---:|---:|---:|---:|---|"
for row in runc:5 crun:5 none:5 gvisor:5 qemu:5; do
	adapter=${row%:*}
	if ! figures=$(measure "$adapter" "${row#*:}"); then
		echo "| $adapter | not run: $(head -1 "$scratch/error") | | | | | | |"
		continue
	fi
	awk -v adapter="$adapter" '{
		printf "| %s | %.2f | %s | %.2f | %.2f | %.2f | %.2f | under 1: %s |\n", adapter, $1,
			adapter == "runc" ? "under 3: " ($1 < 3 ? "met" : "MISSED") : "", $2, $3, $4, $5,
			$5 < 1 ? "met" : "MISSED" }' <<<"$figures"
done

# A wrapper may take 1.5 s, and five of its own starts if it is slower than bwrap.
root=$(dirname "$0")/../..
as_developer=("$root/tests/lib/as-developer" --sudo "$scratch/home")
PATH=$SANDGAUGE_BUILD:$("$root/tools/fetch-agent-sandboxes" || true):$PATH

# median_seconds COMMAND...: of three runs, as the made-up user's sudo would start them.
median_seconds() {
	# shellcheck disable=SC2016 # for the shell inside
	"${as_developer[@]}" bash -c 'TIMEFORMAT=%R; for _ in 1 2 3; do time "$@" &>/dev/null || exit; done' - "$@" 2>&1 |
		sort -n | sed -n 2p
}

echo
echo "| wrapper | audit (s) | one start (s) | target (s) |"
echo "|---|---:|---:|---|"
while read -r adapter starts prefix; do
	# shellcheck disable=SC2086 # the words of a prefix
	if ! whole=$(median_seconds sandgauge audit "$adapter" --json) ||
		! one=$(median_seconds env HOME=/home/developer setpriv --reuid 54321 --regid 54321 --clear-groups $prefix true); then
		echo "| $adapter | not run | | |"
		continue
	fi
	awk -v adapter="$adapter" -v starts="$starts" '{ limit = 1.5 + starts * $2
		printf "| %s | %.2f | %.2f | %.2f: %s |\n", adapter, $1, $2, limit, $1 <= limit ? "met" : "MISSED" }' <<<"$whole $one"
done <<-END
	bwrap 0 bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all --new-session
	firejail 5 firejail --quiet
	codex 5 codex sandbox --
	srt 5 srt --
END
