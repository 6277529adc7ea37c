"""Learns from billing codes which passages of a note belong to which ICD-9 chapter.

The new model becomes current only if it beats both the current one (at first, the built-in one) and a baseline that
ignores the text, on the same held-out patients. A promotion starts `msc_annotate`.

**First trial.** Set `patients` (say 500) and `categories`. A trial never replaces a model trained on all the notes.

**Every week.** Unpause this DAG to retrain on Sundays at 01:00 UTC.

**Saved values.** An empty field takes its saved value, or else its default; the log of `extract` lists those that
applied. Tick `save_parameters` to save what you fill in. To do without a saved value, choose it in `ignore_saved`.

| You see | It means | Do this |
|---|---|---|
| `extract` is skipped | Training again would change nothing | Tick `force` to train anyway |
| `extract`: the source looks damaged | It may be half reloaded, or loaded wrongly | The error says what to do |
| `promote` is skipped | The candidate was held back; the log says why | To use it anyway, approve it in `msc_promote` |
| A task failed | Its log ends with the cause | Mend it and clear the task; `train` resumes from its checkpoint |
| The colors got worse | | Pin the earlier version in `msc_promote` |
"""

from airflow.sdk import chain

from msc_lib.airflow.dag import at, pipeline_dag
from msc_lib.airflow.tasks import CURRENT_MODELS, step_task
from msc_lib.steps.pipelines import TRAIN_COLORER

with pipeline_dag(TRAIN_COLORER, __doc__, schedule=at("0 1 * * 0"), is_paused_upon_creation=True):
    chain(
        *(step_task(TRAIN_COLORER, step.name) for step in TRAIN_COLORER.steps[:-1]),
        step_task(TRAIN_COLORER, "promote", outlets=[CURRENT_MODELS]),
    )
