"""The two routes that take a file, as the whole body of a request."""

import asyncio
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from chromind.errors import ChromindError
from chromind.io.pictures import PictureError
from chromind.palette import Palette
from chromind.web.lab.messages import MAX_COLORS
from chromind.web.lab.palettes import palette_body
from chromind.web.lab.store import PictureStore

Result = TypeVar("Result")
Name = Annotated[str, Query(min_length=1, max_length=1000)]


def upload_routes(store: PictureStore) -> APIRouter:
    router = APIRouter(prefix="/upload")
    slots = asyncio.Semaphore(2)  # bounds the files on their way in, and the pixels in memory

    async def receive(request: Request, name: str, use: Callable[[Path], Result]) -> Result:
        file = store.folder / secrets.token_hex(8)
        try:
            async with slots:
                with file.open("wb") as stored:
                    async for chunk in request.stream():
                        stored.write(chunk)
                return await run_in_threadpool(use, file)
        except PictureError as error:
            raise PictureError(name, error.cause) from error
        except OSError as error:
            raise ChromindError(f"{name} could not be stored: {error.strerror}.") from error
        except ClientDisconnect as error:
            raise HTTPException(400, "The upload was broken off.") from error
        finally:
            file.unlink(missing_ok=True)

    @router.post("/picture")
    async def picture(request: Request, name: Name) -> None:
        await receive(request, name, lambda file: store.add(file, name))

    @router.post("/palette")
    async def palette(
        request: Request, name: Name, n: Annotated[int, Query(ge=1, le=MAX_COLORS)] = 5
    ) -> dict[str, Any]:
        return palette_body(
            await receive(request, name, lambda file: Palette.from_picture(file, n))
        )

    return router
