"""A pipeline's parameters as the fields of Airflow's trigger form.

The form submits every field, and cannot show a site's saved values. So a field that can be saved starts empty, which
means "as saved": an untouched form then undoes nothing, and any value in it is one that somebody chose.
"""

from dataclasses import Field, fields
from typing import Any

from airflow.sdk import Param

from msc_lib.steps.params import COMMAND_LINE_ONLY, ONE_RUN_ONLY, SavingParams, json_schemas
from msc_lib.steps.pipelines import MODEL_PARAMS, Pipeline

_FOLDED_SECTION = "Model settings"


def form_of(pipeline: Pipeline) -> dict[str, Param]:
    names = pipeline.checked({})
    savable = [name for name in names if SavingParams in pipeline.parameters and name not in ONE_RUN_ONLY]
    form = {}
    for kind in pipeline.parameters:
        for field, schema in zip(fields(kind), json_schemas(kind).values(), strict=True):
            if kind in MODEL_PARAMS.values() and field.name != "preset":
                schema["section"] = _FOLDED_SECTION
            if field.name not in COMMAND_LINE_ONLY:
                form[field.name] = _savable(field, schema) if field.name in savable else _plain(field, schema, savable)
    return form


def _savable(field: Field[Any], schema: dict[str, Any]) -> Param:
    types = ["null", schema["type"]]
    if schema["type"] == "boolean":
        # A switch has no empty position. The form draws a drop-down list if the first type is string.
        types, schema["enum"] = ["null", "string", "boolean"], [True, False]
    if "enum" in schema:
        schema |= {"enum": [None, *schema["enum"]], "values_display": {"null": "as saved"}}
    description = field.metadata["description"]
    if field.default in (None, ()):
        description += " A saved value, if there is one, fills in for an empty field."
    else:
        description += f" Empty: as saved, or else {str(field.default).lower()}."
    return Param(None, description, schema=schema | {"type": types})


def _plain(field: Field[Any], schema: dict[str, Any], savable: list[str]) -> Param:
    """The form insists on a value for every field that may not be null, such as msc_promote's version."""
    description = field.metadata["description"]
    match field.name:
        case "ignore_saved":
            return Param(None, description, schema=schema | {"type": ["null", "array"], "examples": savable})
        case "source":
            return Param(None, description, schema=schema | {"type": ["null", "string"]})
        case "reason" | "patient_id":  # with no default, the REST API and `airflow dags trigger` insist on it too
            return Param(description=description, schema=schema | {"pattern": r"\S"})
    return Param(field.default, description, schema=schema)
