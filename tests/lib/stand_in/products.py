"""The routes of each product, and how its source says that they behave."""
import base64
import collections
import json
import secrets
import shlex
import struct

KEY = "key-0123456789abcdef"
ENVD_TOKEN = "envd-fedcba9876543210"

Route = collections.namedtuple("Route", "product operation spec method prefix path handle")
ROUTES = []


class Refusal(Exception):
    """Its arguments are a status and a message."""


def route(product, operation, spec, method, prefix, path):
    return lambda handle: ROUTES.append(
        Route(product, operation, spec, method, prefix, path, handle))


def need_header(request, name, value):
    if request.headers[name] != value:
        raise Refusal(401, f"wrong {name}")


def find(request, name, status=404):
    for guest in list(request.guests.values()):
        if name in (guest.id, guest.details.get("name")):
            return guest
    raise Refusal(status, f"sandbox {name} not found")


def find_running(request, name, status):
    guest = find(request, name)
    if not guest.is_up:
        raise Refusal(status, "the guest does not answer")
    return guest


def boot(request, guest, program, arguments):
    guest.fate = request.fault_in("boot")
    if guest.fate == "elsewhere":
        guest.boot("something-else", "", "something-else")
    elif not guest.fate and not request.fault:
        guest.boot(program, arguments, guest.id)


def reported_id(request, guest):
    return {"empty-id": "", "dotted-id": "..", "query-id": "?"}.get(request.fault, guest.id)


def form_file(request):
    boundary = request.headers.get_param("boundary").encode()
    head, _, data = request.body.split(b"--" + boundary)[1].partition(b"\r\n\r\n")
    if b'name="file"' not in head or b"filename=" not in head:
        raise Refusal(400, "no file field")
    return data.removesuffix(b"\r\n")


def merged_output(request, finished):
    text = finished.stdout.decode(errors="replace")
    return text.rpartition("=")[0] if request.fault == "no-status" else text


@route("e2b", "create", "e2b-v2", "POST", "", "/v2/sandboxes")
def e2b_create_v2(request):
    status = request.fault_in("v2")
    if status:
        raise Refusal(int(status), "method not allowed")
    return e2b_create(request)


@route("e2b", "create", "e2b-openapi", "POST", "", "/sandboxes")
def e2b_create_v1(request):
    if not json.loads(request.body).get("secure"):
        raise Refusal(400, "the sandbox would be open to all")
    return e2b_create(request)


def e2b_create(request):
    need_header(request, "X-API-Key", KEY)
    asked = json.loads(request.body)
    if asked["templateID"] != "base":
        raise Refusal(404, "template not found")
    guest = request.guests.add("i" + secrets.token_hex(10), metadata=asked.get("metadata"))
    boot(request, guest, "firecracker", f"--api-sock /tmp/fc-{guest.id}-x7.sock")
    return 201, {"sandboxID": reported_id(request, guest), "templateID": asked["templateID"],
                 "clientID": "c", "envdVersion": "0.4.2", "envdAccessToken": ENVD_TOKEN}


@route("e2b", "list", "e2b-openapi", "GET", "", "/v2/sandboxes")
def e2b_list(request):
    """Ignores the filter, to catch a client that trusts it."""
    need_header(request, "X-API-Key", KEY)
    return 200, [{"sandboxID": guest.id, "metadata": guest.details.get("metadata")}
                 for guest in list(request.guests.values())]


@route("e2b", "lease", "e2b-openapi", "POST", "", "/sandboxes/{sandboxID}/timeout")
def e2b_lease(request, name):
    need_header(request, "X-API-Key", KEY)
    find(request, name)
    return 204, b""


@route("e2b", "destroy", "e2b-openapi", "DELETE", "", "/sandboxes/{sandboxID}")
def e2b_destroy(request, name):
    need_header(request, "X-API-Key", KEY)
    request.guests.pop(find(request, name).id).destroy()
    return 204, b""


def behind_envd(request):
    need_header(request, "X-Access-Token", ENVD_TOKEN)
    need_header(request, "E2b-Sandbox-Port", "49983")
    need_header(request, "X-API-Key", None)
    return find_running(request, request.headers["E2b-Sandbox-Id"], 502)


@route("e2b", "upload", "e2b-envd", "POST", "/envd", "/files")
def e2b_upload(request):
    behind_envd(request).write(request.query["path"], form_file(request))
    return 200, []


def frame(message, flags=0):
    text = json.dumps(message).encode()
    return struct.pack(">BI", flags, len(text)) + text


@route("e2b", "run", "envd-process", "POST", "/envd", "/process.Process/Start")
def e2b_run(request):
    process = json.loads(request.body[5:])["process"]
    finished = behind_envd(request).run([process["cmd"], *process["args"]])
    events = [{"start": {"pid": 7}}, {"keepalive": {}}]
    for name, data in ("stdout", finished.stdout), ("stderr", finished.stderr):
        events += [{"data": {name: base64.b64encode(data[at:at + 1000]).decode()}}
                   for at in range(0, len(data), 1000)]
    end = {"exited": True, "status": f"exit status {finished.returncode}"}
    if finished.returncode:
        end.update(exitCode=finished.returncode, error=end["status"])
    events.append({"end": {} if request.fault == "no-status" else end})
    return 200, b"".join(frame({"event": event}) for event in events) + frame({}, flags=2)


def describe(request, guest, state):
    port = request.server.server_port
    kind = request.fault_in("class") or "container"
    return {"id": reported_id(request, guest), "name": guest.details["name"], "state": state,
            **({} if kind == "absent" else {"sandboxClass": kind}),
            "snapshot": "default", "errorReason": f"no space left for {KEY}",
            "toolboxProxyUrl": f"http://127.0.0.1:{port}/toolbox/"}


@route("daytona", "create", "daytona-api", "POST", "/api", "/sandbox")
def daytona_create(request):
    need_header(request, "Authorization", f"Bearer {KEY}")
    guest = request.guests.add(secrets.token_hex(16), name=json.loads(request.body)["name"])
    (guest.directory / "runtime").write_text(request.fault_in("runtime") or "")
    boot(request, guest, "containerd-shim-runc-v2", "")
    return 200, describe(request, guest, "creating")


@route("daytona", "describe", "daytona-api", "GET", "/api", "/sandbox/{sandboxIdOrName}")
def daytona_describe(request, name):
    need_header(request, "Authorization", f"Bearer {KEY}")
    guest = find(request, name)
    state = "started" if guest.is_up else "error" if guest.fate == "error" else "starting"
    return 200, describe(request, guest, state)


@route("daytona", "destroy", "daytona-api", "DELETE", "/api", "/sandbox/{sandboxIdOrName}")
def daytona_destroy(request, name):
    need_header(request, "Authorization", f"Bearer {KEY}")
    guest = request.guests.pop(find(request, name).id)
    guest.destroy()
    return 200, describe(request, guest, "destroying")


@route("daytona", "upload", "daytona-toolbox", "POST", "/toolbox/{id}", "/files/upload")
def daytona_upload(request, name):
    need_header(request, "Authorization", f"Bearer {KEY}")
    find_running(request, name, 502).write(request.query["path"], form_file(request))
    return 200, b""


@route("daytona", "run", "daytona-toolbox", "POST", "/toolbox/{id}", "/process/execute")
def daytona_run(request, name):
    need_header(request, "Authorization", f"Bearer {KEY}")
    text = json.loads(request.body)["command"].encode()
    finished = find_running(request, name, 502).run(["sh"], text, merged=True)
    status = {} if request.fault == "no-status" else {"exitCode": finished.returncode}
    return 200, {"result": merged_output(request, finished), **status}


@route("arrakis", "create", "arrakis", "POST", "/v1", "/vms")
def arrakis_create(request):
    guest = request.guests.add(json.loads(request.body)["vmName"])
    boot(request, guest, "cloud-hypervisor", f"--api-socket vm-state/{guest.id}/{guest.id}.sock")
    return 200, {"vmName": reported_id(request, guest), "status": "RUNNING"}


@route("arrakis", "destroy-all", "arrakis", "DELETE", "/v1", "/vms")
def arrakis_destroy_all(request):
    request.guests.destroy_all()
    return 200, {"success": True}


@route("arrakis", "destroy", "arrakis", "DELETE", "/v1", "/vms/{name}")
def arrakis_destroy(request, name):
    request.guests.pop(find(request, name, status=500).id).destroy()
    return 200, {"success": True}


@route("arrakis", "upload", "arrakis", "POST", "/v1", "/vms/{name}/files")
def arrakis_upload(request, name):
    for file in json.loads(request.body)["files"]:
        find_running(request, name, 500).write(file["path"], file["content"].encode())
    return 200, {}


@route("arrakis", "run", "arrakis", "POST", "/v1", "/vms/{name}/cmd")
def arrakis_run(request, name):
    line = json.loads(request.body)["cmd"]
    try:
        shlex.split(line)
    except ValueError as problem:
        raise Refusal(500, f"failed to parse command string: {problem}")
    finished = find_running(request, name, 500).run(["sh", "-c", line], merged=True)
    error = {"error": f"exit status {finished.returncode}"} if finished.returncode else {}
    return 200, {"output": merged_output(request, finished), **error}
