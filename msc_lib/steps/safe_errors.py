"""Another library's error can quote what it was given, and that may be note text."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from msc_lib.errors import MscError, explain_full_disk


class UnexpectedError(MscError):
    """A fault that we did not foresee."""

    retryable = True  # it may be a passing one, such as a lack of memory


@contextmanager
def safe_errors() -> Iterator[None]:
    """Raises an MscError without its chained cause, and of any other error only the type and the stack frames."""
    try:
        with explain_full_disk():
            yield
    except MscError as error:
        raise error from None
    except ModuleNotFoundError:
        raise
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        cause = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
        raise UnexpectedError(
            f"{type(error).__name__}{cause}. Its message is left out, as it could quote a note. It arose at:\n{frames}"
        ) from None
