"""What a running study can refuse or fail at."""

from typing import Literal

from chromind.errors import ChromindError
from chromind.study.phrases import english

Reason = Literal["key", "link", "unknown", "conflict", "busy", "full"]


class Refused(ChromindError):
    """A request that a running study turns down. The message is fit to show to a participant.

    Attributes
    ----------
    reason
        `key`: the key names no run. `link`: the study must be opened through Prolific. `unknown`:
        there is no such participant or stimulus. `conflict`: it does not fit where the run stands.
        `busy`: someone else has the equipment. `full`: a limit on sign-ups is reached.
    phrase
        The name under which a study can put the message in its own words, if it has one.
    """

    def __init__(self, message: str, reason: Reason = "conflict", phrase: str = "") -> None:
        super().__init__(message)
        self.reason, self.phrase = reason, phrase


def refusal(phrase: str, reason: Reason = "conflict") -> Refused:
    """A refusal that participants meet in the ordinary course of a study."""
    return Refused(english()[phrase], reason, phrase)


class Withdrawn(Refused):
    """The key's owner has withdrawn, perhaps through another process."""

    def __init__(self) -> None:
        super().__init__("This run has been withdrawn, and its data deleted.", "key", "deleted")


class StoreError(ChromindError):
    """The study's database could not be read or written. Nothing was changed."""


class NotOverwritten(ChromindError):
    """A person's data are deleted, but the bytes that held them are still there."""
