"""The ports and generated secrets of one embedded stack, and the addresses made from them."""

import base64
import secrets
from dataclasses import dataclass, field
from typing import Self

from pydantic import SecretStr

from msc_lib.connections import Connections

HOST = "127.0.0.1"
SERVICES = ("postgres", "minio", "airflow")
PORTS = range(20_000, 32_768)  # below the ports that the system hands to outgoing connections
SUPERUSER, SOURCE_OWNER, SOURCE_READER = "postgres", "source_owner", "source_reader"
RESULTS_OWNER, AIRFLOW_OWNER = "results_owner", "airflow_owner"
ROLES = (SOURCE_OWNER, SOURCE_READER, RESULTS_OWNER, AIRFLOW_OWNER)
SOURCE, RESULTS, AIRFLOW = "source", "results", "airflow"
STORE_USER, BUCKET = "msc", "msc"
ROLE_OF_USER = {"admin": "admin", "editor": "user", "viewer": "viewer", "clinician": "viewer"}


@dataclass(frozen=True)
class Access:
    ports: dict[str, int]
    secrets: dict[str, str] = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        """Hex secrets, which need no quoting in a URL, and random ports. A service replaces a port that is taken."""
        generated = {name: secrets.token_hex(12) for name in (SUPERUSER, *ROLES, STORE_USER, *ROLE_OF_USER)}
        generated |= {name: secrets.token_hex(32) for name in ("jwt_secret", "secret_key")}
        generated["fernet_key"] = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
        return cls(dict(zip(SERVICES, secrets.SystemRandom().sample(PORTS, len(SERVICES)), strict=True)), generated)

    def database_url(self, role: str, database: str) -> str:
        return f"postgresql://{role}:{self.secrets[role]}@{HOST}:{self.ports['postgres']}/{database}"

    def source_owner_url(self, source: str = SOURCE) -> str:
        return self.database_url(SOURCE_OWNER, source)

    def store_url(self, bucket: str = BUCKET) -> str:
        return f"http://{STORE_USER}:{self.secrets[STORE_USER]}@{HOST}:{self.ports['minio']}/{bucket}"

    def connections(self, source: str = SOURCE, results: str = RESULTS, bucket: str = BUCKET) -> Connections:
        return Connections(
            source_url=SecretStr(self.database_url(SOURCE_READER, source)),
            results_url=SecretStr(self.database_url(RESULTS_OWNER, results)),
            store_url=SecretStr(self.store_url(bucket)),
            embedded_source_url=SecretStr(self.source_owner_url(source)),
        )

    @property
    def airflow_url(self) -> str:
        return f"http://{HOST}:{self.ports['airflow']}"

    @property
    def viewer_url(self) -> str:
        return f"{self.airflow_url}/msc/"
