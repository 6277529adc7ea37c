"""Parameters are frozen dataclasses. The trigger form, `-p NAME=VALUE` and the checks all derive from their fields."""

from dataclasses import field, fields
from typing import Any, TypeVar

from msc_lib.errors import MscError

Value = TypeVar("Value")


def parameter(
    default: Value, description: str, *, ge: float | None = None, le: float | None = None, preset: str | None = None
) -> Value:
    """A described field of type bool, int, float, str, `Literal[...]` or `tuple[str, ...]`, or one of them `| None`.

    With `preset`, only that preset uses the parameter, and its help text starts with the preset's name.
    """
    options = {name: value for name, value in (("ge", ge), ("le", le), ("preset", preset)) if value is not None}
    return field(
        default=default, metadata={"description": f"{preset}: {description}" if preset else description, **options}
    )


def refuse_unused(params: Any) -> None:
    """Raises if a parameter of another preset was changed, since the change would silently do nothing."""
    for each in fields(params):
        preset, value = each.metadata.get("preset", params.preset), getattr(params, each.name)
        if preset != params.preset and value not in (each.default, ""):
            raise MscError(
                f"{each.name} is {value!r}, but only the preset {preset} uses it. Set preset to {preset}, or leave "
                f"{each.name} at its default."
            )
