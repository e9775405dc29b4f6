#!/bin/bash
# How long `report` and `diff` take on a trace of 10,000 threads, and how much they write.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
sandgauge=${SANDGAUGE_BUILD:-$root/build}/sandgauge
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trace=$work/trace.json
/usr/bin/python3 "$root/tests/lib/many_threads.py" 10000 >"$trace"

# measure NAME TARGET COMMAND...: the best of five runs.
measure() {
	local wall user system peak
	read -r wall user system peak < <(for _ in 1 2 3 4 5; do
		/usr/bin/time -f '%e %U %S %M' "${@:3}" 2>&1 >"$work/out"
	done | sort -n | head -1)
	[[ -n $peak && -s $work/out ]]
	awk -v name="$1" -v target="$2" -v wall="$wall" -v user="$user" -v kernel="$system" \
		-v peak="$peak" -v size="$(wc -c <"$work/out")" 'BEGIN {
		printf "| %s | %.2f s | %s | %.2f s | %d MiB | %.1f KiB |\n",
			name, wall, target, user + kernel, peak / 1024, size / 1024 }'
}

echo "### A trace of 10,000 threads ($(($(wc -c <"$trace") >> 20)) MiB)"
echo
echo '| Command | Wall time | Target | CPU time | Peak memory | Output |'
echo '|---|--:|--:|--:|--:|--:|'
for format in text markdown json html; do
	measure "\`report --format $format\`" "under 1 s" "$sandgauge" report "$trace" --format "$format"
done
measure "\`diff\` of two" none "$sandgauge" diff "$trace" "$trace"
measure "\`jq .totals\`, which only parses it" none jq .totals "$trace"
echo

echo '### 1,000 audits of runc'
echo
"$root/tests/lib/made-up-host" "$sandgauge" audit runc -o "$work/audit.json"
mapfile -t audits < <(yes "$work/audit.json" | head -1000)
/usr/bin/time -f '%e s and %M KiB (at most 1,048,576)' "$sandgauge" report "${audits[@]}" -o "$work/out.html"
echo
