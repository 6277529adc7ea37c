import json
import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from msc_lib.stack.access import HOST
from tests.pipeline import Site


@pytest.fixture
def site(stack):
    """The shared stack's own databases, emptied."""
    stack.reset()
    return Site(stack.connections, stack.access.source_owner_url())


@pytest.fixture
def mails(stack):
    """What Airflow's SMTP notifier has sent, as (subject, body). Two broken notifiers stand before it."""
    received = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            mail = message_from_bytes(envelope.content, policy=policy.default)
            received.append((mail["subject"], mail.get_body().get_content()))
            return "250 OK"

    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Inbox(), hostname=HOST, port=port, server_hostname="localhost")
    server.start()
    extra = json.dumps({"disable_ssl": True, "disable_tls": True, "from_email": "msc@example.org"})
    connection = {"connection_id": "smtp_default", "conn_type": "smtp", "host": HOST, "port": port, "extra": extra}
    smtp = {"class": "airflow.providers.smtp.notifications.smtp.SmtpNotifier", "to": "team@example.org"}
    notifiers = [{"class": "airflow.providers.pigeon.Pigeon"}, smtp | {"smtp_conn_id": "not_set"}, smtp]
    stack.client.send("POST", "/api/v2/connections", json=connection)
    stack.client.send("POST", "/api/v2/variables", json={"key": "msc_notifiers", "value": json.dumps(notifiers)})
    yield received
    stack.client.send("DELETE", "/api/v2/variables/msc_notifiers")
    stack.client.send("DELETE", "/api/v2/connections/smtp_default")
    server.stop()
