#!/bin/bash
# What the four axes of the set-up add to an audit of runc, and what a large share costs them.
set -euo pipefail
[[ -n ${MADE_UP_HOST:-} ]] || exec "$(dirname "$0")/../lib/made-up-host" "$0"
four=boundary,secrets,network,limits
spec=$(dirname "$0")/../../adapters/drivers/oci/default_config.json

# median RUNS ARGUMENT...: prints seconds, and that run's MiB.
median() {
	for _ in $(seq "$1"); do
		/usr/bin/time -f '%e %M' -o /run/time sandgauge audit runc "${@:2}" -o /run/audit.json
		cat /run/time
	done | sort -n | awk -v middle=$((($1 + 1) / 2)) 'NR == middle { printf "%.2f %d\n", $1, $2 / 1024 }'
}

read -r all _ < <(median 7)
others=$(jq -r '.axes | del(.boundary, .secrets, .network, .limits) | keys | join(",")' /run/audit.json)
read -r without _ < <(median 7 --axes "$others")
awk -v all="$all" -v without="$without" 'BEGIN {
	printf "runc: %.2f s with the four axes, %.2f s without: they add %.2f s (at most 0.5: %s)\n",
		all, without, all - without, all - without <= 0.5 ? "met" : "MISSED" }'

mkdir /srv/share
mount -t tmpfs -o nr_inodes=0 none /srv/share
/usr/bin/python3 -c '
import os
for directory in range(1000):
    os.mkdir(f"/srv/share/{directory}")
    for file in range(1000):
        os.mknod(f"/srv/share/{directory}/{file}")'
jq '.mounts += [{destination: "/tmp", type: "bind", source: "/srv/share", options: ["rbind", "rw"]}]' \
	"$spec" >/run/config.json
read -r seconds memory < <(median 3 --axes $four --config /run/config.json)
echo "a share of a million files: $seconds s and $memory MiB for the four axes," \
	"which listed $(jq .axes.boundary.entries_searched /run/audit.json) entries"
