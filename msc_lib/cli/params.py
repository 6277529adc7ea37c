"""The `-p NAME=VALUE` options of `msc run` and `msc train`. Ranges and choices are checked later."""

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


def parse_options(options: Sequence[str], schemas: Mapping[str, Mapping[str, Any]]) -> dict[str, object]:
    """`schemas` has each parameter's JSON schema. An empty value becomes None, which stands for the default."""
    values: dict[str, object] = {}
    for option in options:
        name, equals, text = option.partition("=")
        if not equals:
            raise MscError(f"{option!r} has no value. Write -p NAME=VALUE.")
        if name not in schemas:
            raise MscError(f"There is no parameter {name!r}. The parameters are: {', '.join(schemas) or 'none'}.")
        if name in values:
            raise MscError(f"{name} is given twice. Give it once, with commas between the items of a list.")
        values[name] = parse_value(name, text, schemas[name])
    return values


def parse_value(name: str, text: str, schema: Mapping[str, Any]) -> object:
    declared = schema.get("type", "string")
    types = [declared] if isinstance(declared, str) else declared
    if not text or (text == "null" and "null" in types):
        return None
    if "array" in types and not text.startswith("["):
        items = filter(None, map(str.strip, text.split(",")))
        return [parse_value(name, item, schema.get("items", {})) for item in items]
    for kind, parse in PARSERS.items():
        if kind in types:
            with suppress(ValueError):
                return parse(text)
    wanted = " or ".join(each for each in types if each != "null")
    raise MscError(f"{name}={text!r} does not fit that parameter's type, which is {wanted}.")
