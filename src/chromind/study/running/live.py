"""The settings in force, which follow the study's file while it runs."""

import hashlib
import logging
import threading
from pathlib import Path

from chromind.errors import ChromindError, abridged
from chromind.io.settings import read_settings
from chromind.study.folder import stored_settings
from chromind.study.running.collection import LIVE
from chromind.study.settings import CommonSettings
from chromind.study.storage.store import Store


class LiveSettings:
    """The stored settings, with the `LIVE` keys as they now stand in the `file`.

    `written` is what the file said at the start. `note` tells of edits that are not in force.
    """

    def __init__(self, file: Path | None, written: CommonSettings, store: Store) -> None:
        stored = store.metadata()
        self.study_id, self.pilot = stored["id"], stored["pilot"]
        self.note: str | None = None
        self._file, self._written, self._store = file, written, store
        self._current = self._with_edition(stored_settings(stored["settings"]))
        self._seen: object = None
        self._lock = threading.Lock()

    @property
    def settings(self) -> CommonSettings:
        return self.current()[0]

    def current(self) -> tuple[CommonSettings, str]:
        """The settings, and their edition: a name that changes whenever they do."""
        with self._lock:
            if self._file and (content := _content(self._file)) != self._seen:
                self.note, self._seen = self._apply(self._file), content
                if self.note:
                    logging.getLogger(__name__).warning("%s", self.note)
            return self._current

    def _apply(self, file: Path) -> str | None:
        try:
            edited = read_settings(file, type(self._written))
        except ChromindError as error:
            return f"The earlier settings stay in force. {error}"
        settings = self._current[0].model_copy(update={key: getattr(edited, key) for key in LIVE})
        if settings != self._current[0]:
            self._store.set_metadata(settings=settings.model_dump())
            self._current = self._with_edition(settings)
        before = dict(self._written)
        if waiting := [key for key, now in edited if key not in LIVE and now != before[key]]:
            changed = abridged(waiting, 5)
            return f"{file.name}: edits to {changed} are not in force. They are read at the start."
        return None

    def _with_edition(self, settings: CommonSettings) -> tuple[CommonSettings, str]:
        whole = self.study_id + settings.model_dump_json()
        return settings, hashlib.sha256(whole.encode()).hexdigest()[:16]


def _content(file: Path) -> bytes:
    """Some disks keep a file's time only to the second, so that cannot tell of an edit."""
    try:
        return file.read_bytes()
    except OSError:
        return b""
