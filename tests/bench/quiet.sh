#!/bin/bash
# How often `diff` raises an alarm on a sandbox that has not changed.
set -euo pipefail
[[ -n ${MADE_UP_HOST:-} ]] || exec "$(dirname "$0")/../lib/made-up-host" "$(realpath "$0")"
mkdir /srv/work
cd /srv/work

printf '%-8s %10s %7s\n' adapter re-audits alarms
for adapter in runc gvisor bwrap; do
	alarms=0
	sandgauge audit "$adapter" -o /srv/first.json
	for _ in {1..20}; do
		sandgauge audit "$adapter" -o /srv/later.json
		sandgauge diff /srv/first.json /srv/later.json >/srv/diff.txt || {
			alarms=$((alarms + 1))
			cat /srv/diff.txt >&2
		}
	done
	printf '%-8s %10d %7d\n' "$adapter" 20 "$alarms"
done
