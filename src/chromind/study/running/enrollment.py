"""Who may join a study, and which counterbalancing group they get."""

import hashlib
import secrets
import threading
import time
from collections import deque

from chromind.study.errors import Refused
from chromind.study.running.messages import SignUp
from chromind.study.settings import CommonSettings
from chromind.study.storage.store import Store
from chromind.study.template import DROPOUT_S, Procedure

_KEY_LENGTHS = range(32, 129)
_RATE_PERIOD_S = 3600


class Enrollment:
    """Takes people into a study, one at a time. `edition` names the settings in force."""

    def __init__(self, settings: CommonSettings, store: Store, procedure: Procedure) -> None:
        self.settings, self.store, self.procedure = settings, store, procedure
        self.edition = hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:16]
        self._recent: deque[tuple[float, str]] = deque()  # the time and address of each sign-up
        self._lock = threading.Lock()

    def enroll(self, key: str, form: SignUp, address: str, browser: str) -> None:
        """The browser makes the key, so a request that is sent twice makes one run."""
        if len(key) not in _KEY_LENGTHS:
            raise Refused("Signing up needs a random key of 32 to 128 characters.", "key")
        if self.settings.participants.require_prolific_id and not form.prolific_id:
            raise Refused("Please open this study through its link on Prolific.", "link")
        with self._lock:
            if self.store.by_key(key):
                return
            self._check(form, address)
            details = form.model_dump(include={"prolific_study", "prolific_session"})
            details |= {"consent": self.settings.consent, "browser": browser[:300]}
            seed, sizes = secrets.randbits(63), self.store.group_sizes(time.time() - DROPOUT_S)
            group = min(range(self.procedure.groups), key=lambda group: sizes.get(group, [0, 0]))
            upcoming = self.procedure.begin(seed, group)
            self.store.add_participant(key, form.prolific_id, seed, group, details, upcoming)
            if address:
                self._recent.append((time.monotonic(), address))

    def _check(self, form: SignUp, address: str) -> None:
        limits = self.settings.participants
        # Their page holds the consent and the timing of when it was loaded.
        if form.edition not in (None, self.edition):
            raise Refused("The study has just been updated. Please reload the page.")
        if form.prolific_id and self.store.by_prolific_id(form.prolific_id):
            raise Refused(
                "You have already begun this study in another browser. Please go on there, "
                "or ask the researcher for a link to your run."
            )
        if self.store.count() >= limits.most:
            raise Refused("This study is full. Thank you for your interest.", "full")
        while self._recent and self._recent[0][0] < time.monotonic() - _RATE_PERIOD_S:
            self._recent.popleft()
        if sum(other == address for _, other in self._recent) >= limits.per_address:
            raise Refused("Many people have joined from your network. Try later.", "full")
