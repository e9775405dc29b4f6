"""Checks requests against OpenAPI documents.

specs.py DIRECTORY prints the published ones in it as one JSON file, which loads much faster.
"""
import json
import struct
import sys
from pathlib import Path

import jsonschema

PUBLISHED = ("e2b-openapi.yml", "e2b-envd.yaml", "daytona-api.yaml", "daytona-toolbox.yaml")


def takes(media_type, required, **properties):
    schema = {"type": "object", "required": required, "properties": properties}
    return {"post": {"requestBody": {"required": True,
                                     "content": {media_type: {"schema": schema}}}}}


TEXT, FLAG = {"type": "string"}, {"type": "boolean"}
FILE = {"required": ["path", "content"], "properties": {"path": TEXT, "content": TEXT},
        "additionalProperties": False}
PROCESS = {"required": ["cmd"], "additionalProperties": False, "properties": {
    "cmd": TEXT, "args": {"type": "array", "items": TEXT}, "envs": {"type": "object"}, "cwd": TEXT}}

# Restated: arrakis's spec is under the AGPL, envd's is a protobuf file, and e2b's newer route is
# as its SDK 2.68 describes it.
RESTATED = {
    "e2b-v2": {"paths": {
        "/v2/sandboxes": takes("application/json", ["templateID"], templateID=TEXT,
                               timeout={"type": "integer"}, metadata={"type": "object"})}},
    "arrakis": {"paths": {
        "/vms": {"delete": {}, **takes("application/json", ["vmName"], vmName=TEXT, kernel=TEXT,
                                       initramfs=TEXT, rootfs=TEXT, entryPoint=TEXT)},
        "/vms/{name}": {"delete": {}},
        "/vms/{name}/cmd": takes("application/json", ["cmd"], cmd=TEXT, blocking=FLAG),
        "/vms/{name}/files": takes("application/json", ["files"],
                                   files={"type": "array", "items": FILE})}},
    "envd-process": {"paths": {
        "/process.Process/Start": takes("application/connect+json", ["process"], process=PROCESS,
                                        tag=TEXT, stdin=FLAG)}},
}


def follow(document, node):
    while "$ref" in node:
        node = jsonschema.RefResolver("", document).resolve(node["$ref"])[1]
    return node


def query_problems(document, operation, query):
    parameters = [follow(document, each) for each in operation.get("parameters", [])]
    known = {each["name"]: each for each in parameters if each["in"] == "query"}
    yield from (f"unknown parameter {name}" for name in query if name not in known)
    yield from (f"missing parameter {name}" for name, each in known.items()
                if each.get("required") and name not in query)


def body_problems(document, operation, media_type, body):
    allowed = follow(document, operation.get("requestBody", {}))
    if not body:
        yield from ["missing body"] if allowed.get("required") else []
        return
    if media_type not in allowed.get("content", {}):
        yield f"unexpected body of type {media_type}"
    elif media_type.endswith("json"):
        if media_type == "application/connect+json":
            header, body = body[:5], body[5:]
            yield from [] if header == struct.pack(">BI", 0, len(body)) else ["bad frame"]
        # Stricter than OpenAPI, so that a misspelt optional key is caught.
        schema = {**follow(document, allowed["content"][media_type]["schema"]),
                  "additionalProperties": False}
        checker = jsonschema.Draft4Validator(schema, jsonschema.RefResolver("", document))
        yield from (error.message[:200] for error in checker.iter_errors(json.loads(body)))


class Specs:
    def __init__(self, files):
        self.documents = dict(RESTATED)
        for name in files:
            self.documents.update(json.loads(Path(name).read_text()))

    def problems(self, route, request):
        document = self.documents.get(route.spec)
        if not document:
            return
        operation = document["paths"][route.path][route.method.lower()]
        yield from query_problems(document, operation, request.query)
        yield from body_problems(document, operation, request.headers.get_content_type(),
                                 request.body)


if __name__ == "__main__":
    import yaml

    print(json.dumps({Path(name).stem: yaml.load((Path(sys.argv[1]) / name).read_text(),
                                                 yaml.CSafeLoader) for name in PUBLISHED},
                     default=str))
