"""Encrypts the text that reaches a browser's history or a server's log: a keyword in a link, and a pasted note."""

import base64
import hashlib
import zlib
from functools import cache

from airflow.configuration import conf
from cryptography.fernet import Fernet, InvalidToken
from fastapi import HTTPException

_NOTE_SECONDS = 3600


@cache
def _cipher(purpose: str = "keywords") -> Fernet:
    # Unlike the Fernet key, Airflow requires this secret, and requires it to be the same on every API server.
    secret = conf.get_mandatory_value("api", "secret_key")
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(f"msc {purpose} {secret}".encode()).digest()))


def seal(word: str) -> str:
    return _cipher().encrypt(word.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed.encode()).decode()
    except InvalidToken:
        raise HTTPException(400, "The keyword in this link is damaged or out of date. Search for it again.") from None


def seal_note(text: str, reader: str) -> str:
    """Only this reader can have it opened, and only for an hour."""
    return _cipher(f"note of {reader!r}").encrypt(zlib.compress(text.encode())).decode()


def unseal_note(sealed: str, reader: str) -> str:
    try:
        return zlib.decompress(_cipher(f"note of {reader!r}").decrypt(sealed.encode(), _NOTE_SECONDS)).decode()
    except InvalidToken:
        raise HTTPException(410, "The note that was pasted here is gone. Paste it again.") from None
