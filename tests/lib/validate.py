"""validate.py FILE...: checks sandgauge documents against docs/schemas/KIND.schema.json."""
import inspect
import json
import sys
from pathlib import Path

import jsonschema

SCHEMAS = {path.name: json.loads(path.read_text())
           for path in (Path(__file__).resolve().parents[2] / "docs/schemas").glob("*.json")}
# Each axis has a schema of its own, which audit.schema.json does not list.
SCHEMAS["audit.schema.json"]["properties"]["axes"]["allOf"] = [{"properties": {
    name.removeprefix("axis-").removesuffix(".schema.json"):
        {"if": {"$ref": "#/definitions/measured"}, "then": {"$ref": name}}
    for name in SCHEMAS if name.startswith("axis-")}}]


def references(name):
    """How a validator finds the other schemas, which changed in jsonschema 4.18."""
    if "registry" not in inspect.signature(jsonschema.Draft7Validator).parameters:
        return {"resolver": jsonschema.RefResolver(name, SCHEMAS[name], store=SCHEMAS)}
    from referencing import Registry, Resource
    return {"registry": Registry().with_resources(
        (uri, Resource.from_contents(schema)) for uri, schema in SCHEMAS.items())}


def problems(document):
    kind = document["schema"].removeprefix("sandgauge.").split("/")[0]
    name = f"{kind}.schema.json"
    jsonschema.Draft7Validator.check_schema(SCHEMAS[name])
    return list(jsonschema.Draft7Validator(SCHEMAS[name], **references(name)).iter_errors(document))


def main():
    failed = len(sys.argv) < 2
    for name in sys.argv[1:]:
        text = Path(name).read_text(encoding="utf-8")
        for part in text.rstrip("\n").split("\n") if name.endswith(".jsonl") else [text]:
            for problem in problems(json.loads(part))[:5]:
                print(f"{name}: {list(problem.absolute_path)}: {problem.message[:300]}")
                failed = True
    sys.exit(failed)


main()
