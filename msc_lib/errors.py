"""The errors that users are meant to read."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

# In a pod, `msc step` ends an error that is not retryable with this sentence, and the task looks for it in the log.
NO_RETRY = "Trying again would not help."


def spell_out_controls(message: str) -> str:
    """A file name or an id in a message must not command a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", message)


class MscError(Exception):
    """A failure whose message gives the value, the cause and the remedy, and never holds note text."""

    retryable = False  # whether trying again can help

    def __str__(self) -> str:
        return spell_out_controls(super().__str__())


class UnavailableError(MscError):
    """A service did not answer."""

    retryable = True


class DiskFullError(MscError):
    retryable = True  # other tasks may free their temporary files


@contextmanager
def explain_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # `tempfile` tries to write in each folder that it knows, and reports this if all are full.
        no_temporary_folder = str(error.strerror).startswith("No usable temporary directory")
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) and not no_temporary_folder:
            raise
        what = repr(str(error.filename)) if error.filename else "a file"
        cause = "no folder for temporary files has room" if no_temporary_folder else os.strerror(error.errno or 0)
        raise DiskFullError(
            f"Cannot write {what}: {cause}. Free some disk space where the output goes and in "
            f"{os.environ.get('TMPDIR') or '/tmp'}, or set TMPDIR to a folder on a larger disk."
        ) from None
