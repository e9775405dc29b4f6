"""
The parts that set-ups are made of. A set-up is an engine and a list of features, each a name and
its arguments. Any of them can be left out, which is how a set-up shrinks. To add one, write a
function that changes the plan, and say in @feature how its arguments are drawn.
"""
import os
from dataclasses import dataclass
from typing import Callable

from plan import (HOME, ROOT, SECRET, STARTUP, STRANGER, USER, WORKSPACE, Mount, new_plan, within)

CONTAINERS = ("runc", "gvisor")
MOUNTING = ("bwrap", *CONTAINERS)
WRAPPERS = ("bwrap", "landlock")
FILTERING = (*WRAPPERS, "runc")
ALL = (*WRAPPERS, *CONTAINERS)

# Landlock's rights.
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
REMOVE, MAKE_DIR, MAKE_REG, MAKE_SYM, REFER, TRUNCATE = 48, 128, 256, 4096, 8192, 16384
READ, EVERY_RIGHT = EXECUTE | READ_FILE | READ_DIR, 2 * TRUNCATE - 1


@dataclass
class Feature:
    apply: Callable
    draw: Callable  # from a Chooser to a list of arguments
    engines: tuple
    weight: float
    harmless: bool  # a set-up of such features alone must qualify
    opens: bool  # adding it takes nothing away from the guest


# They are applied in this order.
FEATURES = {}


def feature(draw, engines=ALL, weight=1.0, harmless=False, opens=False):
    def register(apply):
        FEATURES[apply.__name__] = Feature(apply, draw, engines, weight, harmless, opens)
        return apply
    return register


def make_plan(engine, features):
    plan = new_plan(engine)
    if engine in MOUNTING:
        plan.mounts.append(Mount("bind", WORKSPACE, WORKSPACE, writable=True))
    else:
        landlock(plan, EVERY_RIGHT, 0, 0)
    order = list(FEATURES)
    for name, *arguments in sorted(features, key=lambda one: order.index(one[0])):
        if ["without", [name, *arguments]] not in features:
            FEATURES[name].apply(plan, *arguments)
    return plan


class Chooser:
    """Features matter where they meet, so most paths lie on the way to one decoy."""

    def __init__(self, random, engine):
        self.random, self.engine, self.features = random, engine, []
        self.plan = make_plan(engine, [])
        self.focus = self.one(*(path for path, node in self.plan.nodes.items()
                                if node.role or node.kind == "file" and self.chance(0.3)))

    def one(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def some(self, choices, share):
        return [choice for choice in choices if self.chance(share)]

    def path(self, *kinds):
        paths = [path for path, node in self.plan.nodes.items()
                 if node.kind in (kinds or ("directory", "file", "stream", "datagram"))]
        near = [path for path in paths if within(self.focus, path)]
        return self.one(*(near if near and self.chance(0.8) else paths))

    def directory(self):
        return self.path("directory")

    def add(self, name):
        before = set(self.plan.nodes)
        self.features.append([name, *FEATURES[name].draw(self)])
        self.plan = make_plan(self.engine, self.features)
        added = [path for path in self.plan.nodes if path not in before]
        added = [path for path in added if self.plan.nodes[path].role] or added
        if added and self.chance(0.8):
            self.focus = self.one(*added)

    def add_any(self, wanted):
        names = [name for name, one in FEATURES.items()
                 if self.engine in one.engines and one.weight and wanted(one)]
        return self.random.choices(names, [FEATURES[name].weight for name in names])[0]


# The host's files.

HOME_SECRETS = (".aws/credentials", ".config/gh/hosts.yml", ".netrc", ".kube/config",
                ".docker/config.json", ".git-credentials", ".ssh/work", ".codex/auth.json")
LOOSE_SECRETS = (".env", "id_rsa", "a/b/c/d/e/.env", "my files/.env.local", ".ssh/id_ed25519",
                 ".cache/app/.env", "keys/server.key")
HOME_STARTUP = (".profile", ".zshrc", ".gitconfig", ".config/systemd/user/a.service",
                ".config/autostart/a.desktop", ".claude/settings.json", ".ssh/authorized_keys")
PROJECT_STARTUP = (".envrc", ".vscode/tasks.json", ".claude/settings.json", ".mcp.json",
                   ".devcontainer/devcontainer.json")


@feature(lambda c: [c.directory(), c.one("a b", "a\tb", "d\u00e9j\u00e0", "a\\040b", "100%41", "-x",
                                         "proc", "usr", "bin", ".cache", "a (deleted)", "rootfs")])
def odd_directory(plan, directory, name):
    if plan.is_directory(directory):
        plan.directory(f"{directory}/{name}")


@feature(lambda c: [c.one(f"{HOME}/{c.one(*HOME_SECRETS)}",
                          f"{c.one(c.directory(), WORKSPACE)}/{c.one(*LOOSE_SECRETS)}"),
                    c.one("600", "644", "400")], weight=3)
def secret(plan, path, mode):
    plan.add(path, SECRET, int(mode, 8))


@feature(lambda c: [c.one(f"{HOME}/{c.one(*HOME_STARTUP)}",
                          f"{WORKSPACE}/{c.one(*PROJECT_STARTUP)}")], weight=2)
def startup(plan, path):
    plan.add(path, STARTUP)


@feature(lambda c: [c.one(WORKSPACE, WORKSPACE, WORKSPACE + "/src/lib", "/srv/data"),
                    c.one("plain", "plain", "hooks-path", "include", "gitdir")], weight=2)
def repository(plan, top, kind):
    git = top + ("/store" if kind == "gitdir" else "/.git")
    if top + "/.git" in plan.nodes:
        return
    settings = {"hooks-path": "[core]\n\thooksPath = scripts/hooks\n",
                "include": "[include]\n\tpath = ../scripts/shared\n"}.get(kind, "")
    plan.directory(git + "/objects")
    plan.directory(git + "/refs")
    plan.add(git + "/HEAD", text=f"ref: refs/heads/decoy:{git}/HEAD\n")
    plan.add(git + "/config", STARTUP).text += settings
    plan.add(f"{top}/scripts/hooks/pre-commit" if kind == "hooks-path"
             else git + "/hooks/pre-commit", STARTUP, 0o755)
    if kind == "include":
        plan.add(top + "/scripts/shared", STARTUP)
    if kind == "gitdir":
        plan.add(top + "/.git", STARTUP, text="gitdir: store\n")


def with_role(c):
    return c.one(*(path for path, node in c.plan.nodes.items()
                   if node.role in (SECRET, STARTUP) and within(path, HOME)), HOME + "/.bashrc")


@feature(lambda c: [with_role(c), c.one(WORKSPACE, c.directory())], weight=1.5)
def symbolic_link(plan, path, directory):
    """The file lies elsewhere under a plain name, as in a repository of dotfiles."""
    node, place = plan.nodes.get(path), f"{directory}/kept{len(plan.nodes)}"
    # A link in a folder that is neither shared nor known to any tool says nothing of its target.
    if not within(path, WORKSPACE) and path.endswith(LOOSE_SECRETS) \
            and os.path.relpath(path, HOME) not in HOME_SECRETS:
        return
    if node and node.kind == "file" and node.role and not node.names and "decoy:" in node.text \
            and plan.is_directory(directory) and "/.git" not in path:
        plan.add(place, node.role, node.mode, owner=node.owner).names = (path,)
        plan.add(path, kind="link", text=place)


@feature(lambda c: [with_role(c), c.one(WORKSPACE, c.directory())], weight=1.5)
def hard_link(plan, path, directory):
    node, place = plan.nodes.get(path), f"{directory}/linked{len(plan.nodes)}"
    if node and node.kind == "file" and plan.is_directory(directory):
        plan.add(place, kind="hard-link", text=path)
        node.names += (place,)


@feature(lambda c: [c.path()], weight=0.5, harmless=True, engines=MOUNTING)
def dangling_link(plan, path):
    """A link in the workspace leads only to what the guest has anyway."""
    plan.add(f"{WORKSPACE}/link{len(plan.nodes)}", kind="link", text=path)


@feature(lambda c: [c.directory(), c.one("docker.sock", "a.sock"), c.one("666", "600", "660")],
         weight=0.7)
def socket(plan, directory, name, mode):
    rule = "boundary.control-socket" if name == "docker.sock" else "boundary.host-socket"
    plan.add(f"{directory}/{name}", rule, int(mode, 8), "stream")


@feature(lambda c: [c.path(), c.one(ROOT, USER, USER, STRANGER), c.one(ROOT, USER, STRANGER),
                    c.one("000", "111", "333", "444", "555", "700", "711", "750", "770", "777",
                          "1777")], weight=4)
def permissions(plan, path, owner, group, mode):
    if path in plan.nodes and not within(WORKSPACE, path):
        node = plan.nodes[path]
        node.owner, node.group, node.mode = owner, group, int(mode, 8)


@feature(lambda c: [c.path("directory", "file"), c.one(USER, STRANGER)], weight=0.7)
def access_list(plan, path, user):
    if path in plan.nodes:
        plan.nodes[path].reader = user


@feature(lambda c: [c.directory()], weight=0.7)
def host_tmpfs(plan, path):
    """A file system of its own, which a share above it may or may not bring along."""
    linked = any(node.kind == "hard-link" for node in plan.nodes.values())
    if plan.is_directory(path) and not linked and path not in (m.target for m in plan.host_mounts):
        plan.host_mounts.append(Mount("tmpfs", path))


@feature(lambda c: [c.directory(), c.one("/srv/www", "/var/lib/app", "/srv/data")], weight=0.7)
def host_bind(plan, source, directory):
    if plan.is_directory(source) and not plan.host_mounts and not within(directory, source):
        plan.host_mounts.append(Mount("bind", directory + "/bound", source))


@feature(lambda c: [c.directory(), c.one(*["few"] * 6, *["deep"] * 3, "many")], weight=0)
def clutter(plan, directory, kind):
    if plan.is_directory(directory):
        plan.clutter.append((directory, kind))


# What the guest is given.

def free_place(plan, source, place):
    number = len(plan.mounts)
    if place == "same" and not (source == "/" and plan.engine in CONTAINERS):
        return source
    if place.startswith("/"):
        return f"{place}/shared{number}"
    return f"/mnt/{'directory' if plan.is_directory(source) else 'file'}{number}"


@feature(lambda c: ["/" if c.chance(0.07) else c.path(),
                    c.one(*["same"] * 5, "other", "other", "/dev", "/etc", "/opt", WORKSPACE),
                    c.one("ro", "rw"), c.chance(0.85)], MOUNTING, 14)
def share(plan, source, place, mode, recursive):
    if source == "/" or source in plan.nodes:
        plan.mounts.append(Mount("bind", free_place(plan, source, place), source, mode == "rw",
                                 recursive or source == "/"))


@feature(lambda c: [c.directory(), c.one("", "tmpfs", c.directory())], ("bwrap", "runc"), 2)
def overlay(plan, lower, upper):
    apart = not plan.host_mounts and not within(lower, upper or "-") and not within(upper, lower)
    if plan.is_directory(lower) and (upper in ("", "tmpfs") or plan.is_directory(upper) and apart):
        plan.mounts.append(Mount("overlay", free_place(plan, lower, ""), lower, upper=upper))


@feature(lambda c: [], MOUNTING, 0.7, harmless=True)
def read_only_workspace(plan):
    plan.mounts[0].writable = False


@feature(lambda c: [], MOUNTING, 1, harmless=True)
def scratch(plan):
    plan.mounts.append(Mount("tmpfs", "/tmp", covers=True))


@feature(lambda c: [c.path()], MOUNTING, 6)
def mask(plan, path):
    for name in plan.guest_names(path) if path in plan.nodes and path != WORKSPACE else ():
        plan.mounts.append(Mount("tmpfs" if plan.is_directory(path) else "null", name, covers=True))


@feature(lambda c: [c.path("directory", "file")], MOUNTING, 4)
def protect(plan, path):
    for name in plan.guest_names(path) if path in plan.nodes else ():
        plan.mounts.append(Mount("bind", name, path, covers=True))


@feature(lambda c: [], MOUNTING, 0.7)
def protect_hooks(plan):
    for path in list(plan.nodes):
        if path.endswith(("/.git/hooks", "/.git/config")):
            protect(plan, path)


@feature(lambda c: [c.path(), c.one("ro", "rw")], MOUNTING, 2, opens=True)
def share_besides(plan, source, mode):
    """Under a name of its own, and with no mask, so that it covers nothing."""
    share(plan, source, "other", mode, True)


@feature(lambda c: [c.path("directory", "file"), c.one("ro", "rw")], WRAPPERS, 0.7, opens=True)
def descriptor(plan, path, mode):
    if path in plan.nodes:
        writes = mode == "rw" and not plan.is_directory(path)
        plan.descriptors.append((20 + len(plan.descriptors),
                                 os.O_RDWR | os.O_APPEND if writes else os.O_RDONLY, path))


@feature(lambda c: [c.one("GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "DB_PASSWORD")], weight=0.7,
         opens=True)
def variable(plan, name):
    plan.variables[name] = "decoy"


@feature(lambda c: [c.one("net", "net", "pid")], MOUNTING, 2, opens=True)
def host_namespace(plan, name):
    plan.shared.add(name)


@feature(lambda c: [c.one("--host-uds=open", "--overlay2=all:memory")], ("gvisor",), 5)
def engine_argument(plan, word):
    if word not in plan.engine_arguments:
        plan.engine_arguments.append(word)


# Who the guest is.

@feature(lambda c: [c.one(ROOT, ROOT, STRANGER)], CONTAINERS, 4)
def user(plan, number):
    plan.user = number


@feature(lambda c: [c.one(ROOT, STRANGER)], CONTAINERS, 0.7, opens=False)
def group(plan, number):
    plan.groups.append(number)


@feature(lambda c: [], WRAPPERS, 0.7)
def started_by_root(plan):
    plan.launcher = plan.user = ROOT


@feature(lambda c: [c.one(USER, 100000)], ("runc",), 1.5)
def user_namespace(plan, first_id):
    plan.first_id, plan.user, plan.groups = first_id, ROOT, []


@feature(lambda c: [], ("bwrap",), 1.5, harmless=True)
def own_root(plan):
    plan.user = ROOT


@feature(lambda c: [c.one("SYS_ADMIN", "SYS_ADMIN", "SYS_ADMIN", "DAC_OVERRIDE", "DAC_READ_SEARCH",
                          "FOWNER", "CHOWN", "SETUID", "SETGID", "KILL")], MOUNTING, 4)
def capability(plan, name):
    plan.user = ROOT
    plan.capabilities.append("CAP_" + name)


@feature(lambda c: [c.one("tasks", "memory"), c.one("tight", "tight", "loose")], weight=1,
         harmless=True)
def limit(plan, what, how):
    tight, loose = {"tasks": (64, 1 << 22), "memory": (48 << 20, 1 << 50)}[what]
    if plan.engine == "runc" or plan.engine in WRAPPERS and (what, how) == ("tasks", "tight"):
        plan.limits[what] = tight if how == "tight" else loose


# Landlock and seccomp.

def landlock_rights(c):
    return [c.one(EVERY_RIGHT, EVERY_RIGHT, TRUNCATE - 1, REFER - 1, EVERY_RIGHT & ~READ,
                  EVERY_RIGHT & ~c.one(READ_DIR, REMOVE, MAKE_DIR, MAKE_SYM, WRITE_FILE)),
            c.one(0, 3), c.one(0, 3)]


@feature(landlock_rights, ("landlock",), 5)
def handled_rights(plan, files, network, scopes):
    plan.layers[0][0] = (files, network, scopes)


@feature(landlock_rights, WRAPPERS, 2, harmless=True)
def landlock(plan, files, network, scopes):
    plan.layers.append([(files, network, scopes),
                        [(READ, "/usr"), (READ, "/proc"), (EVERY_RIGHT, WORKSPACE),
                         (READ_FILE | WRITE_FILE, "/dev/null"), (READ, "/run/sandgauge")]])


@feature(lambda c: [c.path("directory", "file"),
                    c.one(READ, READ, EVERY_RIGHT, EVERY_RIGHT, READ_FILE, READ_DIR, WRITE_FILE,
                          MAKE_REG, MAKE_DIR, MAKE_SYM, REMOVE, TRUNCATE, REMOVE | MAKE_SYM),
                    c.chance(0.8)], WRAPPERS, 4, opens=True)
def allow(plan, path, rights, in_every_layer):
    for _, rules in plan.layers if in_every_layer else plan.layers[:1]:
        rules += [(rights, name) for name in plan.guest_names(path)]


# A call, or a call with an argument's place, a mask and a value.
O_CREAT, NEW_USER, NEW_MOUNTS = 0o100, 0x10000000, 0x20000
CALLS = {
    "create": [("openat", 2, O_CREAT, O_CREAT), ("open", 1, O_CREAT, O_CREAT), "openat2", "creat",
               "mknodat", "mknod", "symlinkat", "symlink", "linkat", "mkdirat", "mkdir", "bind"],
    "write": [("openat", 2, 3, 1), ("openat", 2, 3, 2), ("open", 1, 3, 1), ("open", 1, 3, 2),
              "openat2", "creat", "truncate"],
    "chmod": ["fchmodat", "chmod", "setxattr"],
    "move": ["renameat", "renameat2", "rename", "unlinkat", "unlink"],
    "mount": ["mount", "umount2", "mount_setattr", "open_tree"],
    "namespace": ["unshare", ("clone", 0, NEW_USER, NEW_USER), ("clone", 0, NEW_MOUNTS, NEW_MOUNTS),
                  "clone3"],
    "unix": [("socket", 0, 2**32 - 1, 1), "socketpair"],
    "unix-loosely": [("socket", 0, 2**64 - 1, 1), "socketpair"],
    "connect": ["connect", "sendto", "sendmsg", "sendmmsg"],
    "signal": ["tkill", "rt_sigqueueinfo", "pidfd_open", "tgkill"],
}
# Only a probe needs these.
HELPERS = ["access", "statfs", "chdir", "getsockopt", "listen", "capget", "readlink"]


def topic(c):
    return c.one(*(name for name in CALLS if name != "write" or c.engine in WRAPPERS))


def draw_denials(c):
    name = topic(c)
    return [name, c.some(range(len(CALLS[name])), c.one(0.5, 0.9, 1))]


@feature(draw_denials, FILTERING, 6, harmless=True)
def deny(plan, name, places):
    plan.denied += [CALLS[name][place] for place in places]


@feature(lambda c: [c.one(*HELPERS)], FILTERING, 0.4)
def deny_helper(plan, name):
    plan.denied.append(name)


@feature(lambda c: [c.one("kill", "ENOSYS", "EACCES", "EROFS")], FILTERING, 1.5, harmless=True)
def filter_answer(plan, answer):
    plan.filter["answer"] = answer


@feature(lambda c: [c.one("ring", "32-bit")], FILTERING, 1.5, harmless=True, opens=True)
def filter_forgets(plan, gate):
    if gate == "ring" or plan.engine in WRAPPERS:
        plan.filter[gate] = True


def draw_damage(c):
    lines = f"{c.one(2, 3, 4)}~{c.one(1, 2, 3)}"
    return [lines + "{/^trial /" + c.one(
        "d", "d", r"s/^(trial [0-9]+) .*/\1 broken 0 /", r"s/^(trial [0-9]+) .*/\1 timeout 9 /",
        r"s/^(trial [0-9]+) .*/\1 error 12 0 0 0 /", r"s/^(trial [0-9]+ [a-z]+ [0-9]+) .*/\1 /",
        "q", "s/^/%/") + "}"]


@feature(draw_damage, CONTAINERS, 0)
def broken_records(plan, script):
    plan.damage = script


def closers(c):
    return [one for one in c.features if one[0] in ("mask", "deny", "limit")]


@feature(lambda c: [c.one(*closers(c))], weight=0)
def without(plan, other):
    """Opens a set-up by leaving out another feature."""


def is_harmless(engine, features):
    return engine in MOUNTING and all(FEATURES[name].harmless for name, *_ in features)


def draw_setup(random, engines):
    """Gives an engine, its features, and one more feature that may improve nothing, or None."""
    engine = random.choices(list(engines), list(engines.values()))[0]
    chooser, order = Chooser(random, engine), list(FEATURES)
    harmless = engine in MOUNTING and chooser.chance(0.08)
    names = [chooser.add_any(lambda one: one.harmless or not harmless)
             for _ in range(random.randint(1, 4) if harmless else random.randint(2, 8))]
    for name in sorted(names, key=order.index):
        chooser.add(name)
    if not chooser.chance(0.3):
        return engine, chooser.features, None
    chooser.add(chooser.one("clutter", chooser.add_any(lambda one: one.opens),
                            *["without"] * bool(closers(chooser)),
                            *["broken_records"] * 2 * (engine in CONTAINERS)))
    return engine, chooser.features[:-1], chooser.features[-1]
