"""Removes one patient from everything that msc stores, and keeps them out of later runs. This cannot be undone.

Give the `patient_id` as it stands in `msc.notes`, and a `reason`. Both are recorded in `msc.forgotten_patients`, with
your name. A database of your own is never changed: runs just stop reading the patient's rows.

Unfinished training and annotation runs may hold the patient's notes, so they end as skipped. `msc_annotate` then
starts again by itself.

The log of `remove_files` names the models that were trained on the patient. Run their training DAG, which replaces
them, and then delete each with `action=delete` in `msc_promote`.

| You see | It means | Do this |
|---|---|---|
| `remove_results`: no note has this id | It is mistyped, or already gone | Mend it, or tick `even_if_absent` |
| `remove_results`: several sources have it | They are different people | Fill in `source` |
| A task takes long | It waits for a running task of another DAG | Wait, or mark that task as failed |
| A task failed | Its log ends with the cause | Mend it and clear the task |
"""

from airflow.sdk import chain

from msc_lib.airflow.dag import pipeline_dag
from msc_lib.airflow.tasks import FORGOTTEN_PATIENTS, step_task
from msc_lib.steps.pipelines import FORGET

with pipeline_dag(FORGET, __doc__, schedule=None, is_paused_upon_creation=False):
    chain(
        step_task(FORGET, "remove_results"),
        step_task(FORGET, "remove_loaded"),
        step_task(FORGET, "remove_files", outlets=[FORGOTTEN_PATIENTS]),
    )
