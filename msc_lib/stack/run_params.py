"""`-p NAME=VALUE` options, typed by a DAG's own parameters. Airflow then checks ranges and choices."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from msc_lib.errors import MscError


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


PARSERS: dict[str, Callable[[str], object]] = {
    "integer": int,
    "number": finite,
    "boolean": TypeAdapter(bool).validate_strings,
    "array": json.loads,
    "object": json.loads,
    "string": str,
}


def parse_options(options: Sequence[str], params: Mapping[str, Any]) -> dict[str, object]:
    values: dict[str, object] = {}
    for option in options:
        name, equals, text = option.partition("=")
        if not equals:
            raise MscError(f"{option!r} has no value. Write -p NAME=VALUE.")
        if name not in params:
            raise MscError(f"The DAG has no parameter {name!r}. Its parameters are: {', '.join(params) or 'none'}.")
        if name in values:
            raise MscError(f"{name} is given twice. Give it once, with commas between the items of a list.")
        values[name] = parse_value(name, text, params[name]["schema"])
    return values


def parse_value(name: str, text: str, schema: Mapping[str, Any]) -> object:
    declared = schema.get("type", "string")
    types = [declared] if isinstance(declared, str) else declared
    if "null" in types and text in ("", "null"):
        return None
    if "array" in types and not text.startswith("["):
        items = filter(None, map(str.strip, text.split(",")))
        return [parse_value(name, item, schema.get("items", {})) for item in items]
    for kind, parse in PARSERS.items():
        if kind in types:
            with suppress(ValueError):
                return parse(text)
    raise MscError(f"{name}={text!r} does not fit that parameter's type, which is {' or '.join(types)}.")
