"""The setting and the message. tests/dags sends real mail from the real Airflow."""

import json

import pytest

pytestmark = pytest.mark.slow

SMTP = "airflow.providers.smtp.notifications.smtp.SmtpNotifier"


@pytest.fixture
def notifications(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from msc_lib.airflow import notifications

    return notifications


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("team@example.org", "It is not JSON"),
        ('["smtp"]', 'An entry has no "class"'),
        ('{"class": "airflow.providers.pigeon.Pigeon"}', "install its provider"),
        ('{"class": "pathlib.Path"}', "is not a notifier"),
        (json.dumps({"class": SMTP}), "missing 1 required positional argument: 'to'"),
    ],
)
def test_a_broken_setting_is_explained_and_raises_nothing(notifications, monkeypatch, setting, cause):
    errors = []
    monkeypatch.setattr(notifications.log, "error", lambda message, *values: errors.append(message % values))
    monkeypatch.setenv("AIRFLOW_VAR_MSC_NOTIFIERS", setting)
    notifications.check_notifiers()
    assert [cause in error and "msc_notifiers" in error for error in errors] == [True]


def test_a_sites_own_subject_stands_and_our_words_are_neither_jinja_nor_html(notifications, monkeypatch):
    from airflow.sdk import DAG

    sent = []
    monkeypatch.setattr(f"{SMTP}.notify", lambda self, context: sent.append((self.subject, self.html_content)))
    setting = {"class": SMTP, "to": "team@example.org", "subject": "[prod] {{ msc_subject }}"}
    monkeypatch.setenv("AIRFLOW_VAR_MSC_NOTIFIERS", json.dumps(setting))
    notifications.notify_of_candidate({"dag": DAG("a_dag"), "run_id": "a/b"}, "v1", "{{ 1 + 1 }} <b>")
    [(subject, body)] = sent
    assert subject == "[prod] msc: v1 awaits approval"
    assert "{{ 1 + 1 }} &lt;b&gt;" in body
    assert "/dags/a_dag/runs/a%2Fb" in body
