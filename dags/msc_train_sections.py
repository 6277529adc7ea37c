"""Learns to give each section of a note its topic.

The notes are labelled by our table of headers and by this site's corrections, which outrank it. The new model becomes
current only if it beats the current one (at first, the built-in one), or follows more of the corrections. A promotion
starts `msc_annotate`.

**To correct a header**, use the viewer's Headers page, or copy it from `msc.unknown_headers` into
`msc.header_corrections`. To add a topic, insert it into `msc.topics` first. Then run this DAG.

**Every week.** Unpause this DAG to retrain on Sundays at 00:00 UTC.

**Saved values.** An empty field takes its saved value, or else its default; the log of `extract` lists those that
applied. Tick `save_parameters` to save what you fill in. To do without a saved value, choose it in `ignore_saved`.

| You see | It means | Do this |
|---|---|---|
| `extract` is skipped | Training again would change nothing | Tick `force` to train anyway |
| `promote` is skipped | The candidate was held back; the log says why | To use it anyway, approve it in `msc_promote` |
| A task failed | Its log ends with the cause | Mend it and clear the task |
"""

from airflow.sdk import chain

from msc_lib.airflow.dag import at, pipeline_dag
from msc_lib.airflow.tasks import CURRENT_MODELS, step_task
from msc_lib.steps.pipelines import TRAIN_SECTIONS

with pipeline_dag(TRAIN_SECTIONS, __doc__, schedule=at("0 0 * * 0"), is_paused_upon_creation=True):
    chain(
        *(step_task(TRAIN_SECTIONS, step.name) for step in TRAIN_SECTIONS.steps[:-1]),
        step_task(TRAIN_SECTIONS, "promote", outlets=[CURRENT_MODELS]),
    )
