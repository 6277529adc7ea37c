"""Parameters are frozen dataclasses. The trigger form, `-p NAME=VALUE` and the checks all derive from their fields."""

from dataclasses import Field, field, fields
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


def of_other_presets(params: Any, preset: str) -> dict[str, Field[Any]]:
    """The parameters of this dataclass that `preset` does not use."""
    return {each.name: each for each in fields(params) if each.metadata.get("preset", preset) != preset}


def refuse_unused(params: Any) -> None:
    """Raises if a parameter of another preset was changed, since the change would silently do nothing."""
    for name, each in of_other_presets(params, params.preset).items():
        if (value := getattr(params, name)) not in (each.default, ""):
            preset = each.metadata["preset"]
            raise MscError(
                f"{name} is {value!r}, but only the preset {preset} uses it. Set preset to {preset}, or leave "
                f"{name} at its default."
            )
