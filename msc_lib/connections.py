"""The addresses of the three services. Pods and commands read them from `MSC_SOURCE_URL` and the like."""

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from msc_lib.errors import MscError


class Connections(BaseSettings):
    """`postgresql://user:password@host:port/database`, and `http(s)://access:secret@host:port/bucket` for the store."""

    model_config = SettingsConfigDict(env_prefix="MSC_", env_ignore_empty=True, frozen=True)

    source_url: SecretStr | None = None
    results_url: SecretStr | None = None
    store_url: SecretStr | None = None
    # Only the embedded stack sets this: the owner of what `msc load` fills, with which msc_forget deletes a patient.
    embedded_source_url: SecretStr | None = None


class MissingConnectionError(MscError):
    def __init__(self, service: str) -> None:
        super().__init__(
            f"The connection msc_{service} is not set. Add it in Airflow (Admin > Connections), or set "
            f"MSC_{service.upper()}_URL; for the embedded services, run `msc up`."
        )


def required(url: SecretStr | None, service: str) -> SecretStr:
    if url is None:
        raise MissingConnectionError(service)
    return url
