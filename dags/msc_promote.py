"""Rolls back to a model version, approves one, releases a pin, or deletes a version.

Find the version on the viewer's Models page or in `msc.model_versions`, and give a `reason`. The built-in models are
`colorer-builtin` and `sections-builtin`.

| `action` | Does |
|---|---|
| `pin` | Makes the version current. Retraining goes on, but replaces it only once the pin is released |
| `approve` | Makes the version current, with no pin: for one that awaits approval, or that the gate rejected |
| `release` | Takes the pin off that version, or off `all`. The task then shows as skipped, since no model changes |
| `delete` | Deletes for good the files of a version that is not in use. The task shows as skipped here too |

If the results of that version, together with the other kind's current one, are still kept, and have today's
published term corrections, they are published at once. Otherwise the present results stay until `msc_annotate`, which
this DAG starts, has made new ones.
"""

from msc_lib.airflow.dag import pipeline_dag
from msc_lib.airflow.tasks import CURRENT_MODELS, step_task
from msc_lib.steps.pipelines import PROMOTE

with pipeline_dag(PROMOTE, __doc__, schedule=None, is_paused_upon_creation=False):
    step_task(PROMOTE, "set_current", outlets=[CURRENT_MODELS])
