"""The errors that users are meant to read."""


class MscError(Exception):
    """A failure whose message gives the value, the cause and the remedy, and never holds note text."""

    retryable = False  # whether trying again can help


class UnavailableError(MscError):
    """A service did not answer."""

    retryable = True
