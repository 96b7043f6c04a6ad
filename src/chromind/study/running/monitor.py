"""What the experimenter sees of a running study's participants."""

import time
from contextlib import suppress

from chromind.study.errors import Withdrawn
from chromind.study.storage.store import Participant, Store
from chromind.study.template import Procedure
from chromind.study.trials.messages import Json

_ACTIVE_S = 120
_WATCHED = 12


def participants_overview(store: Store, procedure: Procedure) -> Json:
    people, watched = store.participants(), {}
    for person in sorted(people, key=lambda person: (person.finished, -person.saved_s))[:_WATCHED]:
        with suppress(Withdrawn):
            watched[person.name] = procedure.on_screen(person)
    rows = [_row(person) for person in reversed(people)]
    return {"withdrawn": store.withdrawn(), "participants": rows, "watched": watched}


def _row(person: Participant) -> Json:
    idle_s = time.time() - person.saved_s
    return {
        "name": person.name,
        "prolific_id": person.prolific_id,
        "status": "finished" if person.finished else "active" if idle_s < _ACTIVE_S else "idle",
        "trials": person.trials,
        "progress": person.progress,
        "minutes": (person.saved_s - person.started_s) / 60,
        "idle_s": idle_s,
    }
