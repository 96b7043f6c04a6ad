"""The routes that take a file, as the whole body of a request."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from chromind.errors import ChromindError
from chromind.io.pictures import PictureError
from chromind.web.lab.palettes import ColorCount, file_palette
from chromind.web.lab.ratings import keep_ratings
from chromind.web.lab.sources import keep_source
from chromind.web.lab.state import Lab

Result = TypeVar("Result")
Name = Annotated[str, Query(min_length=1, max_length=1000)]


def upload_routes(lab: Lab) -> APIRouter:
    router = APIRouter(prefix="/upload")
    slots = asyncio.Semaphore(2)  # bounds the files on their way in, and the pixels in memory

    async def receive(request: Request, name: str, use: Callable[[Path], Result]) -> Result:
        # Of the user's name only the ending is used, by which the readers tell some kinds of file.
        suffix = PurePosixPath(name).suffix.lower()
        file = lab.workspace.incoming(suffix if re.fullmatch(r"\.[a-z0-9]{1,10}", suffix) else "")
        try:
            async with slots:
                with file.open("wb") as stored:
                    async for chunk in request.stream():
                        stored.write(chunk)
                return await run_in_threadpool(use, file)
        except PictureError as error:
            raise PictureError(name, error.cause) from error
        except ChromindError as error:
            message = str(error).replace(str(file), name).replace(file.name, name)
            raise ChromindError(message) from error
        except OSError as error:
            raise ChromindError(f"{name} could not be stored: {error.strerror}.") from error
        except ClientDisconnect as error:
            raise HTTPException(400, "The upload was broken off.") from error
        finally:
            file.unlink(missing_ok=True)

    @router.post("/picture")
    async def picture(request: Request, name: Name) -> None:
        store = lab.store
        try:
            await receive(request, name, lambda file: store.add(file, name))
        except ChromindError as error:
            cause = error.cause if isinstance(error, PictureError) else str(error)
            await run_in_threadpool(store.note_absent, {name: cause})
            raise

    @router.post("/palette")
    async def palette(request: Request, name: Name, n: ColorCount = 5) -> dict[str, Any]:
        def read(file: Path) -> dict[str, Any]:
            return {"palette": file_palette(file, n), "source": keep_source(lab.workspace, file)}

        return await receive(request, name, read)

    @router.post("/ratings")
    async def ratings(request: Request, name: Name) -> None:
        await receive(request, name, lambda file: keep_ratings(lab, file, name))

    return router
