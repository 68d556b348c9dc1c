"""Refusals that are shown to the user. Their messages never quote clinical text."""

import logging
import traceback

from storage.database import StorageError


class Refused(Exception):
    """The action was not carried out, and the message says what to do next."""


class Forbidden(Refused):
    """The acting user may not do this, or the thing does not exist."""


class Stale(Refused):
    """The action was based on something that has since changed."""


class PolicyUnavailable(Refused):
    """The policy is loading, has failed or is suspended. Writing and committing go on."""


def log_failure(what: str, error: BaseException) -> None:
    """Log where an unexpected error arose, but not its message, which may quote a patient."""
    if isinstance(error, StorageError):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"
    logging.getLogger("stagewise").error("%s failed: %s", what, cause)
