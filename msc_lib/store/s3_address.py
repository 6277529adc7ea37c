"""The address of the store, `http(s)://[access:secret@]host[:port]/bucket?option=value`, and its credentials."""

from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from minio.credentials.credentials import Credentials
from minio.credentials.providers import Provider, StaticProvider
from minio.helpers import check_bucket_name

from msc_lib.errors import MscError, UnavailableError

OPTIONS = (
    *("region", "session_token", "profile", "ca_bundle"),
    *("role_arn", "external_id", "role_session_name", "duration_seconds", "sts_endpoint"),
)
# The options that go to STS, by their names in its AssumeRole call.
ROLE_OPTIONS = {
    "ExternalId": "external_id",
    "RoleSessionName": "role_session_name",
    "DurationSeconds": "duration_seconds",
}


@dataclass(frozen=True)
class S3Address:
    host: str
    secure: bool
    bucket: str
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)
    options: dict[str, str] = field(repr=False, hash=False)

    @classmethod
    def parse(cls, address: str) -> Self:
        """Raises ValueError, whose message may quote a key."""
        url = urlsplit(address)
        bucket, options = url.path.strip("/"), dict(parse_qsl(url.query))
        check_bucket_name(bucket)
        if url.scheme not in ("http", "https") or not url.hostname or bool(url.username) != bool(url.password):
            raise ValueError
        if options.keys() - OPTIONS or not options.get("duration_seconds", "0").isdecimal():
            raise MscError(
                "The address of msc_store has an unknown option, or a duration that is no whole number. "
                f"The options are: {', '.join(OPTIONS)}."
            )
        keys = unquote(url.username or ""), unquote(url.password or "")
        return cls(url.netloc.rpartition("@")[2], url.scheme == "https", bucket, *keys, options)

    def credentials(self) -> Provider:
        if self.access_key and "role_arn" not in self.options:
            return StaticProvider(self.access_key, self.secret_key, self.options.get("session_token"))
        return AwsProvider(self)


@dataclass(frozen=True)
class AwsProvider(Provider):
    """Credentials that botocore finds and renews: an assumed role's, or those of the pod or machine."""

    address: S3Address

    def retrieve(self) -> Credentials:
        from botocore import exceptions  # botocore is slow to import, and static keys do not need it

        try:
            found = _aws_credentials(self.address).get_frozen_credentials()
        except exceptions.ClientError as error:
            code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"]["HTTPStatusCode"]
            failure = UnavailableError if status >= 500 or code == "Throttling" else MscError
            raise failure(
                f"STS gave no credentials for msc_store: {code}. Check the keys, the role and its trust policy."
            ) from None
        except (exceptions.BotoCoreError, OSError) as error:
            passing = exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.CredentialRetrievalError
            failure = UnavailableError if isinstance(error, passing) else MscError
            raise failure(f"Cannot get AWS credentials for msc_store: {error}") from None
        return Credentials(found.access_key, found.secret_key, found.token)


@cache  # a step makes many clients, and should call STS once
def _aws_credentials(address: S3Address) -> Any:
    from botocore.credentials import AssumeRoleCredentialFetcher, DeferredRefreshableCredentials
    from botocore.session import Session

    options = address.options
    session = Session(profile=options.get("profile"))
    if "region" in options:
        session.set_config_variable("region", options["region"])
    if address.access_key:
        session.set_credentials(address.access_key, address.secret_key, options.get("session_token"))
    if (own := session.get_credentials()) is None:
        raise MscError(
            "The connection msc_store has no keys, and AWS has no credentials for this machine or pod. "
            "Give the connection keys, or give the machine or the pod's service account a role."
        )
    if "role_arn" not in options:
        return own
    arguments: dict[str, Any] = {name: options[option] for name, option in ROLE_OPTIONS.items() if option in options}
    if "DurationSeconds" in arguments:
        arguments["DurationSeconds"] = int(arguments["DurationSeconds"])
    sts = partial(session.create_client, endpoint_url=options.get("sts_endpoint"), verify=options.get("ca_bundle"))
    fetcher = AssumeRoleCredentialFetcher(sts, own, options["role_arn"], {"RoleSessionName": "msc"} | arguments)
    return DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")
