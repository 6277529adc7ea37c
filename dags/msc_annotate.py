"""Colors and sections the notes with the current models, and publishes the result tables.

It runs daily at 04:00 UTC and after each promotion. Until you have trained models, it uses the built-in ones. With
unchanged models it annotates only new and changed notes, and removes deleted or retracted ones. After a promotion, or
an upgrade that changes results, it annotates everything beside the published results. Either way, readers see the
change all at once.

**Saved values.** An empty field takes its saved value, or else its default; the log of `plan` lists those that
applied. Tick `save_parameters` to save what you fill in. To do without a saved value, choose it in `ignore_saved`.

| You see | It means | Do this |
|---|---|---|
| `plan`: the source looks damaged | It may be half reloaded, or loaded wrongly | Mend it, or tick `confirm_removal` |
| Notes could not be processed | Over `max_failed_share` failed, or changed during the run | The error lists them |
| `publish` is skipped | A promotion, a later run or an upgrade came first | Nothing: the next run publishes |
| The run ends early, as skipped | `msc_forget` has stopped it | Nothing: another run follows |
| A task failed | Its log ends with the cause | Mend it and clear the task; finished shards are kept |

`msc.runs` has each run's counts, and `msc.skipped_notes` the notes that are left out.
"""

from airflow.sdk import AssetOrTimeSchedule, chain

from msc_lib.airflow.dag import at, pipeline_dag
from msc_lib.airflow.tasks import CURRENT_MODELS, FORGOTTEN_PATIENTS, plan_task, shard_tasks, step_task
from msc_lib.steps.pipelines import ANNOTATE

schedule = AssetOrTimeSchedule(timetable=at("0 4 * * *"), assets=CURRENT_MODELS | FORGOTTEN_PATIENTS)

# A paused DAG would miss the promotions.
with pipeline_dag(ANNOTATE, __doc__, schedule=schedule, is_paused_upon_creation=False):
    chain(
        shard_tasks(ANNOTATE, "annotate", plan_task(ANNOTATE)),
        step_task(ANNOTATE, "keywords"),
        step_task(ANNOTATE, "publish"),
    )
