"""The manual names all that the server has, and its examples are valid."""

import json
import re
from pathlib import Path
from typing import get_args

from pydantic import TypeAdapter

from kinecue.protocol import (
    Bye,
    CloseCode,
    ErrorCode,
    Frame,
    Hello,
    Ping,
    Subscribe,
    ToProducer,
    ToSubscriber,
    Watch,
    Watching,
)
from kinecue_service.errors import ServiceError
from kinecue_service.routes import history, models, operations, sessions
from kinecue_service.settings import Settings
from kinecue_service.wire.schema import schema

DOCS = Path(__file__).parents[2] / "docs"
PROTOCOL, DEPLOYMENT = ((DOCS / f"{page}.md").read_text("utf-8") for page in ("protocol", "deployment"))


def test_the_published_schema_is_that_of_the_models():
    published = json.loads((DOCS / "protocol.schema.json").read_text("utf-8"))
    assert published == schema(), "Run: python -m kinecue_service.wire.schema > docs/protocol.schema.json"


def test_every_message_and_field_is_described():
    definitions = {name: each for name, each in schema()["$defs"].items() if name not in ("Layout", "Clip")}
    fields = [field for each in definitions.values() for field in each.get("properties", {}).items()]
    assert [word for name, field in fields if f"`{(word := field.get('const', name))}`" not in PROTOCOL] == []


def test_every_error_close_code_and_route_is_listed_as_it_is():
    errors = {code: rest for code, *rest in re.findall(r"^\| `(\w+)` \| (\d*) ?\| ([\w ]*)\|", PROTOCOL, re.MULTILINE)}
    for code in get_args(ErrorCode):
        (status, close), error = errors[code], ServiceError(code, "")
        assert status in ("", str(error.status))
        assert close.strip() in ("", "stays open", str(error.close_code.value))
    assert list(map(int, re.findall(r"^\| (\d{4}) \|", PROTOCOL, re.MULTILINE))) == list(CloseCode)
    routes = [route for module in (models, sessions, history, operations) for route in module.router.routes]
    listed = set(re.findall(r"^\| `([A-Z]+) (/\S+)`", PROTOCOL, re.MULTILINE))
    assert listed == {(method, route.path_format) for route in routes for method in route.methods}


def test_the_example_messages_are_valid():
    kinds = {"→": Hello | Frame | Bye | Subscribe | Ping | Watch, "←": ToProducer | ToSubscriber | Watching}
    examples = re.findall(r"^([→←]) (.*)", PROTOCOL, re.MULTILINE)
    assert examples
    for arrow, text in examples:
        assert TypeAdapter(kinds[arrow]).validate_json(text).type == json.loads(text)["type"]


def test_every_setting_is_listed_with_its_default():
    for name, field in Settings.model_fields.items():
        default = f" {field.default:,} |" if name.startswith(("max_", "keep_")) or name.endswith("_s") else ""
        assert f"`--{name.replace('_', '-')}`{default and ' |'}{default}" in DEPLOYMENT


def test_every_metric_is_listed(on_sqlite):
    served = set(re.findall(r"^# TYPE (kinecue_\w+)", on_sqlite.request("GET", "/metrics").text, re.MULTILINE))
    assert {name for name in served if not name.endswith("_created")} == set(re.findall(r"`(kinecue_\w+)`", DEPLOYMENT))
