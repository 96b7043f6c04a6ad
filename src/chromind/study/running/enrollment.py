"""Who may join a study, and which counterbalancing group they get."""

import secrets
import threading
import time
from collections import deque

from chromind.errors import ChromindError
from chromind.study.errors import Refused, refusal
from chromind.study.running.live import LiveSettings
from chromind.study.running.messages import Link, SignUp
from chromind.study.storage.store import Store
from chromind.study.template import DROPOUT_S, Procedure
from chromind.study.trials.messages import Json

_KEY_LENGTHS = range(32, 129)
_RATE_PERIOD_S = 3600


class Enrollment:
    """Takes people into a study, one at a time."""

    def __init__(self, live: LiveSettings, store: Store, procedure: Procedure) -> None:
        self.live, self.store, self.procedure = live, store, procedure
        self._recent: deque[tuple[float, str]] = deque()  # the time and address of each sign-up
        self._lock = threading.Lock()

    def check_admission(self, link: Json, address: str) -> None:
        with self._lock:
            self._check(_link(link), address)

    def enroll(self, key: str, given: Json, address: str, browser: str) -> None:
        """The browser makes the key, so a request that is sent twice makes one run."""
        if len(key) not in _KEY_LENGTHS:
            raise Refused("Signing up needs a random key of 32 to 128 characters.", "key")
        link, form = _link(given), SignUp.parse(given)
        with self._lock:
            if self.store.by_key(key) or self.store.retired(key):
                return
            # Their page holds the consent and the timing of when it was loaded.
            settings, edition = self.live.current()
            if form.edition not in (None, edition):
                raise refusal("updated")
            self._check(link, address)
            details = form.model_dump(include={"prolific_study", "prolific_session"})
            details |= {"consent": settings.consent, "browser": browser[:300]}
            seed, sizes = secrets.randbits(63), self.store.group_sizes(time.time() - DROPOUT_S)
            group = min(range(self.procedure.groups), key=lambda group: sizes.get(group, [0, 0]))
            upcoming = self.procedure.begin(seed, group)
            self.store.add_participant(key, form.prolific_id, seed, group, details, upcoming)
            if address:
                self._recent.append((time.monotonic(), address))

    def _check(self, link: Link, address: str) -> None:
        limits = self.live.settings.participants
        if limits.require_prolific_id and not link.prolific_id:
            raise refusal("needs_prolific", "link")
        if link.prolific_id and self.store.by_prolific_id(link.prolific_id):
            raise refusal("begun_elsewhere")
        if link.prolific_id and self.store.has_withdrawn(link.prolific_id):
            raise refusal("withdrawn_before")
        if self.store.count() >= limits.most:
            raise refusal("full", "full")
        while self._recent and self._recent[0][0] < time.monotonic() - _RATE_PERIOD_S:
            self._recent.popleft()
        if sum(other == address for _, other in self._recent) >= limits.per_address:
            raise refusal("crowded", "full")


def _link(form: Json) -> Link:
    try:
        return Link.parse({name: form.get(name) for name in Link.model_fields})
    except ChromindError:
        raise refusal("damaged_link", "link") from None
