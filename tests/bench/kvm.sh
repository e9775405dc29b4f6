#!/bin/bash
# Our programs' time for a guest's exit, beside bpftrace's. Where this host's KVM shows no exits, it
# runs in the test VM, where only the ratio means anything.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=${SANDGAUGE_BUILD:-$PWD/build}

if [[ ${1:-} != --here ]]; then
	grep -qwE 'vmx|svm' /proc/cpuinfo && exec unshare --mount "$0" --here 2000000
	exec tools/vm-run --kvm -- tests/bench/kvm.sh --here 20000
fi
exits=$2
mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
statistics=$(</proc/sys/kernel/bpf_stats_enabled)
trap 'echo "$statistics" >/proc/sys/kernel/bpf_stats_enabled' EXIT
echo 1 >/proc/sys/kernel/bpf_stats_enabled

# Runs a load, and prints the time of all the programs that its parent holds, and of that for exits.
script=$(mktemp)
cat >"$script" <<END
$build/fixtures/known_exits \$1
cat /proc/\$PPID/fdinfo/* 2>/dev/null | awk '/^run_time_ns/ { sum += \$2 } END { print "all", sum }'
bpftool prog show | awk '/on_kvm_exit.*run_time_ns/ { print "one", \$(NF - 2) }'
END

# The best of five runs of this command, for all and for that one.
per_exit() {
	for _ in {1..5}; do "$@"; done | awk -v exits="$exits" '
		$1 ~ /^(all|one)$/ && (!best[$1] || $2 < best[$1]) { best[$1] = $2 }
		END { printf "%.0f %.0f\n", best["all"] / exits, best["one"] / exits }'
}

printf '%-10s %12s %18s %18s\n' load bpftrace 'all our programs' 'that for exits'
for load in hypercall cpuid pic; do
	read -r all one < <(per_exit "$build/sandgauge" trace -- sh "$script" "$load=$exits")
	read -r theirs _ < <(per_exit bpftrace -c "/bin/sh $script $load=$exits" \
		-e 'tracepoint:kvm:kvm_exit { @[args->vcpu_id, args->exit_reason] = count(); }')
	awk "BEGIN { printf \"%-10s %9d ns %8d ns, %5.2f %8d ns, %5.2f\\n\", \"$load\", $theirs, $all, $all / $theirs, $one, $one / $theirs }"
done
rm "$script"
