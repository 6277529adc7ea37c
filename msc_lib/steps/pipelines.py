"""The four pipelines: their parameters, their steps, and where each step runs. Light enough for a DAG file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from msc_lib.coloring.params import ColorerParams
from msc_lib.errors import MscError
from msc_lib.sections.params import SectionParams
from msc_lib.steps.params import (
    COMMAND_LINE_ONLY,
    AnnotateParams,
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
    """The function `name` in the module `msc_lib.steps.<package>.<name>`."""

    name: str
    package: str
    place: Literal["worker", "pod", "gpu_pod"] = "worker"  # with pods off, all run on the worker

    @property
    def is_model_step(self) -> bool:
        """It takes a workspace and the model's parameters, and needs no service. The others take a `Run`."""
        return self.package in MODEL_PARAMS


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


def _training(kind: "Kind", *model_steps: Step) -> Pipeline:
    closing = (Step("evaluate", "training", "pod"), Step("register", "training"), Step("promote", "training"))
    parameters = (SubsetParams, MODEL_PARAMS[kind], GateParams, SavingParams)
    return Pipeline(f"msc_train_{kind}", kind, parameters, (Step("extract", "training"), *model_steps, *closing))


TRAIN_COLORER = _training(
    "colorer",
    Step("preprocess", "colorer", "pod"),
    Step("embed", "colorer", "pod"),
    Step("balance", "colorer", "pod"),
    Step("train", "colorer", "gpu_pod"),
)
TRAIN_SECTIONS = _training(
    "sections",
    Step("find_sections", "sections", "pod"),
    Step("label_by_header", "sections", "pod"),
    Step("train", "sections", "pod"),
)
ANNOTATE = Pipeline(
    "msc_annotate",
    None,
    (SubsetParams, AnnotateParams, SavingParams),
    (
        Step("plan", "annotation"),
        Step("annotate", "annotation", "pod"),
        Step("keywords", "annotation"),
        Step("publish", "annotation"),
    ),
)
PROMOTE = Pipeline("msc_promote", None, (PromoteParams,), (Step("set_current", "training"),))
PIPELINES = {pipeline.dag_id: pipeline for pipeline in (TRAIN_COLORER, TRAIN_SECTIONS, ANNOTATE, PROMOTE)}
