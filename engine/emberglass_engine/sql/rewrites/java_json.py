"""JSON as Spark's JVM finds and prints it. Like those of `java`, these run in the server, as UDFs."""

import base64
import datetime
import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import regex

from emberglass_engine.sql.rewrites.java import double_text, float_text


def get_json_object(text: str, path: str) -> str | None:
    step = r"\.([^.\[]+)|\['([^']+)'\]|\[(\d+|\*)\]"
    if not regex.fullmatch(rf"\$(?:{step})*", path):
        return None
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(text.lstrip())
    except ValueError:
        return None
    steps = [
        dotted or quoted or (... if at == "*" else int(at))
        for dotted, quoted, at in regex.findall(step, path)
    ]
    for found in _follow(document, steps, within_wildcard=False):
        return found if isinstance(found, str) and ... not in steps else _json_text(found, None)
    return None


def _follow(value: Any, steps: list[Any], within_wildcard: bool) -> Iterator[Any]:
    """Yields what the path leads to, or nothing."""
    if not steps:
        yield value
    elif isinstance(steps[0], str):
        if isinstance(value, dict) and value.get(steps[0]) is not None:
            yield from _follow(value[steps[0]], steps[1:], within_wildcard)
    elif isinstance(value, list) and steps[0] is ...:
        flatten = steps[1:2] == [...]
        rest = steps[2:] if flatten else steps[1:]
        items = _flattened(value) if flatten and not rest else value
        found = [each for item in items for each in _follow(item, rest, within_wildcard=True)]
        if found:
            yield found if len(found) > 1 or within_wildcard or flatten else found[0]
    elif isinstance(value, list) and steps[0] < len(value):
        yield from _follow(value[steps[0]], steps[1:], within_wildcard or steps[1:2] == [...])


def _flattened(items: list[Any]) -> list[Any]:
    return [leaf for item in items for leaf in (_flattened(item) if isinstance(item, list) else [item])]


def to_json(value: Any, type_json: str, zone: str) -> str:
    return _json_text(value, json.loads(type_json), zone)


def _json_text(value: Any, kind: Any, zone: str = "UTC") -> str:
    """Compact JSON. `kind` is the value's Spark type as JSON, or None for what was parsed from JSON."""
    shape = kind if isinstance(kind, dict) else {}
    if value is None:
        return "null"
    if isinstance(value, dict) or shape.get("type") == "map":
        kinds = {field["name"]: field["type"] for field in shape.get("fields", ())}
        members = (
            json.dumps(str(key), ensure_ascii=False)
            + f":{_json_text(item, kinds.get(key, shape.get('valueType')), zone)}"
            for key, item in dict(value).items()
            if item is not None or not kinds
        )
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_json_text(item, shape.get("elementType"), zone) for item in value) + "]"
    if isinstance(value, float):
        text = float_text(value) if kind == "float" else double_text(value)
        return text if math.isfinite(value) else f'"{text}"'
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, datetime.datetime):
        local = value.astimezone(ZoneInfo(zone)) if value.tzinfo else value
        value = local.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    elif isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    return json.dumps(value, ensure_ascii=False, default=str)
