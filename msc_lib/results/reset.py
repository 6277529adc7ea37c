"""Drops all that was made from the demo's sample notes, when a site first loads its own.

The list of forgotten patients goes too. What the site typed in, and the views it built, stay.
"""

from msc_lib.connections import Connections
from msc_lib.postgres.database import results_database
from msc_lib.results.generations import drop_generation
from msc_lib.results.migrations import migrate
from msc_lib.results.runs import WORK_FOLDER
from msc_lib.results.source_check import SourceProfile, accept_source
from msc_lib.store.registry import MODELS_FOLDER, add_builtin_versions
from msc_lib.store.s3_store import S3Store


def reset_results(connections: Connections) -> None:
    migrate(connections)
    with results_database(connections).transaction() as transaction:
        transaction.run("UPDATE msc_data.publication SET generation = NULL")
        for row in transaction.rows("SELECT generation FROM msc_data.generations"):
            drop_generation(transaction, row.generation)
        transaction.run("TRUNCATE msc_data.billing, msc_data.due_notes, msc_data.model_versions, msc_data.runs CASCADE")
        accept_source(transaction, SourceProfile())
        # The cascade has emptied the pointer's table too.
        transaction.run("INSERT INTO msc_data.publication DEFAULT VALUES")
        add_builtin_versions(transaction)
    store = S3Store(connections)
    store.remove(MODELS_FOLDER)
    store.remove(WORK_FOLDER)
