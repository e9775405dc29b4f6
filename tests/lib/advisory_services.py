"""advisory_services.py DIRECTORY: a stand-in on loopback for the services that `update` asks.

It writes its port to DIRECTORY/port and each request to DIRECTORY/requests. DIRECTORY/script holds
one reply a line, {"when": TEXT, "status", "headers", "body" or "file", "cut", "hang"}: the first
whose TEXT is in the request's line or body is sent, once. Other requests find nothing.
A request that the service's published description does not allow is refused, whatever the script.
"""
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

DIRECTORY = Path(sys.argv[1])
USED = set()
PAGE = "[1-9][0-9]?|100"
# For each path: its method, and the values that each of its parameters may take.
SERVED = {
    "/v1/query": ("POST", {}),
    "/rest/json/cves/2.0": ("GET", {
        "keywordSearch": ".+", "virtualMatchString": "cpe:2.3:.+", "startIndex": "[0-9]+",
        "resultsPerPage": "1?[0-9]{1,3}|2000"}),
    "/repos/[^/]+/[^/]+/security-advisories": ("GET", {
        "state": "triage|draft|published|closed", "sort": "created|updated|published",
        "direction": "asc|desc", "before": ".+", "after": ".+", "per_page": PAGE}),
    "/repos/[^/]+/[^/]+/releases": ("GET", {"per_page": PAGE, "page": "[0-9]+"}),
    "/api/cve/CVE-[0-9]{4}-[0-9]{4,19}": ("GET", {}),
    "/known_exploited_vulnerabilities.json": ("GET", {}),
}


def is_osv_query(query):
    package = query.get("package", {})
    return set(query) <= {"package", "page_token"} and set(package) == {"name", "ecosystem"}


def refusal(method, path, sent):
    url = urlsplit(path)
    for pattern, (allowed, parameters) in SERVED.items():
        if not re.fullmatch(pattern, url.path):
            continue
        valid = all(re.fullmatch(parameters.get(name, "(?!)"), value)
                    for name, value in parse_qsl(url.query, keep_blank_values=True))
        if valid and method == allowed and (method == "GET" or is_osv_query(json.loads(sent))):
            return None
        return {"status": 422, "body": {"message": "Validation Failed"}}
    return {"status": 404}


def nothing(path):
    if "/api/cve/" in path:
        return {"status": 404, "body": {"error": "CVE_RECORD_DNE"}}
    if "/rest/json/" in path:
        return {"body": {"totalResults": 0, "vulnerabilities": []}}
    return {"body": [] if "/repos/" in path else {}}


def scripted(request):
    script = DIRECTORY / "script"
    for number, line in enumerate(script.read_text().splitlines() if script.exists() else []):
        reply = json.loads(line)
        if number not in USED and reply["when"] in request:
            USED.add(number)
            return reply
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode().strip()
        request = f"{self.command} {self.path} {sent}"
        with (DIRECTORY / "requests").open("a") as log:
            print(request, self.headers.get("Authorization"), self.headers.get("apiKey"), file=log)
        reply = refusal(self.command, self.path, sent) or scripted(request) or nothing(self.path)
        if reply.get("hang"):
            threading.Event().wait()
        body = json.dumps(reply.get("body", {})).encode()
        if "file" in reply:
            body = Path(reply["file"]).read_bytes()
        self.send_response(reply.get("status", 200))
        for name, value in reply.get("headers", {}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:reply.get("cut")])

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(DIRECTORY / "port.new").write_text(str(server.server_port))
(DIRECTORY / "port.new").rename(DIRECTORY / "port")
server.serve_forever()
