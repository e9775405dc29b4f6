"""The tracer's cost beside its peers, interleaved. Runs in mount and network namespaces."""
import contextlib
import glob
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDGAUGE_BUILD", ROOT / "build"))
ROUNDS = int(os.environ.get("ROUNDS", 9))
# A shared host has slow spells, and each tool needs one round outside them.
CALL_ROUNDS = 3 * ROUNDS
SANDGAUGE = [str(BUILD / "sandgauge"), "trace", "--ready-fd", "1", "-p", "PID"]
SYSCOUNT = ["stdbuf", "-oL", "syscount", "-p", "PID"]
FLOOR = str(BUILD / "bench/empty_hooks")
PERF = next(iter(glob.glob("/usr/lib/linux-tools/*/perf")), "perf")
BPFTRACE = """tracepoint:raw_syscalls:sys_enter /pid == PID/ { @[tid, args->id] = count(); }
    interval:ms:50 /!@said/ { @said = 1; printf("ready\\n"); }"""

# Each tool's command, and the line after which it counts. perf says nothing, so it is given time.
TOOLS = {
    "no tracer": (None, None),
    "floor, entry hook": ([FLOOR, "one", "sys_enter"], "ready"),
    "floor, two programs": ([FLOOR, "each", "sys_enter", "sys_exit"], "ready"),
    "floor, both hooks": ([FLOOR, "one", "sys_enter", "sys_exit"], "ready"),
    "sandgauge --calls-only": (SANDGAUGE + ["--calls-only"], "^$"),
    "sandgauge": (SANDGAUGE, "^$"),
    "sandgauge --latency": (SANDGAUGE + ["--latency"], "^$"),
    "syscount": (SYSCOUNT, "Tracing"),
    "syscount -L": (SYSCOUNT + ["-L"], "Tracing"),
    "bpftrace": (["bpftrace", "-B", "line", "-e", BPFTRACE], "ready"),
    "perf trace -s": ([PERF, "trace", "-s", "-p", "PID"], None),
    "strace -c": (["strace", "-f", "-c", "-p", "PID"], "attached"),
}
SLOW_TO_START = {"bpftrace", "perf trace -s", "strace -c"}


class Worker:
    def __init__(self, busy=1, idle=0, filtered=False):
        self.process = subprocess.Popen(
            [BUILD / "fixtures/call_cost", str(busy), str(idle)] + ["filtered"] * filtered,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.cost()

    def cost(self):
        self.process.stdin.write(b"x")
        return float(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()


@contextlib.contextmanager
def attached(name, pid, evidence=r"getppid|\b(110|173)\b"):
    """Yields the tool's process, with its time to attach; then checks that it counted."""
    command, ready = TOOLS[name]
    if not command:
        yield None
        return
    started = time.monotonic()
    tool = subprocess.Popen([word.replace("PID", str(pid)) for word in command], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    try:
        if not ready:
            time.sleep(2)
        elif not any(re.search(ready, line) for line in tool.stdout):
            raise SystemExit(f"{name} did not start")
        tool.attach_ms = (time.monotonic() - started) * 1e3
        yield tool
    finally:
        tool.send_signal(signal.SIGINT)
        tool.report = tool.stdout.read()
        tool.wait()
        # The kernel detaches a moment after the tool has gone.
        time.sleep(0.05)
    if not name.startswith("floor") and not re.search(evidence, tool.report):
        raise SystemExit(f"{name} counted nothing:\n{tool.report[-500:]}")


def kib(path, key):
    return int(re.search(rf"^{key}:\s*(\d+)", Path(path).read_text(), re.M)[1])


def table(headings, rows):
    print()
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(row) + " |")


def against(value, limit, unit="x", digits=2):
    missed = "" if value <= limit else ", **missed**"
    return f"{value:.{digits}f} {unit} (at most {limit}{missed})"


def mean_and_noise(percentages):
    noise = 2 * statistics.stdev(percentages) / len(percentages) ** 0.5
    return f"{statistics.mean(percentages):+.1f}% +/- {noise:.1f}%"


def cost_per_call(filtered):
    names = [name for name, (command, _) in TOOLS.items()
             if not command or shutil.which(command[0])
             if not (filtered and name in SLOW_TO_START)]
    target, bystander, attach = defaultdict(list), defaultdict(list), defaultdict(list)
    for number in range(CALL_ROUNDS):
        for name in names:
            if name in SLOW_TO_START and number >= 2:
                continue
            with (Worker(filtered=filtered) as ours, Worker(filtered=filtered) as other,
                  attached(name, ours.process.pid) as tool):
                target[name].append(ours.cost())
                bystander[name].append(other.cost())
                attach[name].append(tool.attach_ms if tool else 0)
    bare = min(target["no tracer"] + bystander["no tracer"])
    added = {name: min(target[name]) - bare for name in names}
    passing = {name: min(bystander[name]) - bare for name in names}
    print(f"\nNanoseconds added to a {bare:.0f} ns getppid, with {'a' if filtered else 'no'} "
          f"seccomp filter, best of {CALL_ROUNDS} rounds:")
    table(["", "target", "(median round)", "bystander", "attach, ms"],
          [[name, f"{added[name]:,.0f}", f"{statistics.median(target[name]) - bare:,.0f}",
            f"{passing[name]:,.0f}", f"{min(attach[name]):.0f}" if TOOLS[name][1] else "-"]
           for name in names[1:]])
    goals = [("sandgauge --calls-only", "syscount", 0.6, "floor, entry hook"),
             ("sandgauge", "syscount", 0.95, "floor, both hooks"),
             ("sandgauge --latency", "syscount -L", 0.6, "floor, both hooks")]
    table(["", "against syscount", "bystander against syscount's", "attach against syscount",
           "against the floor"],
          [[name, against(added[name] / added[peer], of_peer),
            against(passing[name] / passing[peer], 1.2),
            against(min(attach[name]) / min(attach[peer]), 1.5),
            f"{added[name] / added[floor]:.2f} x"]
           for name, peer, of_peer, floor in goals])
    return added["sandgauge"]


def scaling():
    shapes = {"1 busy thread": (1, 0), "2 busy threads": (2, 0), "1 busy, 10,000 idle": (1, 10000)}
    rows = []
    for label, shape in shapes.items():
        bare, floor, traced, resident, slab = [], [], [], [], []
        with Worker(*shape) as worker:
            for _ in range(ROUNDS):
                bare.append(worker.cost())
                with attached("floor, both hooks", 0):
                    floor.append(worker.cost())
                before = kib("/proc/meminfo", "SUnreclaim")
                with attached("sandgauge", worker.process.pid) as tool:
                    traced.append(worker.cost())
                    slab.append(kib("/proc/meminfo", "SUnreclaim") - before)
                    resident.append(kib(f"/proc/{tool.pid}/status", "VmHWM"))
        added = min(traced) - min(bare)
        rows.append([label, f"{added:.0f}", f"{added / (min(floor) - min(bare)):.2f} x",
                     f"{max(resident) / 1024:.1f}", f"{max(slab) / 1024:.1f}"])
    table(["target", "ns added", "against the floor", "resident, MiB", "kernel slab, MiB"], rows)


def boot(kernel, tool):
    """Seconds for QEMU to boot Linux under emulation, and the calls that it made."""
    with tempfile.TemporaryDirectory() as folder:
        qemu = subprocess.Popen(
            ["qemu-system-x86_64", "-accel", "tcg", "-m", "256", "-nodefaults", "-display", "none",
             "-sandbox", "on", "-no-reboot", "-S", "-monitor", "stdio", "-kernel", kernel,
             "-serial", f"file:{folder}/console", "-append", "console=ttyS0 panic=-1"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        qemu.stdout.readline()
        with attached(tool, qemu.pid, "write") as tracer:
            started = time.monotonic()
            qemu.stdin.write(b"cont\n")
            qemu.wait()
            seconds = time.monotonic() - started
    calls = tracer and re.search(r"([\d,]+) calls", tracer.report)[1].replace(",", "")
    return seconds, int(calls or 0)


def real_workload(added_ns):
    kernel = subprocess.check_output([ROOT / "tools/fetch-kernel"], text=True).strip() + "/vmlinux"
    pairs = [(boot(kernel, "no tracer"), boot(kernel, "sandgauge")) for _ in range(ROUNDS)]
    changes = [100 * (traced / bare - 1) for (bare, _), (traced, _) in pairs]
    seconds, calls = min(traced for _, traced in pairs)
    print(f"\nQEMU booting Linux under emulation ({seconds:.2f} s, {calls:,} calls): "
          f"{mean_and_noise(changes)} (two standard errors, {ROUNDS} pairs)"
          f"; calls times the cost of each comes to {calls * added_ns / 1e7 / seconds:.2f}%.")


def redis_rate():
    """Requests a second. Client and server share one core, so that neither waits to be woken."""
    report = subprocess.check_output(
        ["taskset", "-c", "0", "redis-benchmark", "-t", "set", "-n", "20000", "--csv"], text=True)
    return float(re.search(r'"SET","([\d.]+)"', report)[1])


def redis():
    cases = [(tool, role) for tool in ("sandgauge", "syscount") for role in ("traced", "bystander")]
    changes, bare = defaultdict(list), []
    subprocess.run(["busybox", "ip", "link", "set", "lo", "up"], check=True)
    server = subprocess.Popen(
        ["taskset", "-c", "0", "redis-server", "--bind", "127.0.0.1", "--save", ""],
        stdout=subprocess.PIPE, text=True)
    try:
        next(line for line in server.stdout if "Ready to accept" in line)
        for _ in range(ROUNDS):
            for tool, role in cases:
                with Worker() as other:
                    bare.append(redis_rate())
                    pid = server.pid if role == "traced" else other.process.pid
                    with attached(tool, pid, r"read|getppid|\b(110|173)\b"):
                        changes[tool, role].append(100 * (redis_rate() / bare[-1] - 1))
                        other.cost()
    finally:
        server.kill()
        server.wait()
    print(f"\nRedis on loopback, {statistics.median(bare):,.0f} requests a second with no tracer; "
          f"{ROUNDS} pairs each:")
    table(["", "Redis is", "change in throughput, +/- two standard errors"],
          [[*case, mean_and_noise(changes[case])] for case in cases])


# The tools are ended with INT, which a shell's background job would have them ignore.
signal.signal(signal.SIGINT, signal.default_int_handler)
if not os.path.exists("/sys/kernel/tracing/events"):
    subprocess.run(["mount", "-t", "tracefs", "none", "/sys/kernel/tracing"], check=True)
default_cost = cost_per_call(filtered=False)
cost_per_call(filtered=True)
redis()
scaling()
real_workload(default_cost)
