import pytest

from msc_lib.cli.services import load
from msc_lib.errors import MscError
from msc_lib.sources.loading import load_samples
from msc_lib.stack import databases
from msc_lib.stack.access import SOURCE, Access
from msc_lib.stack.home import Home
from msc_lib.store.registry import MODELS_FOLDER
from msc_lib.store.s3_store import S3Store
from tests.stack.harness import msc


@pytest.mark.services
def test_the_first_load_drops_the_samples_and_their_models(servers, tmp_path, monkeypatch):
    servers.start_storage()
    access, home = servers.home.access(), str(servers.home.path)
    databases.drop_database(access, SOURCE)
    servers.create_storage()
    load_samples(access.source_owner_url(), 30)
    store, model = S3Store(access.connections()), f"{MODELS_FOLDER}/any/manifest.json"
    store.put(model, b"{}")
    assert msc("synthesize", tmp_path, "--notes", "20").returncode == 0

    own_source = msc("up", MSC_HOME=home, MSC_SOURCE_URL=access.source_owner_url())
    assert "holds the demo" in own_source.stderr

    codes_only = msc("load", tmp_path / "DIAGNOSES_ICD.csv", MSC_HOME=home)
    assert "the sample notes stay" in codes_only.stderr
    assert store.exists(model)

    # As if someone had edited the connection in Airflow's UI. The servers' own Airflow database is left alone.
    with monkeypatch.context() as patch, databases.administer(access, SOURCE) as cursor:
        cursor.execute("CREATE TABLE connection AS SELECT 'msc_source' conn_id, 'db' host, 5432 port, 'ehr' AS schema")
        patch.setattr("msc_lib.stack.access.AIRFLOW", SOURCE)
        patch.setenv("MSC_HOME", home)
        with pytest.raises(MscError, match="msc_source points at a database of your own"):
            load([tmp_path])
        cursor.execute("DROP TABLE connection")
    assert store.exists(model)

    first = msc("load", tmp_path, MSC_HOME=home)
    assert "NOTEEVENTS.csv: 20 notes added to mimiciii.noteevents\n" in first.stdout, first.stderr
    assert not store.exists(model)

    store.put(model, b"{}")
    (tmp_path / "NOTEEVENTS.csv").rename(tmp_path / "notes\x07.csv")
    again = msc("load", tmp_path / "notes\x07.csv", MSC_HOME=home)
    assert r"notes\x07.csv: 0 notes added to mimiciii.noteevents, 20 were there already" in again.stdout, again.stderr
    assert store.exists(model)
    replaced = msc("load", "--replace", tmp_path / "notes\x07.csv", MSC_HOME=home)
    assert "20 notes added to mimiciii.noteevents, in place of 20\n" in replaced.stdout, replaced.stderr
    store.remove(MODELS_FOLDER)


@pytest.mark.slow
@pytest.mark.parametrize("command", [("load", "."), ("migrate",), ("annotate", ".")])
def test_a_stopped_stack_is_named(tmp_path, command):
    Home(tmp_path).save(Access.generate())
    result = msc(*command, MSC_HOME=str(tmp_path))
    assert result.returncode == 1
    assert "is stopped. Run `msc up`." in result.stderr
