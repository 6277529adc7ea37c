"""Tells someone of a failed run, or of a candidate that awaits approval, through the site's Airflow notifiers.

The setting is an Airflow Variable, since both places that send can read one: Airflow calls a DAG's failure callback in
the DAG processor, and `promote` runs on a worker. Nothing is read or imported while a DAG file is parsed.
"""

import json
import logging
from pkgutil import resolve_name
from typing import Any, cast
from urllib.parse import quote

from airflow.sdk import BaseNotifier, Context, Variable, conf

from msc_lib.errors import MscError

log = logging.getLogger(__name__)

VARIABLE = "msc_notifiers"
_EXAMPLE = '{"class": "airflow.providers.smtp.notifications.smtp.SmtpNotifier", "to": "team@example.org"}'
# What notifiers call their subject and their text. These are filled in unless the site has given its own. Our words
# reach a notifier as values of its template, so braces in a run's id are never taken for Jinja.
_DEFAULT_ARGUMENTS = {
    **dict.fromkeys(("subject", "title", "summary"), "{{ msc_subject }}"),
    **dict.fromkeys(("text", "body", "message", "message_body", "description"), "{{ msc_message }}"),
    "html_content": '<p style="white-space: pre-line">{{ msc_message | e }}</p>',
}


def notify_of_failure(context: Context) -> None:
    """A DAG's callback: Airflow calls it once for a run, after the last retry, however many tasks have failed.

    The task's error is left out, as it can name a note or a patient and the message may leave the site.
    """
    # The context has no task instance if no task has failed, as when the run is deadlocked.
    where = f" at the task {context['ti'].task_id}" if "ti" in context else ""
    _send(
        context,
        f"{context['dag'].dag_id} failed{where}",
        "The task's log ends with the cause and the remedy. Mend it and clear the task.",
    )


def notify_of_candidate(context: Context, version: str, outcome: str) -> None:
    _send(context, f"{version} awaits approval", outcome)


def check_notifiers() -> None:
    """Logs what is wrong with the setting. A run's first task calls this, since few read the DAG processor's log."""
    _notifiers()


def _send(context: Context, subject: str, details: str) -> None:
    airflow_url = conf.get("api", "base_url", fallback="http://localhost:8080").rstrip("/")
    link = f"{airflow_url}/dags/{context['dag'].dag_id}/runs/{quote(context['run_id'], safe='')}"
    words = {"msc_subject": f"msc: {subject}", "msc_message": f"{subject}.\n{details}\n{link}"}
    for notifier in _notifiers():
        try:
            notifier(cast(Context, {**context, **words}))  # a copy, since a notifier adds its arguments to it
        except Exception:
            log.exception("%s of the Variable %s could not send: %s.", type(notifier).__name__, VARIABLE, subject)


def _notifiers() -> list[BaseNotifier]:
    """Those that can be made. A broken one stops neither the others nor the run."""
    try:
        entries = _entries(Variable.get(VARIABLE, default=""))
    except Exception as error:  # the secrets backend may raise anything
        log.error("Nobody is notified, because the Variable %s cannot be used. %s", VARIABLE, error)
        return []
    notifiers = []
    for number, entry in enumerate(entries, 1):
        try:
            notifiers.append(_notifier(**entry))
        except Exception as error:  # and so may a provider's module or class
            log.error("Notifier %s of the Variable %s is left out. %s", number, VARIABLE, error)
    return notifiers


def _entries(setting: str) -> list[dict[str, Any]]:
    remedy = f"Write one object such as {_EXAMPLE}, or a list of them."
    try:
        parsed = json.loads(setting.strip() or "[]")
    except ValueError as error:
        raise MscError(f"It is not JSON: {error}. {remedy}") from None
    entries = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(entry, dict) and isinstance(entry.get("class"), str) for entry in entries):
        raise MscError(f'An entry has no "class". {remedy}')
    return entries


def _notifier(**arguments: Any) -> BaseNotifier:
    name = arguments.pop("class")
    try:
        kind = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise MscError(f"Cannot import {name!r}: {error}. Check the name, and install its provider.") from None
    if not (isinstance(kind, type) and issubclass(kind, BaseNotifier)):
        raise MscError(f"{name!r} is not a notifier. Name a subclass of Airflow's BaseNotifier.")
    defaults: dict[str, Any] = {
        field: template for field, template in _DEFAULT_ARGUMENTS.items() if field in kind.template_fields
    }
    try:
        return kind(**defaults | arguments)
    except TypeError as error:
        raise MscError(f"{name!r} refuses its arguments: {error}. Its provider's documentation lists them.") from None
