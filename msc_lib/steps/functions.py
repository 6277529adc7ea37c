"""The function of each step. Each is imported only when it runs, since some bring torch, gensim or scikit-learn."""

from collections.abc import Callable
from typing import Any

from msc_lib.models.files import Kind
from msc_lib.steps.run import Run
from msc_lib.steps.training import extraction, promotion
from msc_lib.store.workspace import Counts, Workspace


def call_step(run: Run, name: str, shard: int | None) -> Counts:
    """The steps that use the source or the result database."""
    match name:
        case "extract":
            return extraction.extract(run)
        case "evaluate":
            return promotion.evaluate(run)
        case "register":
            return promotion.register(run)
        case "promote":
            return promotion.promote(run)
        case "set_current":
            return promotion.set_current(run)
        case "plan":
            from msc_lib.steps.annotation.plan import plan

            return plan(run)
        case "annotate" if shard is not None:
            from msc_lib.steps.annotation.annotate import annotate

            return annotate(run, shard)
        case "keywords":
            from msc_lib.steps.annotation.keywords import keywords

            return keywords(run)
        case "publish":
            from msc_lib.steps.annotation.publish import publish

            return publish(run)
        case "remove_results":
            from msc_lib.steps.forgetting import remove_results

            return remove_results(run)
        case "remove_loaded":
            from msc_lib.steps.forgetting import remove_loaded

            return remove_loaded(run)
        case "remove_files":
            from msc_lib.steps.forgetting import remove_files

            return remove_files(run)
    raise ValueError(f"No function does the step {name} with shard {shard}.")


def model_step(kind: Kind, name: str) -> Callable[[Workspace, Any], Counts]:
    """The steps that turn extracted notes into a model. Each takes the workspace and the model's parameters."""
    match kind, name:
        case "colorer", "preprocess":
            from msc_lib.steps.colorer.preprocess import preprocess

            return preprocess
        case "colorer", "embed":
            from msc_lib.steps.colorer.embed import embed

            return embed
        case "colorer", "balance":
            from msc_lib.steps.colorer.balance import balance

            return balance
        case "colorer", "train":
            from msc_lib.steps.colorer.train import train as train_colorer

            return train_colorer
        case "colorer", "learn_billing":
            from msc_lib.steps.colorer.learn_billing import learn_billing

            return learn_billing
        case "colorer", "learn_passages":
            from msc_lib.steps.colorer.learn_passages import learn_passages

            return learn_passages
        case "sections", "find_sections":
            from msc_lib.steps.sections.find_sections import find_sections

            return find_sections
        case "sections", "label_by_header":
            from msc_lib.steps.sections.label_by_header import label_by_header

            return label_by_header
        case "sections", "train":
            from msc_lib.steps.sections.train import train as train_sections

            return train_sections
    raise ValueError(f"No function does the step {name} of the {kind}.")
