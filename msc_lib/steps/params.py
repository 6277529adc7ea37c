"""The parameters of the DAGs, other than the models' own, and how any parameter is described and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from msc_lib.errors import MscError
from msc_lib.models.parameters import parameter

Params = TypeVar("Params")
ONE_RUN_ONLY = ("save_parameters", "ignore_saved", "force", "confirm_removal")
COMMAND_LINE_ONLY = ("refit",)  # it trains on the test split, on which a DAG's gate compares models
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_JSON_LIMITS = {"ge": "minimum", "le": "maximum"}


@dataclass(frozen=True)
class SubsetParams:
    categories: tuple[str, ...] = parameter(
        (), "Only notes of these categories, one to a line, such as Discharge summary. Empty: all of them."
    )
    patients: int | None = parameter(None, "Only a random sample of this many patients, for a trial. Empty: all.", ge=1)


@dataclass(frozen=True)
class SavingParams:
    save_parameters: bool = parameter(
        False, "If this run ends well, save its values as the defaults of every later run of this DAG."
    )
    ignore_saved: tuple[str, ...] = parameter(
        (), "Parameters whose saved value this run does not use. With save_parameters, they are no longer saved."
    )


@dataclass(frozen=True)
class GateParams:
    force: bool = parameter(False, "Train even if the data, parameters, corrections and code are unchanged.")
    margin: float = parameter(0.002, "How much better than the current model a candidate must score.", ge=0, le=1)
    require_approval: bool = parameter(False, "A better candidate waits until someone approves it in msc_promote.")


@dataclass(frozen=True)
class AnnotateParams:
    force: bool = parameter(False, "Annotate every note again, not only the new and changed ones.")
    confirm_removal: bool = parameter(
        False,
        "Go on even if the source looks damaged: over 5% of its notes or diagnoses are gone, moved, cut or invalid.",
    )
    max_failed_share: float = parameter(
        0.01,
        "Fail if more than this share of the notes cannot be processed. A run of under 100 notes counts as 100.",
        ge=0,
        le=1,
    )
    keyword_min_patients: int = parameter(3, "A keyword needs this many patients, so that no name is listed.", ge=2)
    shard_notes: int = parameter(100_000, "The most notes in one shard: one task, or one pod.", ge=1, le=1_000_000)
    kept_publications: int = parameter(1, "Earlier models' results to keep, for an instant rollback.", ge=0, le=10)


@dataclass(frozen=True)
class PromoteParams:
    action: Literal["pin", "approve", "release", "delete"] = parameter(
        "pin",
        "pin: make the version current and keep retraining from replacing it (a rollback). "
        "approve: make it current, with no pin. release: take the pin off. "
        "delete: delete the files of a version that is not in use.",
    )
    version: str = parameter("", "A version from msc.model_versions. To release every pin, write all.")
    reason: str = parameter("", "Why. It is recorded in msc.model_decisions.")

    def require_complete(self) -> None:
        if not self.reason.strip():
            raise MscError("The parameter reason is empty. Say why: it is recorded with the decision.")
        if not self.version.strip() and self.action != "release":
            raise MscError(f"The parameter version is empty. Name the one to {self.action}, from msc.model_versions.")


@dataclass(frozen=True)
class ForgetParams:
    patient_id: str = parameter("", "The patient to remove, as in msc.notes. This cannot be undone.")
    reason: str = parameter("", "Why. It is recorded in msc.forgotten_patients.")
    source: str | None = parameter(None, "The patient's source, as in msc.notes. Needed only if several have the id.")
    even_if_absent: bool = parameter(False, "Go on even if no note has the id, and keep it out from now on.")

    def require_complete(self) -> None:
        for name in ("patient_id", "reason"):
            if not getattr(self, name).strip():
                raise MscError(f"The parameter {name} is empty. Say whom to forget, and why.")


def json_schemas(kind: type[Any]) -> dict[str, dict[str, Any]]:
    """Each field's type, choices and limits, as Airflow's form and `-p` read them."""
    hints, schemas = get_type_hints(kind), {}
    for field in fields(kind):
        hint = hints[field.name]
        if get_origin(hint) in (Union, UnionType):
            [hint] = set(get_args(hint)) - {NoneType}
        schema: dict[str, Any]
        if get_origin(hint) is Literal:
            schema = {"type": "string", "enum": list(get_args(hint))}
        elif get_origin(hint) is tuple:
            schema = {"type": "array", "items": {"type": "string"}}
        else:
            schema = {"type": _JSON_TYPES[hint]}
        limits = {name: field.metadata[limit] for limit, name in _JSON_LIMITS.items() if limit in field.metadata}
        schemas[field.name] = schema | limits
    return schemas


def filled_in(typed: Mapping[str, Any]) -> dict[str, Any]:
    """Drops the fields that were left empty, and the blank lines of lists: Airflow's form submits both."""
    values = {
        name: [item for item in value if str(item).strip()] if isinstance(value, list | tuple) else value
        for name, value in typed.items()
    }
    return {name: value for name, value in values.items() if value not in (None, "", [])}


def parse_params(kind: type[Params], values: Mapping[str, Any]) -> Params:
    """Checks and converts those of the values that are this class's fields."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    try:
        return TypeAdapter(kind).validate_python({name: value for name, value in values.items() if name in names})
    except ValidationError as error:
        problems = (f"{each['loc'][0]}={each['input']!r}: {each['msg']}" for each in error.errors())
        raise MscError(f"Wrong parameter. {'; '.join(problems)}.") from None
