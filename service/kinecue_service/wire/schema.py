"""The WebSocket messages as JSON Schema: `python -m kinecue_service.wire.schema > docs/protocol.schema.json`."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from kinecue.messages import Label, Measures
from kinecue.protocol import Bye, Clip, Frame, Hello, Ping, Subscribe, ToProducer, ToSubscriber, ToViewer, Watch

_ENTRIES: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
    ("FromProducer", "validation", TypeAdapter(Hello | Frame | Bye)),
    ("ToProducer", "serialization", TypeAdapter(ToProducer)),
    ("FromSubscriber", "validation", TypeAdapter(Subscribe | Ping)),
    ("ToSubscriber", "serialization", TypeAdapter(ToSubscriber)),
    ("FromViewer", "validation", TypeAdapter(Watch)),
    ("ToViewer", "serialization", TypeAdapter(ToViewer)),
    ("ToClassify", "validation", TypeAdapter(Clip)),
]


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema() -> dict[str, Any]:
    """`$defs` holds every message and, under the names above, what may travel each way."""
    entries, shared = TypeAdapter.json_schemas(_ENTRIES, schema_generator=_WithoutTitles)
    definitions = {name: entry for (name, _), entry in entries.items()} | shared["$defs"]
    for plain in (Label, Measures):  # pydantic 2.12 skips a plain dataclass's docstring.
        definitions[plain.__name__]["description"] = plain.__doc__
    for definition in definitions.values():
        if "type" in definition.get("properties", ()):  # Its default is only a convenience for Python.
            definition["required"] = ["type", *definition.get("required", ())]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Kinecue", "$defs": definitions}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
