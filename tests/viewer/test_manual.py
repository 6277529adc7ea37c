"""What docs/viewer.md promises, of the real Airflow."""

import configparser
import re
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import ROOT, blocks
from tests.viewer.samples import ADMISSION, FIRST_ROW, PATIENT

pytestmark = pytest.mark.airflow

PAGE = (ROOT / "docs" / "viewer.md").read_text()


def test_every_address_opens(client_of):
    addresses = re.findall(r"^\| [^|]+ \| `([^`]+)` \|", PAGE.partition("## Pages")[2].partition("\n## ")[0], re.M)
    [focus] = set(re.findall(r"`(\?focus=[^`]+)`", PAGE))
    assert len(addresses) >= 8
    client = client_of("admin")
    values = {"NOTE_ID": FIRST_ROW, "SOURCE": "mimic3", "ENCOUNTER_ID": ADMISSION, "PATIENT_ID": PATIENT}
    for address in [*addresses, f"notes/NOTE_ID{focus}"]:
        filled = re.sub("|".join(values), lambda name: str(values[name[0]]), address)
        assert client.get(f"/msc/{filled}").status_code == 200, address


def test_the_setting_for_readers_is_the_one_that_lets_the_embedded_clinician_in(client_of):
    documented, embedded = (configparser.ConfigParser(interpolation=None) for _ in range(2))
    documented.read_string(*blocks("docs/viewer.md", "Access", "ini"))
    embedded.read(ROOT / "airflow.cfg")
    [(section, name)] = [(section, name) for section in documented.sections() for name in documented[section]]
    assert embedded[section][name] in documented[section][name]
    assert client_of(embedded[section][name].split(",")[0]).get(f"/msc/notes/{FIRST_ROW}").status_code == 200


def test_a_request_over_the_stated_limit_is_refused_before_its_body_is_sent(published):
    limit = re.search(r"up to ([\d,]+) bytes", PAGE)[1]
    with closing(HTTPConnection(urlsplit(published.access.airflow_url).netloc, timeout=60)) as connection:
        connection.request("POST", "/msc/paste", headers={"Content-Length": str(int(limit.replace(",", "")) + 1)})
        response = connection.getresponse()
        assert response.status == 413
        assert f"at most {limit} bytes" in response.read().decode()
