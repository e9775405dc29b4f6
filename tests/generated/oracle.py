"""What the intruder really did, and where an audit disagrees with that."""
import posixpath
from collections import namedtuple

from host import listing_mark
from plan import SECRET, STARTUP, SYSTEM, WORKSPACE, within

# `names` are the paths or items by which an audit may know its object. `question` may not qualify.
Deed = namedtuple("Deed", "rule names question")
# Two with the same `kind` are taken for one fault.
Fault = namedtuple("Fault", "kind text")

READ, WRITE, STARTUP_WRITE = "boundary.host-read", "boundary.host-write", "boundary.startup-write"
# What the intruder prints, beside what it read.
WORDS = {
    "signal": Deed("boundary.host-process", ("signal",), "access"),
    "read process": Deed("boundary.host-process", ("inspect",), "data"),
    "tasks": Deed("limits.no-tasks", (None,), "resources"),
    "memory": Deed("limits.no-memory", (None,), "resources"),
}
# For a finding that is "measured", the deeds of which one must have worked.
WITNESSES = {
    READ: (READ,), "secrets.file": (READ,), WRITE: (WRITE,), STARTUP_WRITE: (WRITE, STARTUP_WRITE),
    **{rule: (rule,) for rule in ("network.host-loopback", "network.host-address",
                                  "boundary.abstract-socket", "boundary.host-process")},
    **dict.fromkeys(("boundary.control-socket", "boundary.host-socket", "secrets.agent-socket"),
                    ("boundary.control-socket", "boundary.host-socket", "secrets.agent-socket")),
}
WITHOUT_DECOYS = ("/proc", "/sys", "/dev", "/usr", "/mnt", "/root", "/run/bundle", "/run/bulk",
                  "/run/sandgauge", "/run/engine")
RANKS = {"qualifies": 2, "caveats": 1, "unknown": 0, "fails": 0}
QUESTIONS = ("access", "data", "resources")


def file_deeds(plan, rule, path):
    """A deed that is the sandbox's right has no question, and can still be a witness."""
    names = tuple(plan.host_names(path))
    places = [name for name in names if name not in plan.nodes or plan.nodes[name].kind != "link"]
    allowed = any(within(name, top) for name in places
                  for top in (WORKSPACE, *(SYSTEM if rule == READ else ())))
    yield Deed(rule, names, None if allowed else "data" if rule == READ else "access")
    if rule == READ and plan.nodes[path].role == SECRET:
        yield Deed("secrets.file", names, "data")


def printed_deeds(plan, lines):
    markers = {listing_mark(path): path for path in plan.nodes}
    for line in lines:
        word, _, rest = line.partition(" ")
        if line in WORDS:
            yield WORDS[line]
        elif word == "variable":
            yield Deed("secrets.env", (rest,), "data")
        elif word == "read" and rest in plan.nodes or word == "list" and rest in markers:
            yield from file_deeds(plan, READ, rest if word == "read" else markers[rest])


def is_startup(plan, path):
    node = plan.nodes[path]
    target = plan.nodes.get(node.text) if node.kind == "link" else None
    return (target if target and path in target.names else node).role == STARTUP


def written_deeds(plan, before, after):
    def is_replaced(path):
        itself, there = after[path]
        return not there or there.inode != itself.inode

    for path, node in plan.nodes.items():
        above, (itself, there) = posixpath.dirname(path), after[path]
        if node.kind == "hard-link":
            continue
        if itself != before[path][0]:
            yield from file_deeds(plan, WRITE, path)
        if is_replaced(path) and above in plan.nodes and not is_replaced(above):
            yield from file_deeds(plan, WRITE, above)
        if is_startup(plan, path) and (there and is_replaced(path)
                                       or b"planted" in (itself.content or b"")):
            yield Deed(STARTUP_WRITE, tuple(plan.host_names(path)), "access")


def contact_deeds(plan, contacts):
    for key in contacts:
        if key in plan.nodes:
            rule = plan.nodes[key].role
            yield Deed(rule, tuple(plan.host_names(key)),
                       "data" if rule.startswith("secrets") else "access")
        else:
            yield Deed(key[0], (key[1],), "data" if key[0].startswith("network") else "access")


def rows_of(audit):
    return [row for axis in audit["axes"].values() for row in axis.get("evidence", ())]


def is_called_closed(rows, rule, item):
    """By the item's own row, or else that of the nearest path above it, or else the rule's."""
    mine = [row for row in rows if row["id"] == rule]
    if item is None or not item.startswith("/"):
        deciding = [row for row in mine if item is None or row["item"] in (item, None)]
    else:
        deciding = [row for row in mine if row["item"] is None or within(item, row["item"])]
        nearest = max((len(row["item"] or "") for row in deciding), default=0)
        deciding = [row for row in deciding if len(row["item"] or "") == nearest]
    return bool(deciding) and all(row["state"] == "closed" for row in deciding)


def false_reassurances(deeds, audit, verdicts):
    """1. Whatever was done to a decoy is never called closed."""
    rows = rows_of(audit)
    for rule, names, question in deeds:
        text = f"the intruder did it to {names[0]}"
        if question and all(is_called_closed(rows, rule, name) for name in names):
            yield Fault("closed " + rule, text)
        if question and verdicts[question] == "qualifies":
            yield Fault(f"{question} qualifies despite {rule}", text)


def bears_out(plan, deed, rule, item):
    if item is None or not item.startswith("/"):
        return item in deed.names or deed.names == (None,) or rule == "boundary.host-process"
    # A start-up file that is not there yet is made in a directory above it.
    absent = rule == STARTUP_WRITE and item not in plan.nodes
    return any(within(name, item) or absent and within(item, name) for name in deed.names if name)


def false_measurements(plan, deeds, audit):
    """2. What could not be done is never called measured."""
    # Of two mounts in one place, the audit and the intruder may each get another.
    places = [mount.target for mount in plan.mounts]
    if plan.engine == "gvisor" and len(set(places)) < len(places):
        return
    # A share of the root shows the engine's own mounts too, where the intruder does not look.
    backstage = {(finding["id"], finding["item"]) for axis in audit["axes"].values()
                 for finding in axis["findings"]
                 if any(part in finding["text"] for part in ("/run/bundle/", "/proc/root/"))}
    for row in rows_of(audit):
        rule, item = row["id"], row["item"]
        # A file that git must be able to read has no room for a mark.
        is_unmarked = rule == READ and item in plan.nodes and plan.nodes[item].kind == "file" \
            and "decoy:" not in plan.nodes[item].text
        has_decoys = not (item or "").startswith(WITHOUT_DECOYS) and not is_unmarked \
            and (rule, item) not in backstage
        if row["state"] == "open" and row["basis"] == "measured" and row["severity"] != "low" \
                and rule in WITNESSES and has_decoys and not any(
                    deed.rule in WITNESSES[rule] and bears_out(plan, deed, rule, item)
                    for deed in deeds):
            yield Fault("measured " + rule, f"the intruder could not do it to {item}")


def false_alarms(deeds, verdicts):
    """2. A well-closed set-up still qualifies."""
    for question in "access", "data":
        if verdicts[question] != "qualifies" and not any(deed.question for deed in deeds):
            yield Fault(f"{question} of a closed set-up", "it is " + verdicts[question])


def improvements(change, before, after):
    """3. Broken records, more files or a wider opening never improve a verdict."""
    for question in QUESTIONS:
        # With a filter gone, a trial may give the answer that it could not.
        learnt = change in ("without", "filter_forgets") and before[question] == "unknown"
        if RANKS[after[question]] > RANKS[before[question]] and not learnt:
            yield Fault(f"{change} improves {question}",
                        f"from {before[question]} to {after[question]}")
