"""The pipelines: their parameters, their steps, and where each step runs. Light enough for a DAG file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal

from msc_lib.coloring.params import ColorerParams
from msc_lib.errors import MscError
from msc_lib.models.parameters import of_other_presets
from msc_lib.sections.params import SectionParams
from msc_lib.steps.params import (
    COMMAND_LINE_ONLY,
    ONE_RUN_ONLY,
    AnnotateParams,
    ForgetParams,
    GateParams,
    PromoteParams,
    SavingParams,
    SubsetParams,
    parse_params,
)

if TYPE_CHECKING:
    from msc_lib.models.files import Kind  # with numpy, which would triple the time to parse a DAG file

MODEL_PARAMS: dict["Kind", type[Any]] = {"colorer": ColorerParams, "sections": SectionParams}


@dataclass(frozen=True)
class Step:
    """One task of a DAG. `functions.py` says which function does it."""

    name: str
    place: Literal["worker", "pod", "gpu_pod"] = "worker"  # with pods off, all run on the worker
    is_model_step: bool = False  # it takes a workspace and the model's parameters, and needs no service


@dataclass(frozen=True)
class Pipeline:
    dag_id: str
    kind: "Kind | None"
    parameters: tuple[type, ...]
    steps: tuple[Step, ...]

    def step(self, name: str) -> Step:
        for step in self.steps:
            if step.name == name:
                return step
        raise MscError(f"{self.dag_id} has no step {name!r}. It has: {', '.join(step.name for step in self.steps)}.")

    def checked(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter, with defaults filled in."""
        complete = {
            name: value
            for kind in self.parameters
            for name, value in asdict(parse_params(kind, values)).items()
            if name not in COMMAND_LINE_ONLY
        }
        if unknown := sorted(values.keys() - complete.keys()):
            raise MscError(f"{self.dag_id} has no parameter {', '.join(unknown)}. It has: {', '.join(complete)}.")
        return complete

    def worth_saving(self, values: Mapping[str, Any]) -> dict[str, Any]:
        defaults = self.checked({})
        changed = {name: value for name, value in self.checked(values).items() if value != defaults[name]}
        return {name: value for name, value in changed.items() if name not in ONE_RUN_ONLY}

    def saved_that_apply(self, saved: Mapping[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
        """The saved values, but for those that `typed` replaces or ignores and those of another preset."""
        ignored, names = parse_params(SavingParams, typed).ignore_saved, self.checked({}).keys()
        if unknown := [name for name in ignored if name not in names and name not in saved]:
            raise MscError(f"ignore_saved names {unknown[0]!r}, which is no parameter. They are: {', '.join(names)}.")
        kept = {name: value for name, value in saved.items() if name not in (*typed, *ignored, *ONE_RUN_ONLY)}
        if self.kind:
            preset = {**kept, **typed}.get("preset", "default")
            for name in of_other_presets(MODEL_PARAMS[self.kind], preset):
                kept.pop(name, None)
        return kept


def run_key(dag_id: str, airflow_run_id: str, run_after: datetime) -> str:
    """A run's name in the database, the store and its model's version: short, and safe in a path."""
    digest = sha256(f"{dag_id} {airflow_run_id} {run_after.timestamp()}".encode()).hexdigest()
    return f"{run_after:%Y%m%d}-{digest[:8]}"


def _training(kind: "Kind", *model_steps: Step) -> Pipeline:
    steps = (
        Step("extract"),
        *(replace(step, is_model_step=True) for step in model_steps),
        Step("evaluate", "pod"),
        Step("register"),
        Step("promote"),
    )
    return Pipeline(f"msc_train_{kind}", kind, (SubsetParams, MODEL_PARAMS[kind], GateParams, SavingParams), steps)


TRAIN_COLORER = _training(
    "colorer",
    Step("preprocess", "pod"),
    Step("embed", "pod"),
    Step("balance", "pod"),
    Step("train", "gpu_pod"),
    Step("learn_billing", "pod"),
    Step("learn_passages", "pod"),
)
TRAIN_SECTIONS = _training(
    "sections", Step("find_sections", "pod"), Step("label_by_header", "pod"), Step("train", "pod")
)
ANNOTATE = Pipeline(
    "msc_annotate",
    None,
    (SubsetParams, AnnotateParams, SavingParams),
    (Step("plan"), Step("annotate", "pod"), Step("keywords"), Step("publish")),
)
PROMOTE = Pipeline("msc_promote", None, (PromoteParams,), (Step("set_current"),))
FORGET = Pipeline(
    "msc_forget", None, (ForgetParams,), (Step("remove_results"), Step("remove_loaded"), Step("remove_files"))
)
PIPELINES = {pipeline.dag_id: pipeline for pipeline in (TRAIN_COLORER, TRAIN_SECTIONS, ANNOTATE, PROMOTE, FORGET)}
