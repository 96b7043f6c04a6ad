"""What a participant's browser may ask. Its key names its run, and no request names another."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from chromind.study import StudyRunner
from chromind.web.guards import bearer, sign_out
from chromind.web.study.pages import page, sandboxed


async def _key(request: Request) -> str:
    if not (key := bearer(request)):
        raise HTTPException(401, "This needs a participant's key.", {"WWW-Authenticate": "Bearer"})
    return key


def _address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


Key = Annotated[str, Depends(_key)]
Json = dict[str, Any]


def participant_routes(runner: StudyRunner) -> APIRouter:
    routes = APIRouter()
    endings = asyncio.Lock()  # each costs many trials' work, and can wait where a trial cannot

    # The most frequent request by far. A thread and dependencies would cost more than its work.
    @routes.get("/api/stimuli/{name}")
    async def stimulus(request: Request) -> Response:
        return sandboxed(*runner.stimulus(request.path_params["name"], await _key(request)))

    @routes.api_route("/", methods=["GET", "HEAD"])
    def start() -> Response:
        return page("participant.html", study=runner.describe())

    @routes.get("/api/clock")
    async def clock() -> Json:
        return {"time_ms": runner.time_ms()}

    @routes.post("/api/admission")
    def admission(link: Json, request: Request) -> Json:
        runner.check_admission(link, _address(request))
        return {}

    @routes.post("/api/run")
    def enroll(key: Key, form: Json, request: Request, response: Response) -> Json:
        runner.enroll(form, key, _address(request), request.headers.get("user-agent", ""))
        if not runner.pilot:  # the browser is now a participant's
            sign_out(request, response, "/admin")
        return {}

    @routes.get("/api/owner")
    def owner(key: Key) -> Json:
        return runner.owner(key)

    @routes.get("/api/run")
    def resume(key: Key) -> Response:
        return JSONResponse(runner.state(key))

    @routes.delete("/api/run")
    def withdraw(key: Key) -> Json:
        runner.withdraw(key)
        return {}

    @routes.post("/api/trials")
    def answer(key: Key, answer: Json) -> Response:
        return JSONResponse(runner.answer(key, answer))

    @routes.post("/api/events")
    def add_events(key: Key, batch: Json) -> Json:
        runner.add_events(key, batch)
        return {}

    @routes.get("/api/ending")
    async def ending(key: Key) -> Json:
        async with endings:
            return await run_in_threadpool(runner.ending, key)

    @routes.get("/api/equipment")
    def equipment(key: Key) -> Json:
        return {"ready": runner.equipment_ready(key)}

    @routes.post("/api/markers")
    def mark(key: Key, onset: Json) -> Json:
        runner.mark(key, onset)
        return {}

    @routes.post("/api/accuracy")
    def accuracy(key: Key, check: Json) -> Json:
        return runner.check_accuracy(key, check)

    return routes
