"""Model versions, and which one of each kind is current: rows in PostgreSQL.

A trained version's files lie in the store and never change. A built-in version's come with the package.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import pyarrow as pa
from psycopg2.extras import Json
from psycopg2.sql import Identifier

from msc_lib.code_version import code_version
from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.models.files import KINDS, Kind, Model
from msc_lib.models.metric import Metric
from msc_lib.postgres.database import Transaction, results_database
from msc_lib.postgres.schema_version import require_release_schema
from msc_lib.store.model_folder import Lineage, read_model, write_model
from msc_lib.store.object_store import ObjectStore
from msc_lib.store.s3_store import S3Store

MODELS_FOLDER = "models"
BUILTIN = "builtin"  # the preset of the built-in models, and what stands for a run's key in their names
HELD_BY_PIN = "It is better, but {} is pinned."
Decision = Literal["promoted", "rejected", "awaiting_approval", "approved", "pinned", "released", "deleted"]


@dataclass(frozen=True)
class Version:
    version: str
    kind: Kind
    preset: str
    is_trial: bool
    pinned: bool
    manifest_sha256: str
    holds_forgotten_patient: bool
    is_deleted: bool

    @property
    def is_builtin(self) -> bool:
        return self.preset == BUILTIN

    def load(self, store: ObjectStore) -> Model:
        if self.is_deleted:
            raise MscError(f"The model {self.version} has been deleted. Use another version from msc.model_versions.")
        if self.is_builtin:
            from msc_lib.annotator import builtin_models  # slow to import, and most steps load no model

            return builtin_models()[self.kind]
        return read_model(store, f"{MODELS_FOLDER}/{self.version}", self.manifest_sha256)


_SELECT_VERSIONS = """SELECT version, kind, preset, is_trial, pinned, manifest_sha256, holds_forgotten_patient,
                             state = 'deleted'
                      FROM msc.model_versions """


def current_versions(transaction: Transaction) -> dict[Kind, Version]:
    """There is always one of each kind."""
    return {row.kind: Version(*row) for row in transaction.rows(_SELECT_VERSIONS + "WHERE state = 'current'")}


def load_models(connections: Connections, version: str = "current") -> dict[Kind, Model]:
    """Both current models, or the named version in place of the current one of its kind."""
    with results_database(connections).transaction() as transaction:
        require_release_schema(transaction)
        versions = current_versions(transaction)
        if version != "current":
            named = find_version(transaction, version)
            versions[named.kind] = named
    store = S3Store(connections)
    return {kind: each.load(store) for kind, each in versions.items()}


def version_pair(versions: dict[Kind, Version]) -> tuple[str, str]:
    return versions["colorer"].version, versions["sections"].version


def find_version(transaction: Transaction, version: str) -> Version:
    if row := transaction.row(_SELECT_VERSIONS + "WHERE version = %(version)s", version=version):
        return Version(*row)
    latest = transaction.rows("SELECT version, state FROM msc.model_versions ORDER BY created_at DESC LIMIT 10")
    listed = ", ".join(f"{row.version} ({row.state})" for row in latest)
    raise MscError(f"There is no model version {version!r}. The latest in msc.model_versions are: {listed}.")


def versions_with_lineage(transaction: Transaction, lineage: Lineage) -> list[Version]:
    """Those that were trained on the same data, with the same parameters and code."""
    rows = transaction.rows(
        _SELECT_VERSIONS
        + """WHERE (kind, parameters::jsonb, data_fingerprint, code_version) =
                   (%(kind)s, %(parameters)s::jsonb, %(data_fingerprint)s, %(code_version)s)""",
        **asdict(lineage) | {"parameters": Json(lineage.parameters)},
    )
    return [Version(*row) for row in rows]


def last_held_back(transaction: Transaction, kind: Kind, *, margin: float, approval: bool) -> str | None:
    """The candidate that the gate held back last, if it would do so again.

    That is so when nothing has been decided since, and the gate's settings and the current model are the same.
    """
    version: str | None = transaction.value(
        """SELECT last.version
           FROM (SELECT * FROM msc.model_decisions WHERE kind = %(kind)s ORDER BY decided_at DESC LIMIT 1) last
           JOIN msc_data.runs USING (run_key)
           JOIN msc_data.finished_steps USING (run_key)
           WHERE decision IN ('rejected', 'awaiting_approval') AND parameters @> %(settings)s::jsonb
             AND step = 'evaluate' AND counts ->> 'compared_with' = last.compared_with""",
        kind=kind,
        settings=Json({"margin": margin, "require_approval": approval}),
    )
    return version


def version_name(kind: Kind, run_key: str) -> str:
    """It holds the run's key, so no other run can write over the version's files."""
    return f"{kind}-{run_key}"


def add_builtin_versions(transaction: Transaction) -> None:
    """Registers the built-in models, and makes each current unless another version of its kind is."""
    for kind in KINDS:
        transaction.run(
            """INSERT INTO msc_data.model_versions (version, kind, preset, state, is_trial, run_key, parameters, notes,
                                                    patients, data_fingerprint, code_version, manifest_sha256)
               VALUES (%(version)s, %(kind)s, %(builtin)s, 'promoted', false, %(builtin)s, '{}', 0, 0, '', %(code)s, '')
               ON CONFLICT (version) DO UPDATE SET code_version = excluded.code_version;
               INSERT INTO msc_data.current_models VALUES (%(kind)s, %(version)s, false) ON CONFLICT DO NOTHING""",
            version=version_name(kind, BUILTIN),
            kind=kind,
            builtin=BUILTIN,
            code=code_version(),
        )


def add_version(
    transaction: Transaction,
    store: ObjectStore,
    run_key: str,
    model: Model,
    lineage: Lineage,
    metrics: list[Metric],
    patient_keys: Sequence[int] | None = None,
) -> str:
    """`patient_keys` are the patients whose notes the training read. Without them, it may have read anyone's."""
    version = version_name(lineage.kind, run_key)
    checksum = write_model(store, f"{MODELS_FOLDER}/{version}", model, lineage, metrics)
    transaction.run(
        """INSERT INTO msc_data.model_versions (version, kind, preset, is_trial, run_key, parameters, notes, patients,
                                                data_fingerprint, code_version, manifest_sha256, patient_keys)
           VALUES (%(version)s, %(kind)s, %(preset)s, %(is_trial)s, %(run_key)s, %(parameters)s, %(notes)s,
                   %(patients)s, %(data_fingerprint)s, %(code_version)s, %(checksum)s, %(patient_keys)s)""",
        **asdict(lineage) | {"parameters": Json(lineage.parameters)},
        version=version,
        preset=lineage.parameters["preset"],
        is_trial=bool(lineage.parameters["categories"] or lineage.parameters["patients"]),
        run_key=run_key,
        checksum=checksum,
        # As one string, which the server parses much faster than an ARRAY of many thousand constants.
        patient_keys=None if patient_keys is None else f"{{{','.join(map(str, patient_keys))}}}",
    )
    rows = pa.Table.from_pylist([{"version": version, **asdict(metric)} for metric in metrics])
    transaction.insert_table(Identifier("msc_data", "model_metrics"), rows)
    return version


def lists_patient(transaction: Transaction, patient_key: int) -> bool:
    query = "SELECT EXISTS (SELECT FROM msc_data.model_versions WHERE %(key)s::bigint = ANY(patient_keys))"
    return bool(transaction.value(query, key=patient_key))


def mark_trained_on(transaction: Transaction, patient_key: int) -> list[str]:
    """Marks and returns each stored version that lists this forgotten patient, or that has no list."""
    rows = transaction.rows(
        """UPDATE msc_data.model_versions SET holds_forgotten_patient = true
           WHERE preset <> %(builtin)s AND state <> 'deleted' AND coalesce(%(key)s::bigint = ANY(patient_keys), true)
           RETURNING version""",
        builtin=BUILTIN,
        key=patient_key,
    )
    return sorted(row.version for row in rows)


def unregistered_names(transaction: Transaction) -> set[str]:
    """What stopped runs would have named their versions. One that failed in `register` may have left the files."""
    query = """SELECT run_key FROM msc_data.runs WHERE is_stopped EXCEPT SELECT run_key FROM msc_data.model_versions"""
    return {version_name(kind, row.run_key) for row in transaction.rows(query) for kind in KINDS}


def record_decision(transaction: Transaction, run_key: str, version: Version, decision: Decision, reason: str) -> None:
    """Records the decision and carries it out. The caller holds the publication lock."""
    transaction.run(
        """INSERT INTO msc_data.model_decisions (run_key, version, compared_with, decision, reason)
           VALUES (%(run_key)s, %(version)s, (SELECT version FROM msc_data.current_models WHERE kind = %(kind)s),
                   %(decision)s, %(reason)s)""",
        **asdict(version),
        run_key=run_key,
        decision=decision,
        reason=reason,
    )
    if decision == "deleted":  # the row stays, for the decisions and figures that name it
        transaction.run(
            """UPDATE msc_data.model_versions
               SET (state, patient_keys, holds_forgotten_patient) = ('deleted', NULL, false)
               WHERE version = %(version)s""",
            version=version.version,
        )
        return
    held_back = decision in ("rejected", "awaiting_approval")
    transaction.run(
        "UPDATE msc_data.model_versions SET state = %(state)s WHERE version = %(version)s",
        state=decision if held_back else "promoted",
        version=version.version,
    )
    if not held_back:
        _note_end_of_pin(transaction, run_key, version, decision)
        transaction.run(
            """INSERT INTO msc_data.current_models VALUES (%(kind)s, %(version)s, %(pinned)s)
               ON CONFLICT (kind) DO UPDATE SET version = excluded.version, pinned = excluded.pinned""",
            **asdict(version) | {"pinned": decision == "pinned"},
        )


def _note_end_of_pin(transaction: Transaction, run_key: str, version: Version, decision: Decision) -> None:
    """If this decision ends a pin, the candidates that waited behind it get a reason that is true again."""
    current = current_versions(transaction)[version.kind]
    if current.pinned and (current.version, decision) != (version.version, "pinned"):
        transaction.run(
            """INSERT INTO msc_data.model_decisions (run_key, version, compared_with, decision, reason)
               SELECT %(run_key)s, version, %(current)s, state, replace(reason, %(old)s, %(new)s)
               FROM msc.model_versions WHERE state = 'awaiting_approval' AND strpos(reason, %(old)s) > 0""",
            run_key=run_key,
            current=current.version,
            old=HELD_BY_PIN.format(current.version),
            new=f"It is better than {current.version}, whose pin has since been taken off.",
        )
