#!/bin/bash
# What `watch --all --listen --events` costs in a large fleet. Each sandbox is one process of 10 threads in
# namespaces of its own. Its main thread makes 30 different calls, all failing, which drift and fill the metrics;
# each of the others wakes once a second, so that every reading finds them all changed.
set -euo pipefail

if [[ ${1:-} != inside ]]; then
	exec unshare --pid --fork --kill-child --mount-proc --net "$0" inside
fi
busybox ip link set lo up
mount -t tmpfs scratch /run
cd /run
fixture=$SANDGAUGE_BUILD/fixtures/watched
mkfifo ready keys
exec 4<>ready 5<>keys

cpu_nanoseconds() {
	cat /proc/"$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

scrape() {
	curl -fsS --noproxy '*' -o metrics -w '%{time_total}\n' http://127.0.0.1:9464/metrics
}

# row COUNT SCRAPES [INTERVAL]: a scrape every 15 s. Two hold a whole number of the slowest readings.
row() {
	local fleet watcher prober before after from to scraped burst
	rm -f watching
	: >started
	"$fixture" "sandboxes=$1" "${tickers[@]}" say=up until=watching variety=30 say=up pause >>started &
	fleet=$!
	"$fixture" sandboxes=1 wait "measure=$batches" <&5 >cost &
	prober=$!
	until (($(wc -l <started) == $1)); do sleep 0.1; done
	"$SANDGAUGE_BUILD/sandgauge" watch --all --learn 1s ${3:+--interval "$3"} --listen 9464 \
		--events "events-$2.jsonl" --ready-fd 4 >log 2>&1 &
	watcher=$!
	read -r -t 60 -u 4
	until scrape >/dev/null && (($(grep -c '^sandgauge_sandbox_running' metrics) > $1)); do sleep 0.2; done
	sleep 2
	burst=$(cpu_nanoseconds "$watcher")
	touch watching
	until (($(grep -c '"drift"' "events-$2.jsonl") >= 30 * $1)); do sleep 0.5; done

	before=$(cpu_nanoseconds "$watcher") from=$(date +%s%N)
	burst=$(((before - burst) / 1000 / $(grep -c '"drift"' "events-$2.jsonl")))
	for _ in $(seq "$2"); do
		sleep 15
		scraped=$(scrape)
	done
	after=$(cpu_nanoseconds "$watcher") to=$(date +%s%N)
	printf x >&5
	wait "$prober"
	awk -v name="$1 | ${3:-default}" -v cpu=$((after - before)) -v wall=$((to - from)) -v scraped="$scraped" \
		-v series="$(grep -vc '^#' metrics)" -v cost="$(<cost)" -v alone="$alone" -v burst="$burst" '/^VmHWM/ {
		printf "| %s | %.2f%% | %.1f MiB | %.1f ms | %d | %d ns (%.2f) | %d us |\n", name, 100 * cpu / wall,
			$2 / 1024, scraped * 1000, series, cost, cost / alone, burst }' "/proc/$watcher/status"
	kill "$watcher"
	pgrep -P "$fleet" | xargs kill -KILL
	wait
}

metric() {
	grep -E "^sandgauge_$1" metrics | awk '{ sum += $NF } END { printf "%d", sum }'
}

# births COUNT: bubblewrap commands of 50 ms, 25 at a time, each of which calls fsync 7 times.
births() {
	local watcher before
	"$SANDGAUGE_BUILD/sandgauge" watch --all --learn 1s --listen 9464 --events births.jsonl --ready-fd 4 >log 2>&1 &
	watcher=$!
	read -r -t 60 -u 4
	before=$(cpu_nanoseconds "$watcher")
	seq "$1" | xargs -P 25 -I {} bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all "$fixture" sync=7 sleep=50
	for _ in {1..50}; do
		scrape >/dev/null
		(($(metric sandboxes_seen_total) < $1)) || break
		sleep 0.2
	done
	echo "| $1 | $(metric short_lived_sandboxes_total) | $(metric 'syscalls_total.*"fsync"') of $((7 * $1))" \
		"| $(metric '(lost|missed)_') | $(grep -vc '^#' metrics) | $((($(cpu_nanoseconds "$watcher") - before) / $1 / 1000)) us |"
	kill "$watcher"
	wait
}

# Prints the milliseconds that a command takes, in the best of 5 batches of 20.
start_time() {
	local from
	for _ in {1..5}; do
		from=$EPOCHREALTIME
		for _ in {1..20}; do "$@" >/dev/null; done
		echo "$from $EPOCHREALTIME"
	done | awk '{ took = ($2 - $1) * 50; if (NR == 1 || took < best) best = took } END { printf "%.1f", best }'
}

batches=20
alone=$("$SANDGAUGE_BUILD/sandgauge" watch -o /dev/null -- "$fixture" "measure=$batches")
tickers=()
for _ in {1..9}; do tickers+=(ticker=1000); done

echo "## watch"
echo
echo "| Sandboxes of 10 threads | Interval | CPU, of one core | Peak RSS | Scrape | Series | A traced getppid (one target: $alone ns) | A drift event |"
echo "|---|---|---|---|---|---|---|---|"
echo "| Target, at 1000 | default; 1s | at most 1%; 3% | under 64 MiB | under 100 ms | | 1.00 | |"
row 1000 2
row 1000 1 1s
echo
echo "| bwrap commands of 50 ms | Counted | Their fsync calls | Lost | Series | The watcher's CPU, each |"
echo "|---|---|---|---|---|---|"
births 1000
echo
TIMEFORMAT="\`report\` reads $(($(wc -l <births.jsonl) * 100)) events in %U s of CPU time."
{ time for _ in {1..100}; do cat births.jsonl; done | "$SANDGAUGE_BUILD/sandgauge" report - -o /dev/null; } 2>&1
echo
echo "\`sandgauge --version\` takes $(start_time "$SANDGAUGE_BUILD/sandgauge" --version) ms, against" \
	"$(start_time /bin/true) ms for \`true\`, and links $(ldd "$SANDGAUGE_BUILD/sandgauge" | grep -c '=>') libraries."
