import json
import os

import numpy as np
import pytest
from sqlalchemy import make_url

from msc_lib.icd.chapters import CHAPTERS
from msc_lib.results.migrations import migrate
from msc_lib.sources.billing import read_billing
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.loading import load_samples
from msc_lib.stack.programs import program
from msc_lib.synthetic.folder import write_folder
from tests.docs.pages import blocks, commands, shell
from tests.inputs.presets import write_plain_corpus
from tests.pipeline import Site


@pytest.mark.slow
def test_with_no_service(tmp_path):
    write_folder(tmp_path / "FOLDER", 150)
    [script] = commands("docs/files.md", "With no service")
    printed = shell(script, tmp_path)
    assert printed.count("ignoring the text") >= 2
    record = json.loads(printed.splitlines()[-1])
    example = json.loads(*blocks("docs/files.md", "With no service", "json"))
    assert list(record) == list(example)
    for spans in ("segments", "passages", "sections"):
        assert list(record[spans][0]) == list(example[spans][0])


@pytest.mark.slow
def test_the_section_labelers_and_the_paper_colorers_commands(tmp_path):
    (tmp_path / "FOLDER").mkdir()
    write_plain_corpus(tmp_path / "FOLDER")
    (tmp_path / "note.txt").write_text("PLAN:\nRest.")

    shell(*commands("docs/paper-colorer.md", "The paper's colorer"), tmp_path)
    printed = shell(*commands("docs/sections.md", "The section labeler"), tmp_path)

    manifest = json.loads((tmp_path / "models" / "colorer" / "manifest.json").read_text())
    assert manifest["lineage"]["parameters"]["preset"] == "paper"
    assert [section["topic"] for section in json.loads(printed.splitlines()[-1])["sections"]] == ["plan"]


def test_the_mapping_of_a_sites_own_files(tmp_path):
    (tmp_path / "export").mkdir()
    rows = {"clin_docs.csv": "1,007,30,Progress,Gout.", "billing.csv": "30,007,M10.9,ICD-10"}
    for line in blocks("docs/files.md", "Your own notes and billing", "text")[0].splitlines():
        name, header = line.split(maxsplit=1)
        (tmp_path / "export" / name).write_text(f"{header.replace(' ', '')}\n{rows[name]}\n")
    [script] = commands("docs/files.md", "Your own notes and billing")
    assert "100.0% of these notes' encounters" in shell(script.partition("msc load")[0], tmp_path)


@pytest.mark.slow
def test_synthetic_notes(tmp_path):
    shell(*commands("docs/files.md", "Synthetic notes"), tmp_path)
    source = FileSource([tmp_path / "notes"])
    assert sum(map(len, source.notes())) == 20_000
    assert np.bitwise_or.reduce(read_billing(source).admissions["chapters"].to_numpy()) == 2 ** len(CHAPTERS) - 1


@pytest.mark.airflow
def test_loading_running_and_rolling_back_on_the_embedded_stack(stack, tmp_path):
    stack.reset()
    write_folder(tmp_path / "FOLDER", 150, mimic=4)
    home = str(stack.home.path)

    shell(*commands("docs/files.md", "Files into the embedded stack"), tmp_path, MSC_HOME=home)
    [(version, sections)] = stack.query("SELECT DISTINCT colorer_version, sections_version FROM msc.notes")
    assert sections

    [script] = commands("docs/operating.md", "Rolling back")
    shell(script.replace("VERSION", version), tmp_path, MSC_HOME=home)
    decisions = stack.query("SELECT decision FROM msc.model_decisions WHERE kind = 'colorer' ORDER BY decided_at")
    assert decisions == [("promoted",), ("pinned",), ("released",)]


@pytest.mark.services
@pytest.mark.slow
def test_adding_msc_to_another_airflow(connections, source_owner_url, tmp_path):
    load_samples(source_owner_url, 150)
    store = make_url(connections.store_url.get_secret_value())
    as_typed = {"conn_type": "http", "host": f"http://{store.host}", "port": store.port, "login": store.username}
    as_typed |= {"password": store.password, "extra": {"bucket": store.database}}
    setup = """airflow db migrate
               airflow connections add msc_source --conn-uri "$SOURCE"
               airflow connections add msc_results --conn-uri "$RESULTS"
               airflow connections add msc_store --conn-json "$STORE"\n"""
    runs = "airflow dags reserialize; airflow dags test msc_train_sections; airflow dags test msc_annotate"

    shell(
        setup + "".join(commands("docs/sources.md", "Your own services")) + runs,
        tmp_path,
        AIRFLOW_HOME=str(tmp_path / "airflow"),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        MSC_HOME=str(tmp_path / "no stack"),
        SOURCE=connections.source_url.get_secret_value(),
        RESULTS=connections.results_url.get_secret_value(),
        STORE=json.dumps(as_typed),
    )

    link = Site(connections, source_owner_url).value("SELECT viewer_url FROM msc.notes WHERE row_id = 1")
    assert link == "https://airflow.example.org/msc/notes/1"


@pytest.mark.services
def test_a_backup_restores(connections, source_owner_url, servers, tmp_path):
    site = Site(connections, source_owner_url)
    load_samples(source_owner_url, 60)
    migrate(connections)
    site.install("colorer")
    before = site.undisturbed()
    path = f"{program(servers.home, 'pg_dump').parent}{os.pathsep}{os.environ['PATH']}"
    dump, restore = commands("docs/operating.md", "Backing up")
    urls = {"RESULTS_URL": site.results_url, "MSC_RESULTS_URL": site.results_url}

    shell(dump, tmp_path, PATH=path, **urls)
    site.query("DROP SCHEMA msc, msc_data CASCADE")
    shell(restore, tmp_path, PATH=path, MSC_STORE_URL=connections.store_url.get_secret_value(), **urls)

    assert site.published() == before == site.undisturbed()
    assert site.value("SELECT has_table_privilege('msc_reader', 'msc.notes', 'SELECT')")
