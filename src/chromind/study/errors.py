"""What a running study can refuse or fail at."""

from typing import Literal

from chromind.errors import ChromindError

Reason = Literal["key", "link", "unknown", "conflict", "busy", "full"]


class Refused(ChromindError):
    """A request that a running study turns down. The message is fit to show to a participant.

    Attributes
    ----------
    reason
        `key`: the key names no run. `link`: the study must be opened through Prolific. `unknown`:
        there is no such participant or stimulus. `conflict`: it does not fit where the run stands.
        `busy`: someone else has the equipment. `full`: a limit on sign-ups is reached.
    """

    def __init__(self, message: str, reason: Reason = "conflict") -> None:
        super().__init__(message)
        self.reason = reason


class Withdrawn(Refused):
    """The key is unknown, or its owner has withdrawn, perhaps through another process."""

    def __init__(self) -> None:
        super().__init__("This is not a run of this study, or it has been withdrawn.", "key")


class StoreError(ChromindError):
    """The study's database could not be read or written. Nothing was changed."""


class NotOverwritten(ChromindError):
    """A person's data are deleted, but the bytes that held them are still there."""
