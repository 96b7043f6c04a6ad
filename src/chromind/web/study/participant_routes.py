"""What a participant's browser may ask. Its key names its run, and no request names another."""

import asyncio
import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from chromind.errors import ChromindError
from chromind.study import Study
from chromind.study.runner import Desk
from chromind.study.trials.messages import AccuracyCheck, Answer, Events, Onset, SignUp
from chromind.study.trials.procedure import Json
from chromind.web.guards import bearer
from chromind.web.study.pages import blocks, page

_LAST_MARKERS_S = 60  # they may come after the last trial has been stored


async def _key(request: Request) -> str:
    if not (key := bearer(request)):
        raise HTTPException(401, "This needs a participant's key.", {"WWW-Authenticate": "Bearer"})
    return key


Key = Annotated[str, Depends(_key)]


def participant_routes(desk: Desk) -> APIRouter:
    routes, settings, station = APIRouter(), desk.settings, desk.station
    described = settings.model_dump(include={"timing", "display", "screen"})
    described |= desk.procedure.describe()
    described |= {"id": desk.store.facts()["id"], "markers": bool(station.markers)}
    described |= {"lab": station.in_use, "edition": desk.edition}
    endings = asyncio.Lock()  # each costs many trials' work, and can wait where a trial cannot

    @routes.api_route("/", methods=["GET", "HEAD"])
    async def start() -> Response:
        consent = blocks(settings.consent)
        return page("participant.html", title=settings.title, consent=consent, study=described)

    @routes.get("/api/clock")
    async def clock() -> Json:
        return {"time_ms": station.time_ms()}

    @routes.post("/api/run")
    def sign_up(key: Key, form: SignUp, request: Request) -> Json:
        address = request.client.host if request.client else ""
        desk.sign_up(key, form, address, request.headers.get("user-agent", ""))
        return {}

    @routes.get("/api/run")
    def resume(key: Key) -> Response:
        with desk.attending(key) as person:
            return JSONResponse(desk.state(person))

    @routes.delete("/api/run")
    def withdraw(key: Key) -> Json:
        desk.withdraw(desk.find(key))
        return {}

    @routes.post("/api/trials")
    def answer(key: Key, answer: Answer) -> Response:
        return JSONResponse(desk.answer(key, answer))

    @routes.post("/api/events")
    def note(key: Key, batch: Events) -> Json:
        with desk.attending(key) as person:
            desk.store.add_events(person, batch.model_dump()["events"])
        return {}

    @routes.get("/api/ending")
    async def ending(key: Key) -> Json:
        async with endings:
            return await run_in_threadpool(desk.ending, key)

    @routes.get("/api/stimuli/{name}")
    def stimulus(key: Key, name: str) -> Response:
        desk.find(key)
        return picture_response(desk, name)

    def at_the_station(key: str) -> None:
        person = desk.find(key)
        long_gone = person.finished and time.time() - person.saved_s > _LAST_MARKERS_S
        if long_gone or not station.in_use:
            raise HTTPException(409, "This run is using no equipment.")
        station.seat(person.id, keep=not person.finished)

    @routes.get("/api/station")
    def equipment(key: Key) -> Json:
        at_the_station(key)
        return {"ready": not station.tracker or station.tracker.streaming}

    @routes.post("/api/markers")
    def mark(key: Key, onset: Onset) -> Json:
        at_the_station(key)
        station.mark(onset)
        return {}

    @routes.post("/api/accuracy")
    def accuracy(key: Key, check: AccuracyCheck) -> Json:
        at_the_station(key)
        if not isinstance(desk.study, Study):
            raise HTTPException(409, "This study has no tracker.")
        found = station.accuracy(check, desk.study.settings.tracker.accuracy_deg)
        event = "accuracy_failed" if found["problem"] else "accuracy_passed"
        with desk.attending(key) as person:
            noted = {"id": secrets.token_hex(8), "event": event, "trial": person.trials + 1}
            noted |= {"time_ms": check.dots[0].start_ms, "error_deg": found["error_deg"]}
            desk.store.add_events(person, [noted])
        return found

    return routes


def picture_response(desk: Desk, name: str) -> Response:
    """One of the study's stimuli. Opened by itself, a drawing can do nothing."""
    try:
        content, media_type = desk.procedure.picture(name)
    except ChromindError as error:
        raise HTTPException(404, str(error)) from error
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"
    return Response(content, headers={"Content-Security-Policy": policy}, media_type=media_type)
