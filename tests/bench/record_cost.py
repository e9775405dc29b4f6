"""The recorder's cost beside its peers, interleaved. Runs in a mount namespace."""
import contextlib
import json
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
SANDGAUGE = str(BUILD / "sandgauge")
ROUNDS = int(os.environ.get("ROUNDS", 5))
TOOLS = {
    "none": None,
    "record": [SANDGAUGE, "record", "--json", "--ready-fd", "1", "-p"],
    "trace": [SANDGAUGE, "trace", "--json", "--ready-fd", "1", "-p"],
    "opensnoop": ["stdbuf", "-oL", "opensnoop", "-p"],
}


def against(value, limit, unit="x"):
    return f"{value:.2f} {unit} (at most {limit}{'' if value <= limit else ', **missed**'})"


class Worker(subprocess.Popen):
    def __init__(self, *arguments):
        super().__init__([BUILD / "fixtures/use_cost", *arguments], bufsize=0,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.cost("p")

    def cost(self, kind):
        self.stdin.write(kind.encode())
        return float(self.stdout.readline())


@contextlib.contextmanager
def attached(name, pid, output):
    """Afterwards it checks that the tool saw the opens."""
    if not TOOLS[name]:
        yield
        return
    with output.open("w") as sink:
        tool = subprocess.Popen([*TOOLS[name], str(pid)], stdout=sink, stderr=subprocess.DEVNULL)
    try:
        while not output.stat().st_size:
            if tool.poll() is not None:
                raise SystemExit(f"{name} did not start")
            time.sleep(0.01)
        yield
    finally:
        tool.send_signal(signal.SIGINT)
        tool.wait()
        time.sleep(0.05)
    if not re.search("main.c|openat", output.read_text()):
        raise SystemExit(f"{name} saw nothing")


def calls(scratch):
    path = scratch / "home/project/src/main.c"
    path.parent.mkdir(parents=True)
    path.touch()
    costs = defaultdict(list)
    for _ in range(ROUNDS):
        for name in TOOLS:
            for filtered in ([], ["filtered"])[:1 if name == "opensnoop" else 2]:
                with (Worker(path, *filtered) as ours, Worker(path, *filtered) as other,
                      attached(name, ours.pid, scratch / "output")):
                    for kind in "pro":
                        costs[name, kind, bool(filtered)].append(ours.cost(kind))
                    costs[name, "bystander", bool(filtered)].append(other.cost("p"))
    print(f"\nNanoseconds added, best of {ROUNDS} rounds:\n")
    print("| | alone | record | peer | ratio |\n|---|---|---|---|---|")
    for label, kind, filtered, peer, limit in [
            ("a repeated open and close", "o", False, "opensnoop", 0.25),
            ("getppid", "p", False, "trace", 1), ("getppid, under a filter", "p", True, "trace", 1),
            ("read", "r", False, "trace", 1), ("read, under a filter", "r", True, "trace", 1),
            ("a bystander's getppid", "bystander", False, "trace", 1)]:
        bare = min(costs["none", kind, filtered])
        ours, theirs = (min(costs[name, kind, filtered]) - bare for name in ("record", peer))
        print(f"| {label} | {bare:,.0f} | {ours:,.0f} | {peer} {theirs:,.0f} | "
              f"{against(ours / theirs, limit)} |")


def kernel_memory(pid):
    """Of the process's BPF maps, as the kernel accounts it. One that it holds twice counts once."""
    texts = [path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    return sum({re.search(r"map_id:\s*(\d+)", text)[1]: int(re.search(r"memlock:\s*(\d+)", text)[1])
                for text in texts if "map_id" in text}.values())


def files(scratch):
    count, place, saved = 1_000_000, scratch / "many", scratch / "many.json"
    place.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "nr_inodes=0", "none", place], check=True)
    tool = subprocess.Popen(
        [SANDGAUGE, "record", "-o", saved, "--", "sh", "-c", f'"$0" many {count}; echo; read a',
         BUILD / "fixtures/known_uses"],
        cwd=place, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL)
    tool.stdout.readline()
    kernel = kernel_memory(tool.pid)
    tool.stdin.write(b"\n")
    usage = os.wait4(tool.pid, 0)[2]
    subprocess.run(["umount", place], check=True)
    record = json.loads(saved.read_text())
    made = sum(row["count"] for row in record["files"] if "create" in row["access"])
    print(f"\nA million new files in 1,000 directories: {made:,} creations counted, "
          f"{record['lost']:,} lost, {len(record['files']):,} rows; "
          f"{against((kernel + usage.ru_maxrss * 1024) / 2**20, 256, 'MiB')}, "
          f"of which {kernel / 2**20:.0f} in the kernel.")


def timed_build(directory, prefix):
    sources = sorted(ROOT.glob("user/base/*.c"))
    goals = [] if os.environ.get("WHOLE_BUILD") else [
        f"{directory}/obj/{source.relative_to(ROOT).with_suffix('.o')}" for source in sources]
    for made in ("obj/user", "obj/adapters"):
        shutil.rmtree(directory / made, ignore_errors=True)
    (directory / "sandgauge").unlink(missing_ok=True)
    started = time.monotonic()
    result = subprocess.run(
        [*prefix, "make", "-s", f"-j{os.cpu_count()}", "CC=gcc", f"BUILD={directory}", *goals],
        cwd=ROOT, check=True, capture_output=True, env={"PATH": "/usr/bin:/usr/sbin:/bin"})
    seconds = time.monotonic() - started
    return seconds, json.loads(result.stdout)["duration_s"] if prefix else seconds


def build(scratch):
    timed_build(scratch / "build", [])
    pairs = [(timed_build(scratch / "build", [])[0],
              *timed_build(scratch / "build", [SANDGAUGE, "record", "--json", "--"]))
             for _ in range(ROUNDS)]
    changes = [100 * (running / bare - 1) for bare, _, running in pairs]
    noise = 2 * statistics.stdev(changes) / ROUNDS ** 0.5 if ROUNDS > 1 else float("nan")
    print(f"\nA build of {min(pair[0] for pair in pairs):.1f} s takes "
          f"{against(statistics.mean(changes), 3, '% longer')}, +/- {noise:.1f} "
          f"(two standard errors, {ROUNDS} pairs). To start and end the recorder takes "
          f"{min(whole - running for _, whole, running in pairs):.2f} s more.")


signal.signal(signal.SIGINT, signal.default_int_handler)
if not os.path.exists("/sys/kernel/tracing/events"):
    subprocess.run(["mount", "-t", "tracefs", "none", "/sys/kernel/tracing"], check=True)
with tempfile.TemporaryDirectory() as folder:
    for part in os.environ.get("PARTS", "calls files build").split():
        {"calls": calls, "files": files, "build": build}[part](Path(folder))
